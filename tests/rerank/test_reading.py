import json

import pytest

from placewise.errors import PlacewiseError
from placewise_trainer.reranker.reading import read_lists


def line(*grades, **fields):
    candidates = [{"id": name, "name": name, "grade": grade} for name, grade in zip("abcd", grades, strict=False)]
    return json.dumps({"query": "q", "candidates": candidates, **fields})


def test_any_scale_of_grades_becomes_0_to_3():
    assert [judged.grades for judged in read_lists([line(4, 0), "\n", line(2, 1)])] == [[3, 0], [1.5, 0.75]]
    assert read_lists([line(True, False)])[0].grades == [3, 0]


def test_a_ranked_list_is_graded_by_position():
    assert read_lists([line(None, None, None, reference=["c", "a"])])[0].grades == [2, 0, 3]


def test_distances_come_from_the_origin():
    candidates = [{"id": "a", "grade": 1, "location": {"latitude": 1}}, {"id": "b", "grade": 0, "distance_m": None}]
    (judged,) = read_lists([line(candidates=candidates, origin={"point": {}})])
    assert [each.distance_m for each in judged.candidates] == [pytest.approx(111_195, abs=1), None]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("{", "not JSON"),
        ("[]", "not a JSON object"),
        (line(), "candidates"),
        (line(1, None), r"candidates\[1\].grade"),
        (line(1, -1), r"candidates\[1\].grade"),
        (line(1, "high"), r"candidates\[1\].grade"),
        (line(1, 0, reference=["z"]), "reference"),
        (line(1, 0, reference=["a", "a"]), "reference"),
        (line(1, 0, qeury="x"), "qeury"),
        (line(candidates=[{"id": "a", "grade": 1, "rating": 7}]), "rating"),
    ],
)
def test_a_bad_line_is_named(bad, message):
    with pytest.raises(PlacewiseError, match=f"line 3: .*{message}"):
        read_lists([line(1, 0), "", bad])


@pytest.mark.parametrize("lines", [[], [line(2, 2), line(1)]])
def test_lists_without_a_preference_are_refused(lines):
    with pytest.raises(PlacewiseError, match="no list in which one candidate is better"):
        read_lists(lines)
