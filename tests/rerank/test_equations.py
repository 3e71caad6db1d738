"""The paper's equations and metrics, against values worked out by hand."""

import math
from random import Random

import numpy as np
import pytest
import torch

from placewise.rerank.copeland import comparisons, copeland_scores, preference_matrix, sigmoid
from placewise.rerank.descriptors import candidate_text, descriptors
from placewise.rerank.features import exact_scalars, spelling_matches
from placewise.rerank.request import Candidate
from placewise_trainer.evaluation.bootstrap import bootstrap_mean, paired_bootstrap
from placewise_trainer.evaluation.rerank_baselines import bm25
from placewise_trainer.evaluation.rerank_metrics import measure, ndcg, precision, rdq, reciprocal_rank
from placewise_trainer.reranker.batches import sample_candidates
from placewise_trainer.reranker.judged import JudgedList
from placewise_trainer.reranker.losses import (
    monotonicity_loss,
    ordering_loss,
    pairwise_loss,
    pointwise_loss,
    preference,
    sample_pairs,
)
from placewise_trainer.reranker.network import LatentAggregation, LatentPairHead, PointwiseHead
from placewise_trainer.reranker.recipe import RerankerRecipe

LN3 = math.log(3)  # the logit of 0.75


def test_ten_finalists_take_90_comparisons_or_45():
    full, half = comparisons(10, full_matrix=True), comparisons(10, full_matrix=False)
    assert (len(full), len(half)) == (90, 45)
    assert {*map(tuple, half), *map(tuple, half[:, ::-1])} == set(map(tuple, full))


def test_half_matrix_is_completed_by_complement():
    matrix = preference_matrix(3, comparisons(3, False), np.float32([LN3, 0, -LN3]))
    assert matrix == pytest.approx(np.array([[0.5, 0.75, 0.5], [0.25, 0.5, 0.25], [0.5, 0.75, 0.5]]))


def test_full_matrix_keeps_both_directions():
    assert preference_matrix(2, comparisons(2, True), np.float32([LN3, 0])) == pytest.approx(
        np.array([[0.5, 0.75], [0.5, 0.5]])
    )


def test_copeland_score_is_net_preference():
    matrix = np.array([[0.5, 0.9, 0.4], [0.2, 0.5, 0.7], [0.6, 0.3, 0.5]])
    assert copeland_scores(matrix) == pytest.approx([0.7 - 0.2, -0.7 + 0.4, 0.2 - 0.4])


def test_sigmoid_does_not_overflow():
    assert sigmoid(np.float32([-1e30, LN3, 1e30])) == pytest.approx([0, 0.75, 1])


@pytest.mark.parametrize(
    ("numbers", "words"),
    [
        ((0, 0, 0), ("steps away", "poor rating", "no reviews")),
        ((299, 4.69, 9), ("steps away", "great rating", "few reviews")),
        ((300, 4.7, 10), ("short walk", "top rating", "some reviews")),
        ((1e7, 5, 10**6), ("very far", "top rating", "countless reviews")),
        ((None, None, None), ("unknown distance", "unknown rating", "unknown reviews")),
    ],
)
def test_bucketed_descriptors(numbers, words):
    assert descriptors(Candidate("a", "", (), *numbers)) == words


def test_candidate_text_leads_with_descriptors():
    text = candidate_text(Candidate("a", "Al's", ["car_repair", "Tires"], 500, 4.0, 60))
    assert text == "short walk good rating many reviews; Al's: car repair, Tires"


def test_exact_scalars_flag_what_is_known():
    known, unknown = exact_scalars([Candidate("a", "", (), 2900, 4.5, 0), Candidate("b")])
    assert known == pytest.approx([0, 1, 0.5, 1, -2, 1])
    assert unknown.tolist() == [0] * 6


def test_spelling_ignores_case_accents_and_punctuation():
    assert spelling_matches("joes cafe", [Candidate("a", "Joe’s Café")])[0, :3].tolist() == [1, 1, 1]


@pytest.mark.parametrize(("fusion", "interacts"), [("latent", True), ("linear", False)])
def test_latent_aggregation_lets_text_change_what_a_number_is_worth(fusion, interacts):
    torch.manual_seed(0)
    head = LatentAggregation(4, 1, RerankerRecipe(fusion=fusion)).double()
    texts, numbers = 10 * torch.randn(2, 4).double(), 10 * torch.randn(2, 11).double()
    logits = head(texts[[0, 0, 1, 1]], numbers[[0, 1, 0, 1]])[0].tolist()
    assert (abs((logits[0] - logits[1]) - (logits[2] - logits[3])) > 1e-6) == interacts


def test_linear_aggregation_by_hand():
    head = LatentAggregation(2, 1, RerankerRecipe(fusion="linear"))
    for weight in head.parameters():
        torch.nn.init.zeros_(weight)
    head.classifier.weight.data[0, :2] = torch.tensor([2.0, -1.0])
    assert head(torch.tensor([[3.0, 4.0]]), torch.ones(1, 11))[0].item() == 2


def test_swapping_a_latent_pair_negates_its_logit():
    torch.manual_seed(0)
    head = LatentPairHead(8, RerankerRecipe())
    latents, features, margin = torch.randn(3, 2, 8), torch.randn(3, 2, 11), torch.randn(3)
    assert torch.allclose(head(latents, features, margin), -head(latents.flip(1), features.flip(1), -margin), atol=1e-6)


def test_pointwise_loss_is_binary_cross_entropy_over_filled_slots():
    loss = pointwise_loss(torch.tensor([LN3, LN3, 9]), torch.tensor([1.0, 0, 0]), torch.tensor([True, True, False]))
    assert loss.item() == pytest.approx(-(math.log(0.75) + math.log(0.25)) / 2)


def test_preference_is_bradley_terry():
    assert preference(torch.tensor(0.75), torch.tensor(0.25)).item() == pytest.approx(0.9)  # odds of 3 against 1/3


def test_pairwise_loss_skips_equal_grades():
    first, second = torch.tensor([1.0, 0.5]), torch.tensor([0.0, 0.5])
    loss = pairwise_loss(torch.tensor([LN3, 5]), first, second, torch.tensor([True, True]))
    assert loss.item() == pytest.approx(-math.log(0.75))


def test_ordering_loss_uses_stage_one_margins():
    loss = ordering_loss(torch.tensor([[LN3 + 2, 2]]), torch.tensor([[1.0, 0.0]]), torch.tensor([[True, True]]))
    assert loss.item() == pytest.approx(-math.log(0.75), abs=1e-5)


def test_monotonicity_loss_is_a_hinge():
    assert monotonicity_loss(torch.tensor([1, -0.5, 0]), torch.tensor([True, True, False])).item() == pytest.approx(
        (0 + 0.8) / 2
    )


def test_a_pressure_weighs_its_number():
    head = PointwiseHead(2, RerankerRecipe())
    for weight in head.parameters():
        torch.nn.init.zeros_(weight)
    features = torch.zeros(1, 11).index_fill(1, torch.tensor([0]), -1)  # a nearness of 2
    assert head(torch.tensor([[0.0, 0.0, 3.0, 0.0, 0.0]]), features)[0].item() == 3 * 2 * 0.75


def test_pairs_are_the_12_orderings_of_4_from_the_top_10():
    torch.manual_seed(0)
    logits = torch.arange(30.0).repeat(200, 1)
    pairs = sample_pairs(logits, logits < 25, pool=10, count=4)
    assert pairs.shape == (200, 12, 2)
    assert set(pairs.flatten().tolist()) == set(range(15, 25))
    assert all(len(set(map(tuple, each))) == 12 and len(set(np.ravel(each))) == 4 for each in pairs.tolist())


def test_a_query_gives_up_to_16_positives_and_16_negatives():
    judged = JudgedList("q", [Candidate(str(at)) for at in range(45)], [3] * 40 + [0] * 5)
    candidates, grades = sample_candidates(judged, RerankerRecipe(), Random(0))
    assert (grades.count(3), grades.count(0), len(set(candidates))) == (16, 5, 21)


def test_ndcg():
    assert ndcg([1, 3, 0, 2], 2) == pytest.approx((1 + 7 / math.log2(3)) / (7 + 3 / math.log2(3)))
    assert ndcg([0, 0], 5) == 0


def test_rdq():
    assert rdq([2, None, 1, 4, 3], 3) == pytest.approx((1 * 0.5 + 0 + 0.8 * 1) / 2.7)
    assert rdq([1, None, None], 3) == 1


def test_precision_and_reciprocal_rank_count_grades_of_two_or_more():
    assert precision([1, 0, 2, 3, 0], 5) == 0.4
    assert (reciprocal_rank([1, 0, 2]), reciprocal_rank([1, 1])) == (1 / 3, 0)


def test_equal_grades_share_a_reference_rank():
    judged = JudgedList("q", [Candidate(name) for name in "abc"], [3, 3, 1])
    assert [measure(judged, order)["RDQ@1"] for order in ("abc", "bac", "cab")] == [1, 1, 1 / 3]


def test_bm25():
    judged = JudgedList("tire", [Candidate("a", "Tire shop"), Candidate("b", "Pizza shop")], [1, 0])
    assert bm25([judged])[0] == pytest.approx([math.log(2), 0])


def test_bootstrap_interval_matches_the_normal_approximation():
    assert bootstrap_mean([0, 1] * 200) == pytest.approx((0.5, 0.451, 0.549), abs=0.004)


def test_pairing_cancels_the_difficulty_of_cases():
    baseline = np.random.default_rng(0).random(30)
    assert paired_bootstrap(baseline + 0.01, baseline) == pytest.approx((0.01, 0.01, 0.01))
