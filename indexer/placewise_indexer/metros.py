"""Metropolitan areas, derived from the cities' populations, positions and divisions.

A large city that no larger one reaches is a core. Its reach grows with the population around it, each city joins the
core that reaches it best, and a small division then goes whole to the metro that has most of its people.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from placewise.geo import Point, distances_m
from placewise.places import PlaceType
from placewise_indexer.records import PlaceRecord

SMALLEST_CORE = 45_000
SMALLEST_METRO = 100_000
URBAN_RADIUS_KM = 30.0  # the people this near count towards a core's reach, since city limits are arbitrary
REACH_KM = 44.0  # of a core with a million people around it
REACH_EXPONENT = 0.25
# A city with at least this share of a larger core's population stays apart, unless it is in the inner part of its reach.
RIVAL_SHARE = 0.3
INNER_REACH = 0.8
WHOLE_DIVISION_KM = 45.0  # a division whose cities spread wider than this is split between metros
# In crowded countries cities stand closer, and each reaches less far. This many people within 150 km begin to crowd.
CROWD_RADIUS_KM = 150.0
CROWDED = 4.0  # times the core's own urban population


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
    metros = []
    for cities in by_country.values():
        cities.sort(key=lambda city: (-city.population, city.id))
        groups = defaultdict(list)
        for city, core in zip(cities, _assign(cities), strict=True):
            if core >= 0:
                groups[cities[core]].append(city)
        metros += [make_metro([core, *(city for city in group if city is not core)]) for core, group in groups.items()]
    return [metro for metro in metros if metro.population >= SMALLEST_METRO]


def _assign(cities: Sequence[PlaceRecord]) -> NDArray[np.int64]:
    """For each city of one country, largest first, the index of its core, or -1."""
    latitudes, longitudes = np.array([city.location for city in cities]).T
    people = np.array([city.population for city in cities])
    cores = np.full(len(cities), -1)
    remoteness = np.ones(len(cities))  # distance to the core, as a share of its reach
    for at in np.flatnonzero(people >= SMALLEST_CORE):
        if cores[at] >= 0 and (remoteness[at] < INNER_REACH or people[at] < RIVAL_SHARE * people[cores[at]]):
            continue
        near = np.flatnonzero(np.abs(latitudes - latitudes[at]) < CROWD_RADIUS_KM / 111)
        km = distances_m(Point(latitudes[at], longitudes[at]), latitudes[near], longitudes[near]) / 1000
        urban = people[near][km < URBAN_RADIUS_KM].sum()
        crowding = max(1.0, people[near][km < CROWD_RADIUS_KM].sum() / urban / CROWDED)
        share = km / (REACH_KM * (urban / 1e6 / crowding) ** REACH_EXPONENT)
        closer = share < remoteness[near]
        cores[near[closer]], remoteness[near[closer]] = at, share[closer]
    _keep_divisions_whole(cities, cores, latitudes, longitudes)
    return cores


def _keep_divisions_whole(
    cities: Sequence[PlaceRecord],
    cores: NDArray[np.int64],
    latitudes: NDArray[np.float64],
    longitudes: NDArray[np.float64],
) -> None:
    by_division = defaultdict(list)
    for at, city in enumerate(cities):
        if city.parent and city.parent.type is PlaceType.ADMIN2:
            by_division[city.parent].append(at)
    for inside in by_division.values():
        votes = Counter[int]()
        for at in inside:
            votes[cores[at]] += cities[at].population
        if len(votes) > 1:
            winner = votes.most_common(1)[0][0]
            centre = Point(latitudes[inside].mean(), longitudes[inside].mean())
            compact = distances_m(centre, latitudes[inside], longitudes[inside]).max() < WHOLE_DIVISION_KM * 1000
            if compact and all(cores[at] != at or at == winner for at in inside):
                cores[inside] = winner
