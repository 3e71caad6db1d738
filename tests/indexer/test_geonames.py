"""GeoNames' dumps. The rows are made up, in the published layouts."""

from contextlib import suppress
from zipfile import ZipFile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from placewise.errors import PlacewiseError
from placewise.places import PlaceType
from placewise.release.alias_table import AliasTable
from placewise.standardize.standardizer import Standardizer
from placewise_indexer.gazetteer import read_gazetteer
from placewise_indexer.sources import geonames
from placewise_indexer.sources.fetching import SourceFile
from tests.indexer.building import NAMIBIA, ancestors, build, feature, places_of, write

AFRICA = "geonames:6255146"
FEATURES = [
    feature(3355338, "Republic of Namibia", "A.PCLI", "00"),
    feature(11, "Karoo Ward", "A.ADM3", "91.A.7"),
    feature(12, "Old Province", "A.ADM1H", "91"),
    feature(13, "No Province", "A.ADM1", "00"),
    feature(20, "Bigtown", "P.PPLA", "91.A.7", 200_000, others='Groot "Dorp,https://example.org'),
    feature(21, "Eastside", "P.PPLX", "91.A.7", 9000, km_north=2),
    feature(22, "Farside", "P.PPLX", "91.A.7", 9000, km_north=20),
    feature(23, "Annex", "P.PPLX", "91.A.7", 9000, km_north=21),
    feature(24, "Lonely", "P.PPL", "00", km_north=500),
    feature(25, "Ghostville", "P.PPLQ", "91"),
    feature(26, "Mount High", "T.MT", "91"),
]
NAMES = [
    "1\t20\tde\tGroßdorf\t\t\t\t\t\t",
    "2\t20\tde\tGroßstadt\t1\t\t\t\t\t",
    "3\t20\tfr\tVieuxbourg\t1\t\t\t1\t\t1990",
    "4\t20\tlink\thttps://example.org/Bigtown\t\t\t\t\t\t",
    "5\t20\twkdt\tQ77\t\t\t\t\t\t",
    "6\t20\tabbr\tBGT\t\t\t\t",  # the older file has eight columns
    "7\t999\ten\tElsewhere\t\t\t\t",
]
FILES = {
    "admin1CodesASCII.txt": "NA.91\tHighland\tHighland\t9",
    "admin2Codes.txt": "NA.91.A\tUpper District\tUpper District\t10",
    "countryInfo.txt": "#ISO\tISO3\nNA\tNAM\t516\tWA\tNamibia\tBigtown\t1\t2448255\tAF" + "\t" * 8 + "3355338\tZA\t",
    "hierarchy.txt": "20\t23\tADM\n20\t24\ttourism",
    "alternateNamesV2.txt": "\n".join(NAMES),
    "iso-languagecodes.txt": "ISO 639-3\tISO 639-2\tISO 639-1\tLanguage Name",
}


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dump")
    for name, text in FILES.items():
        write(folder / name, f"{text}\n")
    with ZipFile(folder / "NA.zip", "w") as archive:
        archive.writestr("readme.txt", "Readme for GeoNames")
        archive.writestr("NA.txt", "\n".join(FEATURES))
    return Standardizer.open(build(tmp_path_factory.mktemp("home"), folder).folder)


def test_codes_give_the_hierarchy(dump):
    divisions = ["geonames:11", "geonames:10", "metro:20", "geonames:9", NAMIBIA, AFRICA]
    assert ancestors(dump.places, "geonames:20") == divisions
    assert ancestors(dump.places, "geonames:24") == [NAMIBIA, AFRICA]
    assert dump.places.get("geonames:20").display_name == "Bigtown, Highland, Namibia"
    assert dump.places.get("geonames:11").type is PlaceType.ADMIN2
    assert [dump.places.find(f"geonames:{number}") for number in (12, 25, 26)] == [None] * 3


def test_a_section_is_in_the_city_that_lists_it_or_reaches_it(dump):
    assert ["geonames:20" in ancestors(dump.places, f"geonames:{at}") for at in (21, 22, 23)] == [True, False, True]


def test_alternate_names_keep_their_languages_and_drop_what_is_no_name(dump):
    aliases = AliasTable(dump.places.arrays).of_place(dump.places.row_of("geonames:20"))
    assert {alias.text for alias in aliases} == {"Bigtown", 'Groot "Dorp', "Großdorf", "Großstadt", "Vieuxbourg", "BGT"}
    assert [dump.places.get("geonames:20", tag).name for tag in ("de-AT", "fr")] == ["Großstadt", "Bigtown"]
    assert dump.standardize("BGT, Namibia").filter_ids == ["geonames:20"]


def test_a_file_of_cities_alone_gets_its_divisions_and_country(tmp_path):
    places = places_of(build(tmp_path, write(tmp_path / "cities.txt", feature(20, "Bigtown", "P.PPL", "21"))))
    assert [outer.name for outer in places.get("geonames:20").ancestors] == ["Khomas", "Namibia", "Africa"]
    assert len(places) == 4


def test_a_repeated_or_cut_row_is_reported(tmp_path, bare):
    text = "\n".join([FEATURES[4], FEATURES[4], FEATURES[5][:30]])
    with pytest.raises(PlacewiseError, match=r"line 2: duplicate id 20\n.*line 3: .* cut short"):
        build(tmp_path, write(tmp_path / "cities.txt", text))


@pytest.fixture
def bare(monkeypatch):
    """Without the default gazetteer's divisions, which take a second to read."""
    monkeypatch.setattr(geonames, "read_default_divisions", lambda: ({}, {}))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.integers(0, 5), st.integers(0, 18), st.text(max_size=4) | st.sampled_from(["ADM0", "ADM2", "A", "9", "10", "-1"])
)
def test_any_cell_gives_a_tree_or_a_message(tmp_path, bare, line, column, cell):
    rows = [row.split("\t") for row in FEATURES]
    rows[line][column] = cell
    texts = {**FILES, "NA.txt": "\n".join(map("\t".join, rows))}
    files = [SourceFile(name, write(tmp_path / name, text), named=False) for name, text in texts.items()]
    with suppress(PlacewiseError):
        records = read_gazetteer([], [files], None, None)
        assert all(len(record.lineage()) < 8 and {*record.lineage()} <= {*records} for record in records)
