"""What holds a place besides its parents: its metro, the city that a borough is part of, a team's markets."""

from collections.abc import Container, Mapping

import numpy as np
from numpy.typing import NDArray

from placewise.errors import PlacewiseError
from placewise.places import PlaceType
from placewise.release.columns import Arrays
from placewise.release.place_table import NONE

MOST_HOLDERS = 32  # for each place, on average

Rows = NDArray[np.int64]


class Containment:
    """Rows are in depth-first order. `listed` has each holder's members, and `own` the holders that a team made."""

    def __init__(self, types: NDArray[np.uint8], ends: Rows, listed: Mapping[int, Rows], own: Container[int]) -> None:
        self._types, self._ends, self._listed, self._own = types, ends, listed, own
        self._allowance = MOST_HOLDERS * len(types) + 1_000_000
        self._is_holder = np.zeros(len(types), bool)
        self._is_holder[list(listed)] = True
        self._is_metro = types == PlaceType.METRO
        cities = np.flatnonzero(types == PlaceType.CITY)
        self._cities = outermost(cities, self._ends)  # without neighbourhoods
        self._inner_holders = cities[self._is_holder[cities]]

    def cities_of_metros(self, people: NDArray[np.float64]) -> dict[int, Rows]:
        """Largest first, as a derived metro lists them already. A division or another metro stands for its cities."""
        members = {}
        for metro in filter(self._is_metro.__getitem__, self._listed):
            listed = self._reached(metro, through_cities=False)
            cities = listed[self._types[listed] == PlaceType.CITY]
            cities = np.concatenate([cities, self._among(self._cities, listed)])
            cities = cities[np.sort(np.unique(cities, return_index=True)[1])]
            cities = cities[~self._is_around(metro, cities)]
            cities = cities[np.isin(cities, outermost(cities, self._ends))]
            members[metro] = cities[np.argsort(-people[cities], kind="stable")] if metro in self._own else cities
        return members

    def arrays(self, members: Mapping[int, Rows]) -> Arrays:
        """A place in several metros points to the smallest, which its name then stands for."""
        count = len(self._types)
        metros = np.full(count, NONE, np.int32)
        for metro in sorted(members, key=lambda metro: (len(members[metro]), metro not in self._own), reverse=True):
            metros[self._spanned(members[metro], self._ends[members[metro]])] = metro
        covered = {holder: self._covered(holder) for holder in self._listed}
        inside = {holder: self._spanned(tops, self._ends[tops]) for holder, tops in covered.items()}
        # Only a place that has more than its metro gets a list, smallest holder first.
        has_more = np.zeros(count, bool)
        for holder, rows in inside.items():
            has_more[rows[metros[rows] != holder]] = True
        order = sorted(inside, key=lambda holder: (len(inside[holder]), -int(self._types[holder])))
        held = [inside[holder][has_more[inside[holder]]] for holder in order]
        holders = np.repeat(order, [*map(len, held)]).astype(np.int32)
        return {
            "place.metro": metros,
            **_lists("place.members", members, count),
            **_lists("place.covered", covered, count),
            **_pairs("place.holders", _joined(held), holders, count),
        }

    def _reached(self, holder: int, *, through_cities: bool) -> Rows:
        """Its members, and those of the holders among them."""
        found, seen = [self._listed[holder]], {holder}
        for rows in found:  # which grows
            inner = rows[self._is_holder[rows] & (self._types[rows] != PlaceType.CITY)].tolist()
            inner += self._among(self._inner_holders, rows).tolist() if through_cities else []
            found += [self._listed[row] for row in dict.fromkeys(inner) if row not in seen]
            seen.update(inner)
        return self._spend(np.concatenate(found))

    def _covered(self, holder: int) -> Rows:
        """The outermost places that it holds outside its own range. Of an ancestor, it holds all the rest."""
        rows = self._reached(holder, through_cities=True)
        if (around := self._is_around(holder, rows)).any():
            top = rows[around].min()
            rest = self._spend(np.arange(top, self._ends[top]))
            rest = outermost(rest[~self._is_around(holder, rest)], self._ends)
            rows = np.concatenate([rows[~around], rest[~self._is_metro[rest]]])
        return outermost(rows[(rows < holder) | (rows >= self._ends[holder])], self._ends)

    def _is_around(self, row: int, outers: Rows) -> NDArray[np.bool_]:
        return (outers < row) & (row < self._ends[outers])

    def _among(self, ascending: Rows, outers: Rows) -> Rows:
        """Those of `ascending` in the ranges of `outers`."""
        return ascending[self._spanned(*np.searchsorted(ascending, [outers, self._ends[outers]]))]

    def _spanned(self, starts: Rows, ends: Rows) -> Rows:
        lengths = ends - starts
        return self._spend(np.arange(lengths.sum()) + np.repeat(ends - lengths.cumsum(), lengths))

    def _spend(self, rows: Rows) -> Rows:
        """Markets that each hold most of the gazetteer would take quadratic time and memory."""
        self._allowance -= len(rows) // 4  # a membership comes through here about four times
        if self._allowance < 0:
            raise PlacewiseError(f"The metros overlap too much: a place may be in {MOST_HOLDERS} on average")
        return rows


def outermost(rows: Rows, ends: Rows) -> Rows:
    """Ascending, without those that lie in another's range."""
    rows = np.sort(rows)
    return rows[rows >= np.maximum.accumulate(np.append(0, ends[rows]))[:-1]]


def _joined(lists: list[Rows]) -> Rows:
    return np.concatenate([np.zeros(0, np.int64), *lists])


def _lists(name: str, lists: Mapping[int, Rows], count: int) -> Arrays:
    owners = np.repeat(list(lists), [*map(len, lists.values())]).astype(np.int64)
    return _pairs(name, owners, _joined([*lists.values()]).astype(np.int32), count)


def _pairs(name: str, rows: Rows, values: NDArray[np.int32], count: int) -> Arrays:
    """As `Lists` stores them."""
    offsets = np.append(0, np.bincount(rows, minlength=count).cumsum())
    return {name: values[np.argsort(rows, kind="stable")], f"{name}.offsets": offsets}
