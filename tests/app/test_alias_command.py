import csv
import json
import os
import shutil

import pytest

from placewise.errors import PlacewiseError
from placewise.settings import Settings
from placewise.v1.index_service_pb2 import AliasEdit
from placewise_app.embedded import open_admin, open_standardizer
from placewise_indexer.edit_files import read_edits

SALT_LAKE_CITY, GHENT, BRUGES = "geonames:5780993", "geonames:2797656", "geonames:2800931"


def resolve(home, *phrases):
    return [answer.filter_ids for answer in open_standardizer(Settings(home=home)).standardize_batch(phrases)]


def test_an_alias_and_its_misspelling_resolve_in_the_whole_gazetteer(home, tmp_path, placewise):
    own = shutil.copytree(
        home, tmp_path / "home", copy_function=os.link, ignore=shutil.ignore_patterns("indexer.*", "edits.*")
    )
    added = placewise("alias", "add", SALT_LAKE_CITY, "zzyx town", home=own)
    assert '"zzyx town": no match -> Salt Lake City' in added.stdout
    assert resolve(own, "zzyx town", "zzyx twon", "Zzyx Town, UT") == [[SALT_LAKE_CITY]] * 3
    assert placewise("alias", "remove", SALT_LAKE_CITY, "zzyx town", home=own).returncode == 0
    assert resolve(own, "zzyx town", "zzyx twon") == [[], []]


def test_the_commands_from_import_to_export(small_home, tmp_path, placewise):
    home, file = shutil.copytree(small_home, tmp_path / "home"), tmp_path / "edits.csv"

    def run(*arguments):
        result = placewise(*arguments, home=home)
        assert result.returncode == 0, result.stderr
        return result.stdout

    file.write_text(f"Our aliases\n\nAlias;Place ID;Reason\n=Zzyx;{GHENT};@risk\n;;\nQwoptown;geonames:0;\n")
    assert "line 6: no place has the id" in placewise("alias", "import", file, home=home).stderr
    file.write_text(file.read_text().replace("geonames:0", BRUGES))
    assert run("alias", "import", file, "--author", "search team").startswith("Logged 2 edits")

    first, second = json.loads(run("index", "list", "--json"))["id"], run("index", "refresh").strip()
    assert resolve(home, "zzyx", "qwoptwn") == [[GHENT], [BRUGES]]
    assert run("index", "rollback").strip() == first != second
    assert resolve(home, "zzyx", "qwoptwn") == [[GHENT], [BRUGES]]

    file.write_text(run("alias", "export"))
    rows = list(csv.DictReader(file.read_text().splitlines()))
    assert [(row["alias"], row["reason"]) for row in rows] == [("'=Zzyx", "'@risk"), ("Qwoptown", "")]
    with open_admin(Settings(home=shutil.copytree(small_home, tmp_path / "restored"))) as admin:
        admin.import_alias_edits(edit for _, edit in read_edits(file, AliasEdit()))
        restored = [(edit.alias, edit.author, edit.reason) for edit in admin.list_alias_edits()]
    assert restored == [("=Zzyx", "search team", "@risk"), ("Qwoptown", "search team", "")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("place_id,alias,remove\nx,y,true\n", "rename the column 'remove'"),
        ("place_id,alias,action\nx,y,drop\n", "line 2"),
        ("place_id,alias,Actions\nx,y,Remove\n", "rename the column 'actions'"),
        ("place_id,alias\nx,Portland, OR\n", "line 2 has more cells"),
    ],
)
def test_a_file_whose_intent_is_unclear_is_refused(tmp_path, text, message):
    (tmp_path / "edits.csv").write_text(text)
    with pytest.raises(PlacewiseError, match=message):
        list(read_edits(tmp_path / "edits.csv", AliasEdit()))
