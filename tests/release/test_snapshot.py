import pytest

from placewise.release.home import Home
from placewise.release.snapshot import AliasEdit, Snapshot
from placewise.standardize.standardizer import Standardizer

GHENT = "geonames:2797656"


@pytest.fixture(scope="module")
def snapshot(small_home):
    return Snapshot(Home(small_home).current())


def answer(snapshot, phrase):
    return Standardizer(snapshot).standardize(phrase)


@pytest.mark.parametrize("phrase", ["zzyxville quay", "zzyxvile quay"])
def test_an_edit_reaches_the_table_and_the_vectors_and_leaves_the_old_snapshot_alone(snapshot, phrase):
    added = snapshot.with_edits([AliasEdit(GHENT, "Zzyxville Quay")])
    removed = added.with_edits([AliasEdit(GHENT, "zzyxville quay", remove=True)])
    assert answer(added, phrase).filter_ids == [GHENT]
    assert answer(snapshot, phrase).filter_ids == answer(removed, phrase).filter_ids == []
    assert [answer(each, phrase).edit_revision for each in (snapshot, added, removed)] == [0, 1, 2]


def test_a_built_in_alias_can_be_removed_but_not_the_name(snapshot):
    row = snapshot.places.row_of(GHENT)
    name = snapshot.places.names[row]
    edited = snapshot.with_edits([AliasEdit(GHENT, text, remove=True) for text in ("Gand", name)])
    assert len(edited.entries("gand")) == len(snapshot.entries("gand")) - 1
    assert answer(edited, name).filter_ids == [GHENT]
