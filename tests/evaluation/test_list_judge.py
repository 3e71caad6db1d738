import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from placewise.errors import PlacewiseError
from placewise_trainer.evaluation.list_judge import STEP, WINDOW, label_lists, sliding_window
from placewise_trainer.reranker.reading import read_lists
from tests.chat_server import Http

TACOS = {
    "query": "tacos",
    "slice": "food",
    "candidates": [{"id": "a", "name": "Ace"}, {"id": "b", "name": "Taco Stop"}],
}


@given(st.integers(1, 45).flatmap(lambda size: st.permutations(range(size))))
def test_one_pass_brings_the_best_to_the_front(items):
    def rank(window):
        assert len(window) <= WINDOW
        return [window.index(item) + 1 for item in sorted(window)]

    assert sliding_window(items, rank)[:STEP] == sorted(items)[:STEP]


def test_a_sloppy_ranking_is_repaired():
    assert sliding_window("abcd", lambda window: [3, 3, 0, -1, 9, 1]) == list("cabd")


def test_a_bad_line_is_found_before_anything_is_asked(server, open_judge):
    with pytest.raises(PlacewiseError, match="line 2: candidates"):
        label_lists([json.dumps(TACOS), '{"query": "x"}'], None, open_judge())
    assert not server.asked


def test_labels_feed_training_and_the_listwise_baseline_is_scored(server, placewise, small_home, json_lines, tmp_path):
    server.reply = lambda asked: Http(400) if "refused" in asked.question else {"grade": 3 * ("Taco" in asked.question)}
    options = "--url", server.url, "--cache", tmp_path / "cache"
    file, page = json_lines(TACOS, {**TACOS, "query": "refused"}), tmp_path / "page.html"
    run = placewise("train", "labels", file, "--judge", "j", *options, home=small_home)
    assert (run.returncode, "1 of 2 lists" in run.stderr) == (1, True)
    [judged] = read_lists(run.stdout.splitlines())
    assert (judged.grades, judged.slice) == ([0, 3], "food")

    server.script({"ranking": [1, 2]})
    file.write_text(run.stdout)
    options += "--listwise", "j", "--no-baselines", "--json", "--html", page
    run = placewise("eval", "rerank", file, *options, home=small_home)
    assert run.returncode == 0, run.stderr
    listwise = json.loads(run.stdout.splitlines()[-1])
    assert (listwise["system"], listwise["metrics"]["MRR"]["mean"]) == ("listwise j", 0.5)
    assert "grade" not in server.asked[-1].question
    assert "listwise j" in page.read_text()
