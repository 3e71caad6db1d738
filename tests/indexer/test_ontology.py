"""A team's own places."""

import gzip
from contextlib import suppress

import pyarrow
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from placewise.errors import PlacewiseError
from placewise.places import PlaceType
from placewise.release.alias_table import AliasTable
from placewise.release.place_table import PlaceTable
from placewise.standardize.query import Query
from placewise.standardize.standardizer import Standardizer
from placewise.standardize.vocabulary import Vocabulary
from placewise.wire.places import from_place
from placewise_indexer.changes import compare_releases
from placewise_indexer.gazetteer import read_gazetteer
from placewise_indexer.sources.fetching import SourceFile
from placewise_indexer.sources.linking import DEEPEST
from placewise_indexer.tables import compile_tables
from tests.indexer.building import NAMIBIA, ancestors, build, feature, places_of, write, write_rows

GHENT, BRUGES, BELGIUM = "geonames:2797656", "geonames:2800931", "geonames:2802361"
VOCABULARY = Vocabulary()
TEAM = """id,name,type,parent_id,aliases,members,lat,lon,country
US,United States,country,,,,,,US
CA,California,state,US,Cali,,,,
OR,Oregon,state,US,,,,,
Bay,San Francisco Bay Area,Market,CA,Bay Area|SF Bay,,,,
1,San Francisco,city,Bay,SF|Frisco,{0},37.77,-122.42,
2,Oakland,city,Bay,,{1},37.8,-122.27,
3,Oakland,city,OR,,{2},,,
4,Mission District,Neighbourhood,1,The Mission,{2},,,
5,Zephyr Point,campus,4,,,,,
"""


def tables_of(path):
    return compile_tables(read_gazetteer([], [[SourceFile(path.name, path)]], None, None), VOCABULARY)


def described(path):
    tables = tables_of(path)
    places, aliases = PlaceTable(tables), AliasTable(tables)
    return [
        (from_place(places.place(row)), aliases.of_place(row), places.prominences[row]) for row in range(len(places))
    ]


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    return Standardizer.open(build(folder, write(folder / "team.csv", TEAM.format(900, 400, 12))).folder)


@pytest.mark.parametrize(
    ("phrase", "place_id"),
    [
        ("frisco", "1"),
        ("san fransisco", "1"),
        ("Oakland", "2"),
        ("Oakland, Oregon", "3"),
        ("bay area", "Bay"),
        ("greater San Francisco", "Bay"),
        ("the mission, SF", "4"),
        ("Zephyr Point", "5"),
    ],
)
def test_own_places_are_found(team, phrase, place_id):
    assert team.standardize(phrase).filter_ids == [place_id]


def test_own_types_come_back_and_a_market_is_a_metro(team):
    campus = from_place(team.places.get("5"))
    assert (campus.own_type, campus.type, campus.region_code, campus.population) == ("campus", PlaceType.CITY, "US", 0)
    assert [(outer.id, outer.own_type) for outer in campus.ancestors] == [
        ("4", "Neighbourhood"),
        ("1", "city"),
        ("Bay", "Market"),
        ("CA", "state"),
        ("US", "country"),
    ]
    assert [team.places.ids[row] for row in team.places.members_of(team.places.row_of("Bay"))] == ["1", "2"]
    assert team.places.get("Bay").location == team.places.get("1").location
    assert team.standardize(Query("Zephyr Point", within_place_id="Bay")).filter_ids == ["5"]


@pytest.mark.parametrize(
    "counts", [(0.9, 0.4, 0.012), ("9e11", "4e11", "1.2e10"), ('"9,000"', '"4,000"', 120), ("9.000", "4.000", "0.12")]
)
def test_prominence_may_have_any_scale(team, tmp_path, counts):
    scaled = tables_of(write(tmp_path / "team.csv", TEAM.format(*counts)))["place.prominence"]
    assert scaled == pytest.approx(team.places.arrays["place.prominence"], abs=1e-4)


def test_every_format_gives_the_same_places(tmp_path):
    rows = [
        {"id": 1, "name": "Namibia", "type": "country", "parent_id": None, "country": "NA", "aliases": []},
        {"id": 2, "name": "Erongo", "type": "region", "parent_id": 1.0, "country": None, "aliases": ["Er", "Ongo"]},
        {"id": 3, "name": "Usakos", "type": "town", "parent_id": 2.0, "country": None, "aliases": None},
    ]
    rows = [{**row, "lat": -22.5, "lon": 15.25, "population": 1234} for row in rows]
    expected = described(write_rows(tmp_path / "a.jsonl", rows))
    assert [place.type for place, _, _ in expected] == [PlaceType.COUNTRY, PlaceType.ADMIN1, PlaceType.CITY]
    parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "a.parquet")
    assert described(tmp_path / "a.parquet") == expected
    for aliases in ("Er|Ongo", '"Er; Ongo"', "Er, Ongo", "['Er', 'Ongo']", "{Er,Ongo}"):
        saved = f"""\ufeffOur places\r\n\r\nPlace ID;Name;Type;Parent;Country Code;Aliases;Lat;Longitude;Population\r
1;Namibia;country;NULL;nam;;-22,5;15,25;1.234\r\n;;;\r
2; Erongo ;region;1.0;;{aliases};-22,5;15,25;1 234\r
3;Usakos;town;2;NA;N/A;-22,5;15,25;1234,0\r\n"""
        assert described(write(tmp_path / "a.csv", saved)) == expected
    (tmp_path / "a.gz").write_bytes(gzip.compress(saved.encode()))
    assert ancestors(places_of(build(tmp_path, tmp_path / "a.gz")), "3") == ["2", "1"]


def test_a_comma_is_part_of_an_alias_where_other_marks_divide_them(tmp_path):
    tables = tables_of(write(tmp_path / "t.csv", 'id,name,aliases\n1,Paris,"Paree, TX"\n2,Dallas,Big D|DFW\n'))
    assert [alias.text for alias in AliasTable(tables).of_place(0)] == ["Paris", "Paree, TX"]


def test_many_problems_are_reported_at_once_by_row(tmp_path):
    text = (
        "id,name,parent,lat,lon\na,A,\na,Again,\nb,B,nowhere\nc,C,d\nd,D,c\ne,E,d\nf,,\ng,G,,95,0\nh,H,h\ni,I,,1,2,3\n"
        "j|k,J,\n"
    )
    with pytest.raises(PlacewiseError) as raised:
        tables_of(write(tmp_path / "t.csv", text))
    assert sorted(str(raised.value).splitlines()) == [
        "t.csv, line 10: cycle of parents: 'h' -> 'h'",
        "t.csv, line 11: more cells than headings; quote a cell that has the separator",
        "t.csv, line 12: an id cannot hold |, which divides the ids in a list",
        "t.csv, line 3: duplicate id 'a', which t.csv, line 2 has too",
        "t.csv, line 4: missing parent: no place has the id 'nowhere'",
        "t.csv, line 5: cycle of parents: 'c' -> 'd' -> 'c'",
        "t.csv, line 8: the name is missing",
        "t.csv, line 9: latitude must be a number from -90 to 90, not '95'",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,name\n", "lists no place"),
        ("code,title\n1,A\n", "header row with the columns id and name"),
        ('id,name\n1,"A\n2,B\n', "line 2: .* stray quote"),
        ('{"id": 1, "name": "A"}\n[2]\n', "line 2: not JSONL"),
        ("id,name,country\n1,A,Narnia\n", "line 2: 'Narnia' is no country"),
        ("id,name,metro_id\n1,A,metro:7\n", "line 2: missing metro"),
        ("id,name,parent\n" + "".join(f"{at + 1},P,{at}\n" for at in range(999)), f"line {DEEPEST + 2}: .* deep$"),
    ],
)
def test_a_bad_file_says_why(tmp_path, text, message):
    with pytest.raises(PlacewiseError, match=message):
        tables_of(write(tmp_path / "t.csv", text))


def test_a_country_code_is_enough_to_qualify_and_filter(tmp_path):
    text = "id,name,parent,country\nw,West,,\np1,Paris,w,FR\np2,Paris,w,US\np3,Paris,,CA\n"
    standardizer = Standardizer.open(build(tmp_path, write(tmp_path / "t.csv", text)).folder)
    assert standardizer.standardize("Paris, France").filter_ids == ["p1"]
    assert standardizer.standardize("Paris, Canada").filter_ids == ["p3"]
    assert standardizer.standardize(Query("Paris", region_codes=["US"])).filter_ids == ["p2"]
    assert ancestors(standardizer.places, "p1") == ["geonames:3017382", "w"]


def test_a_teams_file_joins_another_source(small_source, tmp_path):
    own = [
        {"id": "North", "name": "Northern Sales", "type": "region"},
        {"id": "Arc", "name": "Flemish Arc", "type": "market", "parent_id": "North", "member_ids": [GHENT, BRUGES]},
        {"id": "All", "name": "Benelux South", "type": "market", "member_ids": [BELGIUM]},
        {"id": "HQ", "name": "Swan Harbour", "type": "campus", "parent_id": GHENT},
        {"id": "Depot", "name": "Gent", "type": "depot", "parent_id": "metro:2797656"},
    ]
    sources = small_source, write_rows(tmp_path / "own.jsonl", own)
    aliases = write(tmp_path / "a.tsv", "HQ\t\tnick=The Nest\n")
    standardizer = Standardizer.open(build(tmp_path, *sources, aliases=[aliases]).folder)
    assert standardizer.standardize("the nest").filter_ids == ["HQ"]
    assert standardizer.standardize("Gent").filter_ids == [GHENT]
    assert standardizer.standardize("Ghent area").filter_ids == ["Arc"]
    assert standardizer.standardize("greater Antwerp").filter_ids == ["metro:2803138"]
    assert {GHENT, "Arc", "All", "North", "metro:2797656", BELGIUM} < set(ancestors(standardizer.places, "HQ"))
    assert ancestors(standardizer.places, "Depot")[0] == "metro:2797656"


def test_a_teams_counts_do_not_swell_the_places_of_another_source(tmp_path):
    cities = write(tmp_path / "cities.txt", feature(20, "Bigtown", "P.PPL", "", 200_000))
    own = write(tmp_path / "t.csv", f"id,name,parent,members,lat,lon\nhq,Head Office,{NAMIBIA},7,-22.1,17\n")
    places = places_of(build(tmp_path, cities, own))
    metro = places.row_of("metro:20")
    assert [places.ids[row] for row in places.members_of(metro)] == ["geonames:20", "hq"]
    assert places.prominences[metro] == places.prominences[places.row_of("geonames:20")]


def test_a_delineation_keeps_the_case_of_own_ids(tmp_path):
    source = write(tmp_path / "t.csv", "id,name,members\nAb,Alpha,5\nab,Beta,9\n7,Gamma,1\n")
    places = places_of(build(tmp_path, source, metros=write(tmp_path / "m.csv", "metro,place_id\nM,7\nM,Ab\n")))
    assert [ancestors(places, each) for each in ("Ab", "ab", "7")] == [["metro:Ab"], [], ["metro:Ab"]]


def test_markets_that_overlap_without_bound_are_refused(tmp_path):
    rows = [{"id": "s", "name": "State"}, *({"id": at, "name": "Town", "parent_id": "s"} for at in range(1, 3000))]
    rows += [{"id": f"m{at}", "name": "Market", "member_ids": ["s"]} for at in range(3000)]
    with pytest.raises(PlacewiseError, match="overlap too much"):
        tables_of(write_rows(tmp_path / "t.jsonl", rows))


@st.composite
def ontologies(draw):
    """Any types in any order, with members anywhere."""
    count = draw(st.integers(1, 9))
    return [
        {
            "id": at + 1,
            "name": "Place",
            "type": draw(st.sampled_from(["", "country", "state", "market", "market", "city", "city", "zone"])),
            "parent_id": draw(st.integers(0, at)),
            "member_ids": draw(st.lists(st.integers(1, count), max_size=2)) if draw(st.booleans()) else [],
            "country": draw(st.sampled_from(["", "", "", "FR", "BE"])),
            "members": draw(st.integers(0, 3)),
        }
        for at in range(count)
    ]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(ontologies(), ontologies())
def test_tags_filters_and_changes_agree_for_any_hierarchy(tmp_path, rows, others):
    places, later = (PlaceTable(tables_of(write_rows(tmp_path / "t.jsonl", each))) for each in (rows, others))
    everything = range(len(places))
    for row in everything:
        outers = places.ancestors(row)
        assert sorted([row, *outers]) == [outer for outer in everything if places.contains(outer, row)]
        within = [inner for bounds in places.rows_within(row) for inner in range(*bounds)]
        assert within == [inner for inner in everything if places.contains(row, inner)]
    for written in (each for each in rows if each["parent_id"]):
        assert str(written["parent_id"]) in ancestors(places, str(written["id"]))
    before, after = ({t.ids[row]: set(ancestors(t, t.ids[row])) for row in range(len(t))} for t in (places, later))
    differing = {place_id for place_id in before | after if before.get(place_id) != after.get(place_id)}
    assert {change.id for change in compare_releases(places, later)} == differing


COLUMNS = "id name type parent_id metro_id member_ids aliases codes country lat lon population members name:de"
cells = st.one_of(st.text(max_size=6), st.sampled_from(["1", "2", "[1", "{}", "[()]", "1,5", "inf", "1e999"]))
values = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(-9, 9), st.floats(), cells), st.lists, max_leaves=3
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from(COLUMNS.split()), values, max_size=3), st.binary(max_size=12))
def test_any_cell_or_bytes_give_places_or_a_message(tmp_path, row, junk):
    path = write_rows(tmp_path / "t", [{"id": 1, "name": "One"}, {"id": 2, "name": "Two", **row}])
    for content in (path.read_bytes(), b"id,name,aliases\n1,One\n" + junk, b"PAR1" + junk):
        path.write_bytes(content)
        with suppress(PlacewiseError):
            assert PlaceTable(tables_of(path)).get("1").name == "One"
