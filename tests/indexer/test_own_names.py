import pytest

from placewise.settings import Settings
from placewise_app.embedded import open_standardizer

PLACES = [  # id, name, type, parent, aliases, coordinates
    ("us", "United States", "country", "", "USA", ","),
    ("ca", "California", "state", "us", "CA|Golden State", ","),
    ("hq", "Headquarters", "office", "ca", "HQ|Main Office|Home", ","),
    ("far", "Remote", "", "us", "WFH|Anywhere", ","),
    ("shed", "Warehouse 7", "site", "ca", "WH7|The Shed|R&D", ","),
    ("mid", "Central", "city", "ca", "Downtown", ","),
    ("tx", "Earth", "city", "us", "", "34.2,-102.4"),
]


@pytest.mark.parametrize("size", ["population", "members", "ignored"])
def test_a_teams_own_names_match_however_unlike_places_they_look(tmp_path, size):
    source = tmp_path / "places.csv"
    rows = (",".join(row) + f",{900 // at}\n" for at, row in enumerate(PLACES, start=1))
    source.write_text(f"id,name,type,parent_id,aliases,latitude,longitude,{size}\n{''.join(rows)}")
    standardizer = open_standardizer(Settings(home=tmp_path / "home", sources=[str(source)]))
    expected = {text: [place] for place, name, _, _, aliases, _ in PLACES[:-1] for text in (name, *aliases.split("|"))}
    expected |= {"downtown, ca": ["mid"], "Earth": [], "Earth, USA": ["tx"], "the moon": []}
    assert {text: standardizer.standardize(text).filter_ids for text in expected} == expected
