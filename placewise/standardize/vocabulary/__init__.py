"""The words of a phrase that are not names. The lists are the data files beside this one; a release has its copy."""

from enum import IntEnum
from pathlib import Path

from placewise.tables import read_rows
from placewise.text import spelling, unaccented

SHIPPED = Path(__file__).parent
FILES = ("words.tsv", "common_words.tsv")


class Role(IntEnum):
    METRO = 0  # greater, area
    NEAR = 1  # outside
    DIVISION = 2  # province, oblast
    COUNTY = 3
    CITY = 4
    PART = 5  # rural, northern
    AND = 6
    NOT = 7
    FILLER = 8  # based in
    NOWHERE = 9  # remote, earth


class Vocabulary:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self.terms = {role: list[str]() for role in Role}
        for name, terms in read_rows(folder / "words.tsv"):
            self.terms[Role[name.upper()]] += terms.split("|")
        self.roles = {unaccented(spelling(term)): role for role, terms in self.terms.items() for term in terms}
        self.beginnings = {term[:end] for term in self.roles for end in range(len(term) + 1)}
        # From 0 to 1: how often the word is used as an ordinary word and not as a name.
        self.commonness: dict[str, float] = {
            word: float(level) for level, words in read_rows(folder / "common_words.tsv") for word in words.split("|")
        }

    def role_of(self, term: str) -> Role | None:
        return self.roles.get(unaccented(spelling(term)))
