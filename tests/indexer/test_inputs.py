import pytest

from placewise.errors import PlacewiseError
from placewise.release import folder
from placewise.release.home import Home
from placewise.standardize.standardizer import Standardizer
from placewise_indexer.inputs import Inputs
from tests.indexer.building import write

GHENT, BRUGES, ANTWERP_PROVINCE = "geonames:2797656", "geonames:2800931", "geonames:2803136"


def test_a_failed_refresh_changes_nothing(refresh_small, own_home, monkeypatch):
    before = sorted(own_home.rglob("*")), Home(own_home).current()

    def full_disk(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(folder, "sync", full_disk)
    with pytest.raises(OSError, match="No space"):
        refresh_small(own_home)
    assert (sorted(own_home.rglob("*")), Home(own_home).current()) == before


def test_a_users_inputs_outlive_their_files_until_reset(refresh_small, own_home, tmp_path):
    metros = write(tmp_path / "m.csv", f"metro,place_id\nFlemish Arc,{GHENT}\nFlemish Arc,{BRUGES}\n")
    aliases = write(tmp_path / "a.tsv", f'{BRUGES}\tBrugge\t"Nick=Swan Harbour"\t \r\n')
    refresh_small(own_home, Inputs(metros, [aliases]))
    metros.unlink()
    aliases.unlink()

    kept = Standardizer.open(refresh_small(own_home))
    assert kept.standardize("Swan Harbour").filter_ids == [BRUGES]
    assert kept.standardize("Flemish Arc").filter_ids == kept.standardize("Ghent area").filter_ids == ["metro:2797656"]
    assert "metro:2797656" in [outer.id for outer in kept.places.get(BRUGES).ancestors]
    assert kept.places.find("metro:2800866") is None  # Belgium's derived metros are replaced
    assert kept.places.find("metro:2960316") is not None  # Luxembourg's stay

    assert BRUGES not in Standardizer.open(refresh_small(own_home, reset=True)).standardize("Swan Harbour").filter_ids


def test_a_division_brings_its_cities(refresh_small, own_home, tmp_path):
    metros = write(tmp_path / "m.csv", "Our markets\n\nPlace ID;Metro\r\n2803136;Scheldt\r\n;\r\n")
    places = Standardizer.open(refresh_small(own_home, Inputs(metros))).places
    members = [places.place(row) for row in places.members_of(places.row_of("metro:2803138"))]
    assert len(members) > 50
    assert all(ANTWERP_PROVINCE in [outer.id for outer in member.ancestors] for member in members)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,id\nA,2797656\n", "header row"),
        ("metro,place_id\nA,geonames:1\n", "line 2: no place has the id"),
        (f"metro,place_id\nA,{GHENT}\nB,{GHENT}\n", "line 3: .* is already in 'A'"),
    ],
)
def test_a_bad_delineation_says_where(refresh_small, own_home, tmp_path, text, message):
    with pytest.raises(PlacewiseError, match=message):
        refresh_small(own_home, Inputs(write(tmp_path / "m.csv", text)))


@pytest.mark.parametrize(
    ("line", "message"),
    [(f"{GHENT}\tStropke", "line 2: .* before label=alias"), (f"{GHENT}\tGent\tpet=Stropke", "line 2: .* label 'pet'")],
)
def test_a_bad_alias_file_says_where(refresh_small, own_home, tmp_path, line, message):
    with pytest.raises(PlacewiseError, match=message):
        refresh_small(own_home, Inputs(aliases=[write(tmp_path / "a.tsv", f"#ours\n{line}\n")]))
