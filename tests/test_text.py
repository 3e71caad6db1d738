import pytest
from hypothesis import given
from hypothesis import strategies as st

from placewise.standardize.phrase import Phrase, runs
from placewise.standardize.vocabulary import Vocabulary
from placewise.text import Script, fold, script_of, spelling

VOCABULARY = Vocabulary()


@pytest.mark.parametrize(
    ("text", "spelt", "folded"),
    [
        ("São Paulo", "sãopaulo", "saopaulo"),
        ("Sa\u0303o  PAULO", "sãopaulo", "saopaulo"),
        ("St. John’s", "stjohns", "stjohns"),
        ("Ｔｏｋｙｏ™", "tokyo", "tokyo"),
        ("Bos\u200bton", "boston", "boston"),
        ("仙台", "仙台", "xiantai"),
        ("✈️🇫🇷", "", ""),
    ],
)
def test_folding(text, spelt, folded):
    assert (spelling(text), fold(text)) == (spelt, folded)


def test_scripts():
    assert [script_of(text) for text in ("Kraków", "Киев", "東京", "서울")] == list(Script)


@given(st.text(st.characters(exclude_categories=["M"]), max_size=30))
def test_a_phrases_words_fold_to_the_key_that_the_indexer_stores(text):
    assert "".join(Phrase(text, VOCABULARY).keys) == fold(text)


@given(st.integers(0, 2**70))
def test_runs_rebuild_their_mask(mask):
    spans = list(runs(mask))
    assert sum((1 << end) - (1 << start) for start, end in spans) == mask
    assert all(spans[at][1] < spans[at + 1][0] for at in range(len(spans) - 1))


def test_the_longest_term_wins():
    phrase = Phrase("north of Boston", VOCABULARY)
    assert (phrase.near_words, phrase.part_words) == (0b011, 0)


@pytest.mark.parametrize(("text", "is_word"), [("Reno or Vegas", True), ("Salem OR", False), ("salem, or", False)])
def test_two_letters_alone_or_in_capitals_are_a_code(text, is_word):
    assert bool(Phrase(text, VOCABULARY).and_words) is is_word
