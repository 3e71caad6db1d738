"""A phrase split into words. A set of its words is a bit mask, with bit i for word i."""

from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate, repeat

import regex

from placewise.standardize.vocabulary import Role, Vocabulary
from placewise.text import normalize, spelling, transliterate, unaccented

LONGEST_TERM = 6  # words
MOST_WORDS = 48  # the rest are not read: work grows with the square of the words, and no real phrase has this many

# Chinese and Japanese have no spaces, so each Han character is a word and the alias table finds the boundaries.
_WORD = regex.compile(r"(\p{Han}|[[\p{L}\p{N}]--\p{Han}][[\p{L}\p{M}\p{N}]--\p{Han}]*)", regex.V1)
_FLAG = regex.compile(r"\p{Regional_Indicator}{2}")
_CODE_SYMBOLS = frozenset("$=_{}<>\\~*^#%")


class Gap(IntEnum):
    """What stands between two words."""

    GLUED = 0  # nothing, or an apostrophe
    SPACE = 1
    HYPHEN = 2
    COMMA = 3
    BRACKET = 4
    SLASH = 5  # separates either the parts of one place or several places
    AND = 6  # & + ;


_GAPS, _ROLES = len(Gap), len(Role)


@lru_cache(maxsize=1024)
def _classify(gap: str) -> Gap:
    if gap in ("'", "’", "`") or not gap.strip("?#"):  # those two stand in for letters that an encoding lost
        return Gap.GLUED
    if gap in ("-", "‐", "–"):
        return Gap.HYPHEN
    for kind, marks in ((Gap.AND, "&+;→↔⇄<>"), (Gap.BRACKET, "()[]{}"), (Gap.SLASH, "/|\\")):
        if any(mark in gap for mark in marks):
            return kind
    return Gap.COMMA if gap.strip(" .'’`_?\"・") else Gap.SPACE


def span_mask(start: int, end: int) -> int:
    return (1 << end) - (1 << start)


def between(mask: int) -> int:
    """From after a mask's first word to its last. As gaps, those that lie between its words."""
    return (1 << mask.bit_length()) - ((mask & -mask) << 1)


def runs(mask: int) -> Iterator[tuple[int, int]]:
    """The start and end of each run of consecutive words in a mask."""
    while mask:
        lowest = mask & -mask
        past = (mask + lowest) & ~mask
        yield lowest.bit_length() - 1, past.bit_length() - 1
        mask &= -past


class Phrase:
    def __init__(self, text: str, vocabulary: Vocabulary) -> None:
        self.is_ascii = is_ascii = text.isascii()
        parts = _WORD.split(normalize(text), MOST_WORDS)
        self.words = words = parts[1::2]
        self.spelt: list[str] = list(map(str.lower if is_ascii else spelling, words))
        self.keys = self.spelt if is_ascii else list(map(transliterate, self.spelt))
        self.count = count = len(words)
        self.all = (1 << count) - 1
        self.offsets = [0, *accumulate(map(len, self.keys))]  # of each word in the folded phrase, then its length
        self.commonness = list(map(vocabulary.commonness.get, self.spelt, repeat(0.0)))
        self.flags = [] if is_ascii else [transliterate(flag).upper() for flag in _FLAG.findall(text)]
        self.looks_like_code = text.startswith("/") or not _CODE_SYMBOLS.isdisjoint(text)

        # Bit i is set for the gap before word i; the two ends of the phrase count as breaks.
        gaps = [0] * _GAPS
        for at in range(1, count):
            gaps[_classify(parts[2 * at])] |= 1 << at
        self.glued, _, self.hyphens, self.commas, self.brackets, self.slashes, self.ampersands = gaps
        self.breaks = self.commas | self.brackets | self.slashes | self.ampersands | 1 | 1 << count

        upper = lower = numeric = common = 0
        for at, word in enumerate(words):
            if word.isupper():
                upper |= 1 << at
            elif word.islower():
                lower |= 1 << at
            if not word.isalpha() and any(map(str.isdigit, word)):
                numeric |= 1 << at
            elif self.commonness[at]:
                common |= 1 << at
        self.upper, self.lower, self.numeric, self.common = upper, lower, numeric, common
        self.endings = self.breaks | numeric  # where a name or code can end: a postal code may follow it
        # Case says something only where it varies.
        self.has_case = upper | numeric != self.all and lower | numeric != self.all

        self.terms: list[tuple[int, int]] = []
        roles = self._find_terms(vocabulary)
        self.vocabulary = sum(roles)
        self.metro_words, self.near_words, self.division_words, self.county_words, self.city_words = roles[:5]
        self.part_words, self.and_words, self.not_words, self.filler_words, self.nowhere_words = roles[5:]
        self.negated = self.not_words << 1 & ~self.breaks  # the words right after a "not"

    def letters(self, mask: int) -> int:
        """The length of some words, folded."""
        total = 0
        for start, end in runs(mask):
            total += self.offsets[end] - self.offsets[start]
        return total

    def stands_alone(self, start: int, end: int) -> bool:
        return bool(self.breaks >> start & self.endings >> end & 1)

    def beside(self, start: int, end: int) -> int:
        """The words on either side of a span, unless a separator stands between."""
        return (1 << start & ~self.breaks) >> 1 | 1 << end & ~self.breaks

    def text_of(self, start: int, end: int) -> str:
        return "".join(("" if self.glued >> at & 1 else " ") + self.words[at] for at in range(start, end)).lstrip()

    def clause_around(self, start: int, end: int) -> int:
        """The words from the "and" before a span to the one after it."""
        joins = self.ampersands | self.and_words << 1
        if not joins:
            return self.all
        after = joins >> end
        last = end + (after & -after).bit_length() - 1 if after else self.count
        return span_mask(max(0, (joins & (2 << start) - 1).bit_length() - 1), last)

    def _is_code(self, start: int, end: int) -> bool:
        """OR, IN and LA are codes, not words, when they stand alone or are the only capitals."""
        alone = self.stands_alone(start, end)
        return (
            end - start == 1
            and self.spelt[start].isascii()
            and bool(alone or (self.has_case and self.upper >> start & 1))
        )

    def _find_terms(self, vocabulary: Vocabulary) -> list[int]:
        """The words in each role. Left to right, longest first: "north of" is not "north"."""
        words = self.spelt if self.is_ascii else list(map(unaccented, self.spelt))
        roles, masks, start = vocabulary.roles, [0] * _ROLES, 0
        while start < self.count:
            key, found = "", None
            for last in range(start, min(start + LONGEST_TERM, self.count)):
                key += words[last]
                if key not in vocabulary.beginnings or (last > start and self.commas >> last & 1):
                    break
                if key in roles and not (len(key) == 2 and self._is_code(start, last + 1)):
                    found = last + 1, roles[key]
            if found:
                masks[found[1]] |= span_mask(start, found[0])
                self.terms.append((start, found[0]))
            start = found[0] if found else start + 1
        return masks
