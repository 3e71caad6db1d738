"""Aliases and metros that follow from the gazetteer."""

import pytest

from placewise.geo import Point
from placewise.places import Alias, AliasKind, PlaceType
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
