"""The places of a release. Inside the library a place is its row number here.

Rows are in depth-first order, so a place and everything under it are one range of rows. Metros cut across that
tree: a metro is a leaf, and its members point to it. So may other holders, such as a city that spans five counties.
"""

import math
import re
from collections.abc import Sequence
from enum import IntFlag
from functools import lru_cache

import numpy as np

from placewise.errors import InvalidArgumentError, NotFoundError
from placewise.geo import Point
from placewise.places import Ancestor, Place, PlaceType
from placewise.release.columns import Arrays, Index, Lists, Strings
from placewise.release.tombstones import Tombstones

NONE = -1
WELL_KNOWN = 5.0  # a prominence: 100,000 people, weighted. Releases order their vectors by it
_LANGUAGE_TAG = re.compile(r"[a-zA-Z]{2,3}([-_][a-zA-Z0-9]{1,8}){0,8}")
Ranges = list[tuple[int, int]]  # of rows: half-open, ascending and disjoint


class Trait(IntFlag):
    CAPITAL = 1
    NAMED_AFTER_CITY = 2  # a division that shares the name of its main city
    PRINCIPAL = 4  # a city whose name also stands for its metro


def check_language(tag: str) -> None:
    if tag and not _LANGUAGE_TAG.fullmatch(tag):
        raise InvalidArgumentError("language_code", "is not a BCP 47 tag, such as de or pt-BR")


def translation_key(row: int, language: str) -> str:
    return f"{row} {language}"


def _optional_arrays(arrays: Arrays) -> Arrays:
    """As they would be in a release that was written without them."""
    none = np.zeros(len(arrays["place.type"]) + 1, np.int64)
    return {
        "place.holders": np.zeros(0, np.int32),
        "place.holders.offsets": none,
        "place.covered": arrays["place.members"],
        "place.covered.offsets": arrays["place.members.offsets"],
        "place.own": np.zeros(0, np.bool_),
        "place.own_type": np.zeros(0, np.uint8),
        "place.own_type.offsets": none,
    }


class PlaceTable:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays = {**_optional_arrays(arrays), **arrays}
        self.ids = Strings(arrays, "place.id")
        self.names = Strings(arrays, "place.name")
        self.region_codes = Strings(arrays, "place.region_code")
        self.types = arrays["place.type"].data
        self.parents = arrays["place.parent"].data
        self.ends = arrays["place.end"].data
        self.metros = arrays["place.metro"].data
        self.traits = arrays["place.traits"].data
        self.prominences = arrays["place.prominence"].data  # log10 of the weighted population
        self.members = Lists(arrays, "place.members")  # of a metro, most populous first
        self.contexts = Lists(arrays, "place.context")  # the places that can qualify this one in a phrase
        self.own = arrays["place.own"].data  # whether each is from a team's ontology; empty if none is
        self.tombstones = Tombstones(arrays)
        self._holders = Lists(arrays, "place.holders")  # outside the tree, smallest first; empty if only its metro
        self._covered = Lists(arrays, "place.covered")  # the outermost places that it holds outside the tree
        self._own_types = Strings(arrays, "place.own_type")
        self._inhabitants = arrays.get("place.inhabitants", arrays["place.population"]).data
        self._by_id = Index(arrays, "place.by_id")
        self._by_region_code = Index(arrays, "place.by_region_code")
        self._by_translation = Index(arrays, "place.by_translation")
        self._translations = Strings(arrays, "place.translation")
        self.place = lru_cache(maxsize=16_384)(self._decode)
        self._ancestor = lru_cache(maxsize=16_384)(self._decode_ancestor)

    def __len__(self) -> int:
        return len(self.types)

    def find(self, place_id: str) -> int | None:
        return next(iter(self._by_id.get(place_id)), None)

    def row_of(self, place_id: str) -> int:
        if (row := self.find(place_id)) is None:
            raise NotFoundError(str(self.tombstones.find(place_id) or f"no place has the id {place_id[:80]!r}"))
        return row

    def find_country(self, region_code: str) -> int | None:
        return next(iter(self._by_region_code.get(region_code.upper())), None)

    def get(self, place_id: str, language: str = "") -> Place:
        check_language(language)
        return self.place(self.row_of(place_id), language)

    def members_of(self, row: int) -> Sequence[int]:
        """A metro's cities, or the places directly under any other place, most populous first."""
        if self.types[row] == PlaceType.METRO:
            return self.members[row]
        children = row + np.flatnonzero(self.arrays["place.parent"][row : self.ends[row]] == row)
        children = np.append(children, self._covered[row])
        ordered: list[int] = children[np.argsort(-self.arrays["place.population"][children], kind="stable")].tolist()
        return ordered

    def ancestors(self, row: int) -> list[int]:
        """Smallest first; a metro or other holder comes just before the first place that holds all of it."""
        metro, found = self.metros[row], []
        waiting = [*self._holders[row]] or ([] if metro == NONE else [metro])
        while (row := self.parents[row]) != NONE:
            if waiting:
                low, high = (NONE, len(self)) if self.types[row] == PlaceType.CONTINENT else (row, self.ends[row])
                found += [holder for holder in waiting if low < holder < high]
                waiting = [holder for holder in waiting if not low < holder < high]
            found.append(row)
        return found + waiting

    def contains(self, outer: int, row: int) -> bool:
        """A place contains itself."""
        return outer <= row < self.ends[outer] or self.metros[row] == outer or outer in self._holders[row]

    def rows_within(self, row: int) -> Ranges:
        return [(start, self.ends[start]) for start in sorted([row, *self._covered[row]])]

    def _decode(self, row: int, language: str = "") -> Place:
        """`language` is a BCP 47 tag; names that the release lacks in it stay canonical."""
        name = self._name(row, language)
        ancestors = tuple(self._ancestor(outer, language) for outer in self.ancestors(row))
        shown = [outer.name for outer in ancestors if outer.type in (PlaceType.ADMIN1, PlaceType.COUNTRY)]
        latitude, longitude = self.arrays["place.location"][row].tolist()
        return Place(
            id=self.ids[row],
            name=name,
            display_name=", ".join([name, *shown]),
            type=PlaceType(self.types[row]),
            location=None if math.isnan(latitude) else Point(latitude, longitude),
            ancestors=ancestors,
            region_code=self.region_codes[row],
            population=self._inhabitants[row],
            own_type=self._own_types[row],
        )

    def _decode_ancestor(self, row: int, language: str) -> Ancestor:
        return Ancestor(self.ids[row], self._name(row, language), PlaceType(self.types[row]), self._own_types[row])

    def _name(self, row: int, language: str) -> str:
        language = language.lower().replace("_", "-")
        while language:
            if found := self._by_translation.get(translation_key(row, language)):
                return self._translations[found[0]]
            language = language.rpartition("-")[0]
        return self.names[row]
