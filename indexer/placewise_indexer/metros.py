"""Metropolitan areas, derived from the cities' populations, positions and divisions.

A large city that no larger one reaches is a core. Its reach grows with the population around it, and each city joins
the core that reaches it best. Metros that have grown together then merge, and a small division goes whole to the
metro that has most of its people.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from placewise.geo import Point, distances_m
from placewise.places import PlaceType
from placewise_indexer.country_facts import country_facts
from placewise_indexer.records import PlaceRecord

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
    """A metro named after its first member, under the smallest state or country that holds them all."""
    core = members[0]
    shared = set.intersection(*(set(member.lineage()) for member in members))
    parent = next((outer for outer in core.lineage() if outer in shared and outer.type <= PlaceType.ADMIN1), None)
    return PlaceRecord(
        f"metro:{core.id.removeprefix('geonames:')}",
        name or f"{core.name} metropolitan area",
        PlaceType.METRO,
        parent,
        core.region_code,
        core.location,
        sum(member.population for member in members),
        core.weight,
        members=list(members),
    )


def derive_metros(places: Iterable[PlaceRecord]) -> list[PlaceRecord]:
    by_country = defaultdict(list)
    for place in places:
        if place.type is PlaceType.CITY and place.location:
            by_country[place.region_code].append(place)
    sprawls, metros = country_facts("sprawl"), []
    for region_code, cities in by_country.items():
        country = _Country(cities, sprawls.get(region_code, COMPACT))
        country.grow_cores()
        country.merge_contiguous()
        country.keep_divisions_whole()
        metros += [make_metro(members) for members in country.groups()]
    return [metro for metro in metros if metro.population >= SMALLEST_METRO]


class _Country:
    """One country's cities, largest first, each with the index of its core or -1."""

    def __init__(self, cities: Iterable[PlaceRecord], sprawl: float) -> None:
        self.cities = sorted(cities, key=lambda city: (-city.population, city.id))
        self.sprawl = sprawl
        self.locations = np.array([city.location for city in self.cities])
        self.people = np.array([city.population for city in self.cities])
        self.cores = np.full(len(self.cities), -1)
        self.reaches_km = np.zeros(len(self.cities))

    def grow_cores(self) -> None:
        people, cores, latitudes = self.people, self.cores, self.locations[:, 0]
        remoteness = np.ones(len(cores))  # distance to the core, as a share of its reach
        for at in np.flatnonzero(people >= SMALLEST_CORE):
            if cores[at] >= 0 and (remoteness[at] < INNER_REACH or people[at] < RIVAL_SHARE * people[cores[at]]):
                continue
            near = np.flatnonzero(np.abs(latitudes - latitudes[at]) < 1)  # a degree is more than any reach
            km = self._km(self.locations[at], near)
            urban = min(people[near][km < URBAN_RADIUS_KM].sum(), MOST_URBAN)
            self.reaches_km[at] = self.sprawl * REACH_KM * (urban / 1e6) ** REACH_EXPONENT
            share = km / self.reaches_km[at]
            closer = share < remoteness[near]
            cores[near[closer]], remoteness[near[closer]] = at, share[closer]

    def merge_contiguous(self) -> None:
        """Dallas and Fort Worth have grown together; Washington and Baltimore still have country between them."""
        people, cores = self.people, self.cores
        standing = np.zeros(0, np.int64)
        for core in np.unique(cores[cores >= 0]):
            own = np.flatnonzero(cores == core)
            for larger in standing[self._km(self.locations[core], standing) < MERGE_REACH * self.reaches_km[standing]]:
                towns = np.flatnonzero((cores == larger) & (people >= SMALLEST_TOWN))
                bordering = [at for at in own if (self._km(self.locations[at], towns) < BORDER_KM).any()]
                if people[bordering].sum() >= BORDER_SHARE / self.sprawl**2 * people[own].sum():
                    cores[own] = larger
                    break
            else:
                standing = np.append(standing, core)

    def keep_divisions_whole(self) -> None:
        widest_km = WHOLE_DIVISION_KM / (3 if self.sprawl == COMPACT else 1)
        by_division = defaultdict(list)
        for at, city in enumerate(self.cities):
            if city.parent and city.parent.type is PlaceType.ADMIN2:
                by_division[city.parent].append(at)
        for inside in by_division.values():
            votes = Counter[int]()
            for at in inside:
                votes[self.cores[at]] += self.cities[at].population
            winner = votes.most_common(1)[0][0]
            if len(votes) > 1 and all(self.cores[at] != at or at == winner for at in inside):
                rows = np.array(inside)
                if self._km(self.locations[rows].mean(axis=0), rows).max() < widest_km:
                    self.cores[rows] = winner

    def groups(self) -> Iterable[list[PlaceRecord]]:
        """Each metro's cities, largest first."""
        groups = defaultdict(list)
        for city, core in zip(self.cities, self.cores, strict=True):
            if core >= 0:
                groups[core].append(city)
        return groups.values()

    def _km(self, origin: NDArray[np.float64], cities: NDArray[np.int64]) -> NDArray[np.float64]:
        return distances_m(Point(*origin), *self.locations[cities].T) / 1000
