import copy
import csv
import os
from dataclasses import replace
from types import SimpleNamespace

import pytest

from placewise.errors import PlacewiseError, UnavailableError
from placewise.places import AliasKind
from placewise.release.overlay import EditedPlace, Overlay
from placewise.standardize.standardizer import Standardizer
from placewise.wire.standardize import from_answer
from placewise_app.answering import pool
from placewise_app.backfill import phrases, run
from placewise_app.rendering import print_answer

BOSTON = "geonames:4930956"
TEXT = "n,location\n1,Boston MA\n2,Bostonn MA\n3,Köln\n"


@pytest.fixture
def source(tmp_path):
    (tmp_path / "people.csv").write_text(TEXT, encoding="utf-8")
    return tmp_path / "people.csv"


@pytest.fixture
def edited(standardizer):
    place = EditedPlace({"zzyx": AliasKind.CURATED}, None)
    return standardizer.with_overlay(Overlay(0, 7, {standardizer.places.row_of(BOSTON): place}))


def ids_in(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [row["place_id"] for row in csv.DictReader(file)]


def in_turn(*engines):
    """An engine whose batches go to each of these, and then to the last."""
    waiting = list(engines)
    return SimpleNamespace(answer=lambda batch: (waiting.pop(0) if waiting[1:] else waiting[0]).answer(batch))


def altered(standardizer, **parts):
    snapshot = copy.copy(standardizer.snapshot)
    vars(snapshot).update(parts)
    return Standardizer(snapshot)


class Down:
    def __getattr__(self, _):
        raise UnavailableError("the encoder is down")


def untouched(source):
    return list(source.parent.iterdir()) == [source] and source.read_text(encoding="utf-8") == TEXT


def test_each_phrase_is_resolved_once_even_past_what_memory_holds(fill, engine_on, standardizer, source, monkeypatch):
    monkeypatch.setattr(phrases, "MOST_IN_MEMORY", 2)
    monkeypatch.setattr(run, "MOST_IN_MEMORY", 2)
    source.write_text(TEXT + "4, Boston MA \n5,Köln\n6,Bostonn MA\n" * 3, encoding="utf-8")
    asked, engine = [], engine_on(standardizer)
    fill(source, engine=SimpleNamespace(answer=lambda batch: asked.extend(batch) or engine.answer(batch)))
    assert sorted(asked) == ["Boston MA", "Bostonn MA", "Köln"]
    assert ids_in(source)[-3:] == [BOSTON, "geonames:2886242", BOSTON]


def test_an_outage_is_waited_for_and_never_written(fill, engine_on, standardizer, source, monkeypatch):
    monkeypatch.setattr(pool, "RETRY_PAUSES_S", (0, 0))
    down = engine_on(altered(standardizer, encoder=Down()))
    with pytest.raises(UnavailableError, match="3 tries: the encoder is down"):
        fill(source, engine=down)
    assert untouched(source)
    fill(source, engine=in_turn(down, down, engine_on(standardizer)))
    assert ids_in(source)[1] == BOSTON


def test_the_table_says_when_an_answer_is_degraded(standardizer, capsys):
    print_answer("Bostonn", from_answer(altered(standardizer, encoder=Down()).standardize("Bostonn")))
    assert "Bostonn: undetermined (degraded" in capsys.readouterr().out


def test_a_switch_of_release_fails_and_an_edit_is_reported(fill, engine_on, standardizer, edited, source, monkeypatch):
    monkeypatch.setattr(pool, "BATCH_SIZE", 1)
    later = altered(standardizer, manifest=replace(standardizer.snapshot.manifest, id="later"))
    with pytest.raises(PlacewiseError, match="and later midway"):
        fill(source, engine=in_turn(engine_on(standardizer), engine_on(later)))
    assert untouched(source)
    assert "up to revision 7" in str(fill(source, engine=in_turn(engine_on(standardizer), engine_on(edited))))


def test_workers_answer_from_the_parents_release_and_edits(fill, engine_on, edited, source, monkeypatch):
    monkeypatch.setattr(pool, "BATCH_SIZE", 1)
    monkeypatch.setattr(pool, "MANY_BATCHES", 2)
    source.write_text(TEXT + "4,Zzyx\n", encoding="utf-8")
    engine = engine_on(edited)  # the home folder has no such edit
    engine.answer = None  # so that only its copies can answer
    assert fill(source, engine=engine, workers=2).revisions == {7}
    assert ids_in(source) == [BOSTON, BOSTON, "geonames:2886242", BOSTON]


def test_rows_appended_meanwhile_are_not_lost(fill, engine_on, standardizer, source):
    def answer(batch):
        source.write_text(TEXT + "4,Köln\n", encoding="utf-8")
        return engine_on(standardizer).answer(batch)

    with pytest.raises(PlacewiseError, match="changed"):
        fill(source, engine=SimpleNamespace(answer=answer))
    assert source.read_text(encoding="utf-8") == TEXT + "4,Köln\n"


def test_permissions_and_links_stay(fill, source):
    link, other = source.with_name("link.csv"), source.with_name("other.csv")
    source.chmod(0o600)
    fill(source, output=other)
    assert other.stat().st_mode & 0o777 == 0o600
    other.chmod(0o664)
    link.symlink_to(other)
    fill(other, output=link)
    assert (link.is_symlink(), other.stat().st_mode & 0o777) == (True, 0o664)
    assert "place2_id" in other.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.parquet", "keeps the input's format"), ("missing/a.csv", "cannot write in"), ("pipe.csv", "not a file")],
)
def test_an_output_that_cannot_be_right_is_refused(fill, source, name, message):
    os.mkfifo(source.with_name("pipe.csv"))
    with pytest.raises(PlacewiseError, match=message):
        fill(source, output=source.parent / name)
