import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from placewise.places import Ancestor, Place, PlaceType
from placewise_trainer.evaluation import agreement
from placewise_trainer.evaluation.graded import false_broadening, pooled_ndcg, success
from placewise_trainer.evaluation.rerank_metrics import dcg
from placewise_trainer.evaluation.standardize import expected_calibration_error

GRADES = st.lists(st.integers(0, 4), max_size=10)


def test_equation_1_dcg():
    assert dcg([4, 0, 3]) == approx(15 + 0 + 7 / 2)


def test_pooled_ndcg_divides_by_what_any_system_found():
    assert pooled_ndcg([3], pool=[3, 4]) == approx(7 / (15 + 7 / math.log2(3)))
    assert pooled_ndcg([4] * 10, pool=[4] * 20) == 1
    assert pooled_ndcg([0], pool=[0]) == 0


@given(GRADES, GRADES)
def test_a_larger_pool_never_raises_ndcg(own, others):
    assert 0 <= pooled_ndcg(own, own + others) <= pooled_ndcg(own, own) <= 1


def test_success_at_5():
    assert success([0, 0, 0, 0, 3], 3)
    assert not success([0, 0, 0, 0, 3], 4)
    assert not success([2, 2, 2, 2, 2, 4], 3)


@pytest.mark.parametrize(
    ("grades", "broadens"),
    [({"city": 4, "state": 1}, True), ({"city": 1, "state": 4}, False), ({"city": 2}, True), ({}, False)],
)
def test_false_broadening(grades, broadens):
    state = Ancestor("state", "", PlaceType.ADMIN1)
    places = [Place(name, "", "", PlaceType.CITY, None, (state,) * (name == "city"), "", 0) for name in grades]
    assert false_broadening(places, grades) is broadens


def test_calibration_error():
    assert expected_calibration_error([(0.95, True), (0.95, False), (0.3, True)]) == approx((0.9 + 0.7) / 3)


def test_consensus_is_the_median_and_relevant_only_with_a_majority():
    assert agreement.consensus([0, 0, 3, 4, 4]) == 3
    assert agreement.consensus([2, 4]) == 2


def test_weighted_kappa_counts_grades_that_nobody_gave():
    # Squared gaps average 9/3 as paired, and 67/9 over all nine pairings.
    assert agreement.weighted_kappa([0, 1, 4], [0, 4, 4]) == approx(1 - 3 / (67 / 9))


def test_spearman():
    assert agreement.spearman([0, 1, 2, 4], [0, 2, 1, 3]) == approx(1 - 6 * 2 / (4 * 15))


def test_krippendorff_alpha():
    # Mid-ranks are 1.5, 3.5 and 5.5. Squared gaps average 48/6 inside items and 192/30 over all pairs.
    assert agreement.krippendorff_alpha([[0, 4], [0, 1], [1, 4], [2]]) == approx(1 - (48 / 6) / (192 / 30))
    assert agreement.krippendorff_alpha([[0, 0], [3, 3, 3]]) == 1


def test_exact_tests_give_the_papers_p_values():
    assert agreement.sign_test(10, 1) == approx(2 * 12 / 2**11)  # McNemar: 0.012
    assert agreement.sign_test(26, 10) == approx(0.011, abs=5e-4)
    assert agreement.sign_test(14, 12) == approx(0.845, abs=5e-4)


def test_paired_tests():
    tests = agreement.paired_tests([[4, 4, 1], [4, 4, 4], [3, 3, 3]], [[2, 2, 2], [2, 2, 2], [0, 0, 0]])
    # The leads are 1, 2 and 3, so t squared is 12, with two degrees of freedom.
    assert tests["grade_at_1"]["p"] == approx(1 - math.sqrt(12 / 14))
    assert tests["grade_at_1"]["lead"] == approx({"mean": 2, "low": 1, "high": 3})
    assert tests["precision_at_1"]["means"] == [1, 0]
    assert tests["precision_at_1"]["p"] == approx(0.25)
    assert tests["sign_test"] == approx({"wins": 3, "ties": 0, "losses": 0, "p": 0.25})


def test_undefined_figures_are_none():
    figures = agreement.judge_agreement([4, 4], [[4], [4]])
    assert (figures["weighted_kappa"], figures["spearman"], figures["exact"]) == (None, None, 1)
    assert agreement.krippendorff_alpha([[1], [2]]) is None
    assert agreement.paired_tests([[4]], [[4]])["grade_at_1"]["p"] is None
