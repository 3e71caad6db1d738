import json
import signal
import subprocess
import sys
import threading
import time

import pytest
from rich.progress import Progress

from placewise.errors import PlacewiseError
from placewise.places import Place, PlaceType
from placewise.standardize.standardizer import Standardizer
from placewise.tables import read_rows
from placewise_indexer.curated import add_curated_aliases
from placewise_indexer.inputs import Inputs
from placewise_indexer.records import PlaceRecord
from placewise_trainer.aliases.pipeline import generate_aliases
from placewise_trainer.chat import GIVE_UP_AFTER, ChatModel
from tests.chat_server import ChatServer, Http

GHENT = "geonames:2797656"


def town(name):
    return Place(f"own:{name}", name, name, PlaceType.CITY, None, (), "", 0)


def proposing(*aliases):
    """The verifier rejects whatever has "wrong" in it."""

    def reply(asked):
        if asked.body["model"] == "proposer":
            return {"aliases": [{"alias": alias, "kind": "nick"} for alias in aliases]}
        return {"accept": "wrong" not in asked.question}

    return reply


@pytest.fixture
def out(tmp_path):
    return tmp_path / "aliases.tsv"


@pytest.fixture
def generate(server, out):
    models = [ChatModel(name, server.url, first_wait_s=0) for name in ("proposer", "verifier")]
    return lambda *names: generate_aliases([*map(town, names)], (), *models, out, 1, Progress(disable=True))


def command(out, url, home):
    return ["train", "aliases", out, "--url", url, "--proposer", "proposer", "--verifier", "verifier", "--home", home]


def test_equation_5_keeps_verified_proposals_that_are_new(server, generate, out):
    server.reply = proposing("Philly", "PHILLY", "philadelphia", "wrong town", "!!", "a|b\tc\n\x1bd")
    assert generate("Philadelphia") == {"places": 1, "accepted": 2, "rejected": 1, "failed": 0}
    assert list(read_rows(out)) == [["own:Philadelphia", "Philadelphia", "nick=Philly|a b c d"]]
    assert out.read_text().startswith("# Model-labelled: proposed by 'proposer' and verified by 'verifier'.")
    assert ["Philly" in asked.question for asked in server.asked[1:]] == [True, False, False]


def test_only_failed_places_are_asked_about_again(server, generate):
    good = proposing("Nick")
    server.reply = lambda asked: Http(400) if "Bb" in asked.question else good(asked)
    assert generate("Aa", "Bb", "Cc")["failed"] == 1
    server.reply, server.asked = good, []
    assert generate("Aa", "Bb", "Cc") == {"places": 3, "accepted": 3, "rejected": 0, "failed": 0}
    assert ["Bb" in asked.question for asked in server.asked] == [True, True]


def test_an_endpoint_that_refuses_everything_is_given_up_on(server, generate):
    server.reply = lambda asked: time.sleep(0.005) or Http(400)
    assert generate(*(f"Town{at}" for at in range(200)))["failed"] == 200
    assert GIVE_UP_AFTER <= len(server.asked) < 100


def test_corrections_survive_a_later_run_and_the_journal_restores_a_deleted_file(server, generate, out):
    server.reply = proposing("Nick")
    generate("Aa")
    out.write_text("own:Aa\tAa\tnick=Corrected")
    generate("Aa", "Bb")
    assert [row[2] for row in read_rows(out)] == ["nick=Corrected", "nick=Nick"]
    out.unlink()
    server.asked = []
    generate("Aa", "Bb")
    assert [row[2] for row in read_rows(out)] == ["nick=Nick", "nick=Nick"]
    assert not server.asked


def test_a_torn_journal_line_costs_one_place(server, generate, out):
    server.reply = proposing()
    generate("Aa", "Bb")
    journal = out.with_name("aliases.tsv.journal")
    journal.write_bytes(journal.read_bytes()[:-20])
    generate("Aa", "Bb")
    generate("Aa", "Bb")
    assert [asked.question[6:8] for asked in server.asked] == ["Aa", "Bb", "Bb"]


def test_a_file_that_the_pipeline_did_not_write_is_left_alone(generate, out):
    out.write_text("mine")
    with pytest.raises(PlacewiseError, match="has no journal"):
        generate("Aa")
    assert out.read_text() == "mine"


def test_a_line_without_the_name_is_not_silently_skipped(out):
    out.write_text("own:Aa\tnick=Nick\n")
    with pytest.raises(PlacewiseError, match="needs the place's name"):
        add_curated_aliases([PlaceRecord("own:Aa", "Aa", PlaceType.CITY)], out)


def test_an_interrupt_ends_the_command_at_once_and_it_resumes(server, placewise, small_home, out):
    good, stalled, released = proposing("Nick"), threading.Event(), threading.Event()

    def reply(asked):
        if len(server.asked) <= 2:
            return good(asked)
        stalled.set()
        released.wait(60)

    server.reply = reply
    arguments = [*map(str, command(out, server.url, small_home)), "--top", "3", "--concurrency", "1"]
    with subprocess.Popen([sys.executable, "-m", "placewise_app", *arguments]) as process:
        try:
            assert stalled.wait(60)
            while len(out.with_name("aliases.tsv.journal").read_text().splitlines()) < 2 and process.poll() is None:
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            assert process.wait(10) == 130
        finally:
            released.set()
            process.kill()
    server.reply, server.asked = good, []
    assert json.loads(placewise(*arguments).stdout)["places"] == 3
    assert len(server.asked) == 4
    assert len(list(read_rows(out))) == 3


def test_each_key_goes_to_its_own_api_and_the_alias_is_served(
    server, placewise, small_home, refresh_small, out, tmp_path, monkeypatch
):
    monkeypatch.setenv("PLACEWISE_LLM_KEY", "first-key")
    monkeypatch.delenv("PLACEWISE_VERIFIER_KEY", raising=False)
    with ChatServer() as other:
        server.reply = other.reply = proposing("Stroppenstad", "luxembourg")
        run = placewise(*command(out, server.url, small_home), "--place", GHENT, "--verifier-url", other.url)
        other.shutdown()
    assert json.loads(run.stdout) == {"places": 1, "accepted": 1, "rejected": 1, "failed": 0}
    assert [asked.authorization for asked in server.asked + other.asked] == ["Bearer first-key", None]
    assert all("first-key" not in path.read_text() for path in tmp_path.iterdir())
    release = refresh_small(tmp_path / "home", Inputs(aliases=[out]))
    assert Standardizer.open(release).standardize("stroppenstad").filter_ids == [GHENT]
