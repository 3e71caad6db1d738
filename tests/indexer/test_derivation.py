"""Aliases and metros that follow from the gazetteer."""

import pytest

from placewise.geo import Point
from placewise.places import Alias, AliasKind, PlaceType
from placewise.standardize.query import Query
from placewise.standardize.vocabulary import Vocabulary
from placewise.text import fold
from placewise_indexer.derived_aliases import AliasDeriver
from placewise_indexer.metros import derive_metros
from placewise_indexer.records import PlaceRecord

DERIVER = AliasDeriver(Vocabulary())


@pytest.mark.parametrize(
    ("name", "kind", "key"),
    [
        ("St. Louis", PlaceType.CITY, "saintlouis"),
        ("Fort Worth", PlaceType.CITY, "ftworth"),
        ("Münster", PlaceType.CITY, "muenster"),
        ("Newcastle upon Tyne", PlaceType.CITY, "newcastle"),
        ("Biel/Bienne", PlaceType.CITY, "bienne"),
        ("Provincia di Roma", PlaceType.ADMIN2, "roma"),
        ("広島県", PlaceType.ADMIN1, "guangdao"),
    ],
)
def test_derived_aliases(name, kind, key):
    assert key in {fold(alias.text) for alias in DERIVER.derive(PlaceRecord("x", name, kind))}


def test_a_states_nickname_is_not_shortened():
    state = PlaceRecord("x", "California", PlaceType.ADMIN1, aliases=[Alias("Golden State", AliasKind.ALTERNATE)])
    assert "golden" not in {fold(alias.text) for alias in DERIVER.derive(state)}


def test_suburbs_join_the_core_and_a_distant_town_stands_alone():
    def city(name, km_north, population):
        return PlaceRecord(f"geonames:{name}", name, PlaceType.CITY, None, "US", Point(km_north / 111, 0), population)

    cities = [
        city("core", 0, 1_000_000),
        city("suburb", 25, 90_000),
        city("town", 200, 30_000),
        city("next", 400, 200_000),
    ]
    metros = {metro.id: [member.name for member in metro.members] for metro in derive_metros(cities)}
    assert metros == {"metro:core": ["core", "suburb"], "metro:next": ["next"]}


@pytest.mark.parametrize(
    ("city", "metro"),
    [
        ("geonames:4931972", "metro:4930956"),  # Cambridge, Boston
        ("geonames:4691930", "metro:4684888"),  # Fort Worth, Dallas
        ("geonames:5101798", "metro:5128581"),  # Newark, New York
        ("geonames:4347778", "metro:4347778"),  # Baltimore is not Washington
        ("geonames:1848354", "metro:1850147"),  # Yokohama, Tokyo
        ("geonames:2745912", "metro:2745912"),  # Utrecht is not Amsterdam
    ],
)
def test_the_default_gazetteers_metros(standardizer, city, metro):
    assert metro in [outer.id for outer in standardizer.places.get(city).ancestors]


def test_a_metro_may_span_the_180th_meridian():
    cities = [
        PlaceRecord(name, name, PlaceType.CITY, None, "FJ", Point(-17, longitude), population)
        for name, longitude, population in (("west", 179.95, 500_000), ("east", -179.95, 1000))
    ]
    assert [metro.members for metro in derive_metros(cities)] == [cities]


@pytest.mark.parametrize(
    ("phrase", "city", "is_inside"),
    [
        ("Brooklyn, NY", "New York City", True),
        ("Williamsburg, Brooklyn, NY", "New York City", True),
        ("Yonkers", "New York City", False),
        ("Camden Town", "London", True),
        ("Paris 15 Vaugirard", "Paris", True),
        ("Versailles", "Paris", False),
        ("Jurong West", "Singapore", True),
        ("Sha Tin", "Hong Kong", True),
        ("Hollywood, CA", "Los Angeles", True),
        ("Santa Monica", "Los Angeles", False),
        ("Dorchester, MA", "Boston", True),
        ("Revere, MA", "Boston", False),
        ("Hoek van Holland", "Rotterdam", True),
        ("Keynsham", "Bath, UK", False),
    ],
)
def test_a_citys_filter_finds_its_boroughs(standardizer, phrase, city, is_inside):
    place, (city_id,) = standardizer.standardize(phrase).matches[0].place, standardizer.standardize(city).filter_ids
    assert standardizer.places.get(city_id).type is PlaceType.CITY
    assert (city_id in [outer.id for outer in place.ancestors]) == is_inside
    within = standardizer.standardize(Query(place.name, within_place_id=city_id)).matches
    assert (place.id in [match.place.id for match in within]) == is_inside
