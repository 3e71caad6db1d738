"""Metropolitan areas, derived from the cities' populations, positions and divisions.

A large city that no larger one reaches is a core. Its reach grows with the population around it, and each city joins
the core that reaches it best. Metros that have grown together then merge, and a small division goes whole to the
metro that has most of its people.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from placewise.geo import Point, distances_m
from placewise.places import PlaceType
from placewise_indexer.country_facts import country_facts
from placewise_indexer.records import PlaceRecord

METRO_PREFIX = "metro:"
SMALLEST_CORE = 45_000
SMALLEST_METRO = 100_000
URBAN_RADIUS_KM = 30.0  # the people this near count towards a core's reach, since city limits are arbitrary
REACH_KM = 45.0  # of a core with a million people around it, in a country built around the car
REACH_EXPONENT = 0.22
MOST_URBAN = 12e6  # reach stops growing here: nobody commutes further
COMPACT = 0.7  # the share of that reach in other countries
RIVAL_SHARE = 0.5  # a city with this share of a larger core's population is a core too,
INNER_REACH = 0.75  # unless it lies in the inner part of that core's reach
MERGE_REACH = 1.3  # a metro joins a larger one when its core is within this many times the larger's reach,
BORDER_SHARE = 0.15  # and this share of its people (twice it in compact countries)
BORDER_KM = 12.0  # live this near the larger's towns
SMALLEST_TOWN = 15_000
WHOLE_DIVISION_KM = 70.0  # a division whose cities spread wider than this is split; a third of it in compact countries


def make_metro(members: Sequence[PlaceRecord], name: str = "") -> PlaceRecord:
    """Named after its first member."""
    core = members[0]
    return PlaceRecord(
        METRO_PREFIX + core.id.removeprefix("geonames:"),
        name or f"{core.name} metropolitan area",
        PlaceType.METRO,
        common_parent(members),
        core.region_code,
        weight=core.weight,
        members=members,
    )


def common_parent(members: Sequence[PlaceRecord]) -> PlaceRecord | None:
    """The smallest state or country that holds them all."""
    by_parent = {member.parent: member for member in members}
    shared = set.intersection(*(set(member.lineage()) for member in by_parent.values()))
    return next((outer for outer in members[0].lineage() if outer in shared and outer.type <= PlaceType.ADMIN1), None)


def derive_metros(places: Iterable[PlaceRecord]) -> list[PlaceRecord]:
    by_country = defaultdict(list)
    for place in places:
        if place.type is PlaceType.CITY and place.location:
            by_country[place.region_code].append(place)
    sprawls, metros = country_facts("sprawl"), []
    for region_code, cities in by_country.items():
        if max(city.population for city in cities) < SMALLEST_CORE:
            continue
        country = _Country(cities, sprawls.get(region_code, COMPACT))
        country.grow_cores()
        country.merge_contiguous()
        country.keep_divisions_whole()
        metros += [own for own in country.groups() if sum(city.population for city in own) >= SMALLEST_METRO]
    return [*map(make_metro, metros)]


class _Country:
    """One country's cities, largest first, each with the index of its core or -1."""

    def __init__(self, cities: Iterable[PlaceRecord], sprawl: float) -> None:
        self.cities = sorted(cities, key=lambda city: (-city.population, city.id))
        self.sprawl = sprawl
        self.locations = np.array([city.location for city in self.cities])
        self.people = np.array([city.population for city in self.cities])
        self.cores = np.full(len(self.cities), -1)
        self.reaches_km = np.zeros(len(self.cities))
        # In order of their one-degree cells, a row of cells after another.
        cells = np.floor(self.locations[:, 0]) * 360 + np.floor(self.locations[:, 1]) % 360
        self._by_cell = np.argsort(cells)
        self._cells = cells[self._by_cell]

    def grow_cores(self) -> None:
        people, cores = self.people, self.cores
        remoteness = np.ones(len(cores))  # distance to the core, as a share of its reach
        for at in np.flatnonzero(people >= SMALLEST_CORE).tolist():
            if cores[at] >= 0 and (remoteness[at] < INNER_REACH or people[at] < RIVAL_SHARE * people[cores[at]]):
                continue
            near = self._near(at)
            km = self._km(self.locations[at], near)
            urban = min(people[near][km < URBAN_RADIUS_KM].sum(), MOST_URBAN)
            self.reaches_km[at] = self.sprawl * REACH_KM * (urban / 1e6) ** REACH_EXPONENT
            share = km / self.reaches_km[at]
            closer = share < remoteness[near]
            cores[near[closer]], remoteness[near[closer]] = at, share[closer]

    def merge_contiguous(self) -> None:
        """Dallas and Fort Worth have grown together; Washington and Baltimore still have country between them."""
        people, cores = self.people, self.cores
        groups = {core: np.array(own) for core, own in self._by_core().items()}
        stands = np.zeros(len(cores), bool)
        for core, own in sorted(groups.items()):
            near = self._near(core)
            standing = np.sort(near[stands[near]])
            for larger in standing[self._km(self.locations[core], standing) < MERGE_REACH * self.reaches_km[standing]]:
                apart = own
                for town in groups[larger][people[groups[larger]] >= SMALLEST_TOWN]:
                    apart = apart[self._km(self.locations[town], apart) >= BORDER_KM]
                if people[own].sum() - people[apart].sum() >= BORDER_SHARE / self.sprawl**2 * people[own].sum():
                    cores[own], groups[larger] = larger, np.append(groups[larger], own)
                    break
            else:
                stands[core] = True

    def keep_divisions_whole(self) -> None:
        widest_km = WHOLE_DIVISION_KM / (3 if self.sprawl == COMPACT else 1)
        cores, by_division = self.cores.tolist(), defaultdict(list)
        for at, city in enumerate(self.cities):
            if city.parent and city.parent.type is PlaceType.ADMIN2:
                by_division[city.parent].append(at)
        for inside in by_division.values():
            votes = Counter[int]()
            for at in inside:
                votes[cores[at]] += self.cities[at].population
            winner = votes.most_common(1)[0][0]
            if len(votes) > 1 and all(cores[at] != at or at == winner for at in inside):
                rows = np.array(inside)
                if self._km(self.locations[rows].mean(axis=0), rows).max() < widest_km:
                    self.cores[rows] = winner

    def groups(self) -> Iterable[list[PlaceRecord]]:
        """Each metro's cities, largest first."""
        return ([self.cities[at] for at in own] for own in self._by_core().values())

    def _by_core(self) -> dict[int, list[int]]:
        groups = defaultdict(list)
        for at, core in enumerate(self.cores.tolist()):
            if core >= 0:
                groups[core].append(at)
        return groups

    def _near(self, at: int) -> NDArray[np.int64]:
        """The cities within a degree of latitude's length, which is more than any reach, and some others."""
        latitude, longitude = self.locations[at]
        width = min(math.ceil(1 / math.cos(math.radians(min(abs(latitude) + 1, 89.9)))), 179)
        rows, columns = math.floor(latitude) + np.arange(-1, 2), math.floor(longitude) + np.arange(-width, width + 1)
        cells = (rows[:, None] * 360 + columns % 360).ravel()
        starts, ends = np.searchsorted(self._cells, [cells, cells + 1]).tolist()
        return np.concatenate([self._by_cell[start:end] for start, end in zip(starts, ends, strict=True)])

    def _km(self, origin: NDArray[np.float64], cities: NDArray[np.int64]) -> NDArray[np.float64]:
        return distances_m(Point(*origin), *self.locations[cities].T) / 1000
