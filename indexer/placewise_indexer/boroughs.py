"""Which city a borough or neighbourhood is part of, where GeoNames lists it as a city of its own."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from placewise.geo import distances_m
from placewise.places import PlaceType
from placewise.tables import read_rows
from placewise.text import fold
from placewise_indexer.country_facts import country_facts
from placewise_indexer.records import PlaceRecord

PEOPLE_PER_KM2 = 2500  # which gives a city of unknown shape a radius
SMALLEST_WITH_SECTIONS = 5000  # people
SMALLEST_MUNICIPAL = 50_000
_MUNICIPAL_WORDS = {"city", "of", "greater", "district", "gemeente", "kommun", "kommune", "municipiul", "shi"}

_ByParent = defaultdict[PlaceRecord | None, list[PlaceRecord]]


def add_known_boroughs(places: Mapping[str, PlaceRecord]) -> None:
    """From the data files' facts, for whichever of their places these are."""
    cities = _cities_by_parent(places.values())
    listed = set()
    for number, _, parts in read_rows(Path(__file__).parent / "data/cities.tsv"):
        if (city := places.get(f"geonames:{number}")) and city.type is PlaceType.CITY:
            city.members = [*city.members, *_parts(city, parts.split(), places, cities)]
            listed.add(city)
    municipal = country_facts("municipal")
    for division, inside in cities.items():
        if division and not division.is_own and division.type is PlaceType.ADMIN2 and division.region_code in municipal:
            city = max(inside, key=lambda city: city.population)
            is_large = len(inside) > 1 and city.population >= SMALLEST_MUNICIPAL and city not in listed
            if is_large and _words(city.name) == _words(division.name):
                city.members = [*city.members, division]


def guess_cities(sections: Sequence[PlaceRecord], places: Iterable[PlaceRecord]) -> None:
    """A section is part of the city in its division that it is deepest inside, if a city of that size reaches it."""
    excluded = set(sections)
    large = (place for place in places if place.population >= SMALLEST_WITH_SECTIONS and place not in excluded)
    cities, parts = _cities_by_parent(large), defaultdict(list)
    for division, inside in _cities_by_parent(sections).items():
        rivals = [city for outer in (division, *division.lineage()) for city in cities[outer]] if division else []
        latitudes, longitudes = np.array([city.location for city in rivals]).reshape(-1, 2).T
        radii_m = 1000 * (1 + np.sqrt(np.array([city.population for city in rivals]) / (np.pi * PEOPLE_PER_KM2)))
        for section in inside:
            if rivals and section.location:
                remoteness = distances_m(section.location, latitudes, longitudes) / radii_m
                city = rivals[remoteness.argmin()]
                if remoteness.min() < 1 and section.population < city.population:
                    parts[city].append(section)
    for city, found in parts.items():
        city.members = [*city.members, *found]


def _cities_by_parent(places: Iterable[PlaceRecord]) -> _ByParent:
    cities = defaultdict(list)
    for place in places:
        if place.type is PlaceType.CITY and place.location:
            cities[place.parent].append(place)
    return cities


def _parts(
    city: PlaceRecord, written: Sequence[str], places: Mapping[str, PlaceRecord], cities: _ByParent
) -> list[PlaceRecord]:
    """A division with exceptions is given as its cities."""
    left_out = {places.get(f"geonames:{part[1:]}") for part in written if part.startswith("-")}
    parts = []
    for part in written:
        radius, is_circle, number = part.rpartition("km")
        if not (outer := places.get(f"geonames:{number.lstrip('@')}") if number else city.parent):
            continue
        if not is_circle:
            parts += _cities_under(outer, cities) if left_out and outer.type is not PlaceType.CITY else [outer]
        elif city.location and (inside := _cities_under(outer, cities)):
            km = distances_m(city.location, *np.array([other.location for other in inside]).T) / 1000
            parts += [inside[at] for at in np.flatnonzero(km < float(radius))]
    return [place for place in parts if place not in left_out and place is not city]


def _cities_under(outer: PlaceRecord, cities: _ByParent) -> list[PlaceRecord]:
    divisions = (parent for parent in cities if parent and parent.region_code == outer.region_code)
    return [city for parent in divisions if outer in (parent, *parent.lineage()) for city in cities[parent]]


def _words(name: str) -> set[str]:
    """Those that tell it from other places: "Gemeente Breda" is "Breda", but "Bath and North East Somerset" is more."""
    return set(map(fold, name.replace("-", " ").split())) - _MUNICIPAL_WORDS
