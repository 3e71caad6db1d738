"""The places that a search may return."""

from bisect import bisect_right
from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from placewise.places import PlaceType
from placewise.release.place_table import WELL_KNOWN, PlaceTable, Ranges


class Scope(NamedTuple):
    ranges: Ranges
    types: frozenset[PlaceType] = frozenset()  # empty allows all
    well_known: bool = False  # only places of at least WELL_KNOWN prominence

    def admits(self, row: int, places: PlaceTable) -> bool:
        at = bisect_right(self.ranges, (row, inf)) - 1
        if at < 0 or row >= self.ranges[at][1] or (self.well_known and places.prominences[row] < WELL_KNOWN):
            return False
        return not self.types or places.types[row] in self.types

    def narrowed(self, containers: Iterable[int], places: PlaceTable) -> "Scope":
        """What is in this scope and also inside any of the containers."""
        inside: Ranges = []
        for start, end in sorted(bounds for row in containers for bounds in places.rows_within(row)):
            if inside and start <= inside[-1][1]:
                inside[-1] = inside[-1][0], max(end, inside[-1][1])
            else:
                inside.append((start, end))
        overlaps = ((max(start, low), min(end, high)) for start, end in self.ranges for low, high in inside)
        return self._replace(ranges=[(start, end) for start, end in overlaps if start < end])
