import shutil
import sqlite3

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from placewise.errors import InvalidArgumentError, NotFoundError, PlacewiseError
from placewise.release.home import Home
from placewise.release.overlay import segments
from placewise.settings import Settings
from placewise.standardize.query import Mode, Query
from placewise.v1.index_service_pb2 import AliasEdit
from placewise_app.embedded import open_admin, open_follower, open_standardizer
from placewise_indexer import publisher

GHENT, BRUGES, BASTOGNE = "geonames:2797656", "geonames:2800931", "geonames:2802583"


def ids(places):
    return [place.id for place in places]


@pytest.mark.parametrize(
    ("path", "lexical", "dense"), [("both", True, True), ("table", True, False), ("embedding", False, True)]
)
def test_each_path_reaches_its_own_half(admin, resolve, path, lexical, dense):
    admin.add_alias(GHENT, "Zzyxville Quay", path=path)
    assert (resolve(Query("zzyxville quay", mode=Mode.LEXICAL)) == [GHENT]) == lexical
    assert (resolve(Query("zzyxvile quay", mode=Mode.DENSE)) == [GHENT]) == dense
    assert resolve("zzyxville quay") == [GHENT]
    admin.remove_alias(GHENT, "ZZYXVILLE-QUAY")
    assert resolve("zzyxville quay") == resolve("zzyxvile quay") == []


@pytest.mark.parametrize("path", ["both", "table"])
@pytest.mark.parametrize("alias", ["home", "the office", "HQ", "remote", "Brussels back office", "総本部", "Site 7"])
def test_an_added_alias_resolves_however_unlike_a_place_it_looks(admin, resolve, alias, path):
    admin.add_alias(BASTOGNE, alias, path=path)
    assert resolve(alias) == resolve(f"{alias}, Belgium") == [BASTOGNE]


def test_edits_are_idempotent_and_logged(admin):
    first = admin.add_alias(GHENT, "Stropké", author="search team", reason="seen in queries")
    again = admin.add_alias(GHENT, "stropke")
    absent = admin.remove_alias(GHENT, "never there")
    assert [(each.revision, each.new_edit_count) for each in (first, again, absent)] == [(1, 1), (1, 0), (1, 0)]
    [logged] = admin.list_alias_edits()
    assert (logged.alias, logged.author, logged.reason, logged.revision) == (
        "Stropké",
        "search team",
        "seen in queries",
        1,
    )
    assert logged.create_time.seconds > 1.7e9


def test_a_built_in_alias_can_be_removed_but_not_the_name(admin, resolve, own_home):
    name = open_standardizer(Settings(home=own_home)).places.get(GHENT).name
    assert resolve("Gand") == [GHENT]
    admin.remove_alias(GHENT, "gand")
    assert GHENT not in resolve("Gand")
    with pytest.raises(InvalidArgumentError, match="own name"):
        admin.remove_alias(GHENT, name.upper())
    assert resolve(name) == [GHENT]


def test_a_preview_shows_what_would_change_hands_and_changes_nothing(admin, resolve):
    result = admin.add_alias(GHENT, "Bastenaken", validate_only=True)
    assert [(each.phrase, ids(each.before), ids(each.after)) for each in result.changes] == [
        ("Bastenaken", [BASTOGNE], [GHENT])
    ]
    assert (result.revision, result.new_edit_count) == (0, 1)
    assert resolve("Bastenaken") == [BASTOGNE]
    assert list(admin.list_alias_edits()) == []


def test_an_alias_that_a_better_known_place_has_is_reported(admin):
    [outranked] = admin.add_alias(BASTOGNE, "Brussels").ineffective
    assert BASTOGNE not in ids(outranked.after)


@pytest.mark.parametrize("alias", ["", " - ", "1234", "a\nb", "x" * 101, "a|b", "word " * 11])
def test_an_alias_that_could_never_match_is_refused(admin, alias):
    with pytest.raises(InvalidArgumentError, match=r"^alias: "):
        admin.add_alias(GHENT, alias)


def test_an_import_is_all_or_nothing(admin, resolve):
    edits = [AliasEdit(place_id=GHENT, alias="Zzyxville"), AliasEdit(place_id="geonames:0", alias="Nowhere")]
    with pytest.raises(InvalidArgumentError, match=r"edits\[1\]: no place has the id"):
        admin.import_alias_edits(edits)
    with pytest.raises(NotFoundError):
        admin.add_alias("geonames:0", "Nowhere")
    assert (resolve("Zzyxville"), list(admin.list_alias_edits())) == ([], [])

    edits[1] = AliasEdit(place_id=GHENT, alias="Zzyxville", remove=True)
    assert [admin.import_alias_edits(edits).new_edit_count for _ in range(2)] == [2, 0]


def test_the_log_is_listed_across_pages(admin):
    words = [f"quay {chr(97 + at % 26)}{at}" for at in range(1100)]
    admin.import_alias_edits(
        AliasEdit(place_id=BRUGES if at % 2 else GHENT, alias=word) for at, word in enumerate(words)
    )
    assert [edit.alias for edit in admin.list_alias_edits()] == words
    assert [edit.alias for edit in admin.list_alias_edits(BRUGES)] == words[1::2]


EDITS = st.builds(
    AliasEdit,
    place_id=st.sampled_from([GHENT, BRUGES, BASTOGNE]),
    alias=st.sampled_from(["Zzyx", "zzyx!", "Gand", "Ганд", "Brujas", "Qy"]),
    remove=st.booleans(),
    path=st.integers(0, 3),
)


@settings(max_examples=8, phases=[Phase.generate])
@given(st.lists(st.tuples(EDITS, st.booleans()), min_size=8, max_size=16))
def test_following_step_by_step_ends_where_a_replay_of_the_log_does(small_home, tmp_path_factory, steps):
    own = Settings(home=shutil.copytree(small_home, tmp_path_factory.mktemp("steps") / "home"))
    follower = open_follower(own)
    with pytest.MonkeyPatch.context() as patch, open_admin(own) as admin:
        patch.setattr(publisher, "MOST_SEGMENTS", 3)
        admin.add_alias(GHENT, "first")
        for edit, looks in steps:
            admin.import_alias_edits([edit])
            if looks:
                follower.catch_up()
    follower.catch_up()
    followed, folder = follower.standardizer.snapshot, Home(own.home).overlay_of(Home(own.home).current().name)
    assert len(segments(folder)) <= 3

    segments(folder)[-1].write_bytes(b"damaged")
    with open_admin(own) as admin:
        admin.add_alias(GHENT, "first")  # changes nothing, but the indexer writes the overlay again
    replayed = open_standardizer(own).snapshot
    assert followed.revision == replayed.revision
    for key in ("zzyx", "gand", "ганд", "brujas", "qy"):
        assert list(followed.entries(key)) == list(replayed.entries(key))
    assert followed.edited.keys() == replayed.edited.keys()
    for row, place in followed.edited.items():
        assert bool(place.vectors) == bool(replayed.edited[row].vectors)
        if place.vectors:
            np.testing.assert_allclose(place.vectors.vectors, replayed.edited[row].vectors.vectors, atol=1e-3)


def test_an_indexer_never_starts_over_edits_that_its_log_has_lost(own_home):
    with open_admin(Settings(home=own_home)) as admin:
        admin.add_alias(GHENT, "Zzyxville")
    Home(own_home).log_file.unlink()
    with pytest.raises(PlacewiseError, match="Restore that file"), open_admin(Settings(home=own_home)):
        pass


def test_a_log_of_format_1_is_served(own_home, resolve):
    """Written out here, so that a change to the schema cannot change it too."""
    database = sqlite3.connect(Home(own_home).log_file)
    database.executescript(f"""
        CREATE TABLE edits (revision INTEGER PRIMARY KEY, time, place_id, alias, remove, paths, author, reason);
        CREATE TABLE switches (release, previous);
        CREATE TABLE times (event PRIMARY KEY, time);
        INSERT INTO edits VALUES (1, 1.8e9, '{GHENT}', 'Zzyxville', 0, 3, 'a', '');
        INSERT INTO edits VALUES (2, 1.8e9, '{GHENT}', 'Gand', 1, 3, '', '');
        PRAGMA user_version = 1;
    """)
    database.close()
    with open_admin(Settings(home=own_home)) as admin:
        assert [edit.author for edit in admin.list_alias_edits()] == ["a", ""]
    assert resolve("Zzyxvile") == [GHENT] != resolve("Gand")


def test_a_newer_log_is_refused(own_home):
    database = sqlite3.connect(Home(own_home).log_file)
    database.execute("PRAGMA user_version = 99")
    database.close()
    with pytest.raises(PlacewiseError, match="newer Placewise"), open_admin(Settings(home=own_home)):
        pass
