from math import log

import pytest

from placewise.standardize.decision import Choice, biased, by_place, decide
from placewise.standardize.query import Status
from placewise.standardize.ranker import softmax_with_none


def test_none_of_these_takes_its_share():
    probabilities, none = softmax_with_none([log(6), log(3)])
    assert [*probabilities, none] == pytest.approx([0.6, 0.3, 0.1])
    assert softmax_with_none([]) == ([], 1.0)
    assert softmax_with_none([5000.0]) == ([1.0], 0.0)


def test_bias_keeps_the_total():
    assert biased([0.6, 0.3], [0.0, log(4)]) == pytest.approx([0.3, 0.6])


def test_readings_of_one_place_add_up():
    assert by_place([7, 8, 7], [0.25, 0.4, 0.3]) == [Choice(7, pytest.approx(0.55), 2), Choice(8, 0.4, 1)]


def test_a_clear_phrase_filters_on_one_place_and_an_ambiguous_one_on_the_plausible():
    clear = [Choice(1, 0.8, 0), Choice(2, 0.2, 1)]
    assert decide(clear, [], 5) == (Status.MATCHED, clear, clear[:1])
    unclear = [Choice(1, 0.5, 0), Choice(2, 0.4, 1), Choice(3, 0.1, 2)]
    assert decide(unclear, [], 1) == (Status.AMBIGUOUS, unclear[:2], unclear[:2])
