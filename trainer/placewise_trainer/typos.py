"""Misspellings of the kinds people make: slips of the hand, and spelling by ear."""

from random import Random

_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {
    letter: "".join(row[max(0, at - 1) : at + 2] for row in _KEYBOARD[max(0, line - 1) : line + 2]).replace(letter, "")
    for line, letters in enumerate(_KEYBOARD)
    for at, letter in enumerate(letters)
}
_VOWELS = "aeiouy"
_LETTERS = "aaabcdeeefghiiijklmnnooprrssttuuvwyz"
# Letters that sound alike in one language or romanization or another. Model-written.
_SOUND_ALIKES = (
    "c k|c s|s z|z ts|c ts|k q|g q|k ck|k kh|h kh|g h|g gh|g j|j y|j dj|j zh|v w|v b|v f|f ph|t th|d dh|b bh|t d|p b|"
    "k g|m n|l r|s sh|sh sch|sh ch|ch tch|ch c|x ks|i ee|i ie|u oo|u ou|o au|e ai|ei ai|ij y|ia iya|ny n|qu k|ll y"
)
_SWAPS = [pair[::step] for pair in (tuple(text.split()) for text in _SOUND_ALIKES.split("|")) for step in (1, -1)]


def misspell(word: str, random: Random) -> str:
    """One edit, and sometimes more in a long word. Callers check that the result does not spell another place."""
    word = _edit(word, random)
    while random.random() < min(0.35, 0.035 * (len(word) - 4)):
        word = _edit(word, random)
    return word


def _edit(word: str, random: Random) -> str:
    at = random.randrange(len(word))
    if at == 0:  # first letters are seldom wrong
        at = random.randrange(len(word))
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    draw = random.random()
    if draw < 0.22:
        return head + tail or word
    if draw < 0.32:
        return head + tail[:1] + letter + tail[1:]
    if draw < 0.40:
        return head + letter + letter + tail
    if draw < 0.50:
        return head + letter + random.choice(_LETTERS) + tail
    if draw < 0.60:
        return head + random.choice(_NEIGHBOURS.get(letter, _LETTERS)) + tail
    if draw < 0.76 and (vowels := [index for index, each in enumerate(word) if each in _VOWELS]):
        at = random.choice(vowels)
        return word[:at] + random.choice(_VOWELS) + word[at + 1 :]
    if draw < 0.93 and (swaps := [swap for swap in _SWAPS if swap[0] in word]):
        written, other = random.choice(swaps)
        return word.replace(written, other, 1)
    return head + random.choice(_LETTERS) + tail
