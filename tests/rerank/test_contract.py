"""What holds for every request, with the shipped model."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from placewise.errors import InvalidArgumentError
from placewise.geo import Point
from placewise.rerank.request import MAX_CANDIDATES, Candidate, Origin, Pairwise, Request, ResolvedOrigin
from placewise.rerank.reranker import Reranker

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)
texts = st.sampled_from(["Pizza", "Al's Tire & Auto", "", "寿司 🍣", "[SEP] [CLS]"]) | st.text(max_size=30)
candidates = st.lists(
    st.builds(
        Candidate,
        id=st.text(min_size=1, max_size=4),
        name=texts,
        categories=st.lists(texts, max_size=3),
        distance_m=st.none() | st.floats(0, allow_infinity=False),
        rating=st.none() | st.floats(0, 5),
        review_count=st.none() | st.integers(0, 2**63 - 1),
    ),
    max_size=14,
    unique_by=lambda candidate: candidate.id,
)
requests = st.builds(
    Request,
    query=texts.filter(str.strip),
    candidates=candidates,
    pairwise=st.sampled_from(Pairwise),
    pairwise_top_k=st.integers(1, 6),
    full_matrix=st.booleans(),
    explain=st.booleans(),
)
CAFES = [Candidate(f"c{at:02}", f"Cafe {at}", ["Cafe"], 300.0 * at, 3 + at % 5 / 2, 7 * at) for at in range(25)]


def ids(ranking):
    return [result.id for result in ranking.results]


def test_empty_in_empty_out(reranker):
    assert reranker.rerank(Request("", [])).results == []


@seeded
@given(requests)
def test_every_id_returns_once_with_finite_falling_scores(reranker, request):
    results = reranker.rerank(request).results
    assert sorted(result.id for result in results) == sorted(candidate.id for candidate in request.candidates)
    assert all(math.isfinite(each.pointwise_logit) and 0 <= each.score <= 2 for each in results)
    assert [each.score for each in results] == sorted((each.score for each in results), reverse=True)


@seeded
@given(requests, st.randoms())
def test_input_order_changes_nothing(reranker, request, random):
    shuffled = random.sample(request.candidates, len(request.candidates))
    assert reranker.rerank(replace(request, candidates=shuffled)) == reranker.rerank(request)


@seeded
@given(requests)
def test_a_candidate_scores_the_same_alone_as_in_company(reranker, request):
    together = {result.id: result.pointwise_logit for result in reranker.rerank(request).results}
    for candidate in request.candidates[:4]:
        (alone,) = reranker.rerank(replace(request, candidates=[candidate])).results
        assert alone.pointwise_logit == pytest.approx(together[candidate.id], abs=2e-4)


@pytest.mark.parametrize("pairwise", Pairwise)
@pytest.mark.parametrize("count", [2, 7, 61])
def test_ties_go_to_the_lower_id(reranker, pairwise, count):
    twins = [replace(CAFES[3], id=f"{at:02}") for at in reversed(range(count))]
    assert ids(reranker.rerank(Request("coffee", twins, pairwise=pairwise))) == sorted(twin.id for twin in twins)


def test_concurrent_requests_get_their_own_answers(reranker):
    requests = [Request(query, CAFES[at:]) for at, query in enumerate(["coffee", "best cafe", "cafe near me"] * 4)]
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(reranker.rerank, requests)) == [reranker.rerank(request) for request in requests]


@pytest.mark.parametrize("pairwise", [Pairwise.LATENT, Pairwise.JOINT])
def test_stage_two_reorders_only_the_top_k(reranker, pairwise):
    first = ids(reranker.rerank(Request("coffee", CAFES, pairwise=Pairwise.NONE)))
    results = reranker.rerank(Request("coffee", CAFES, pairwise=pairwise, explain=True)).results
    assert [result.id for result in results[10:]] == first[10:]
    assert [result.copeland_score is not None for result in results] == [True] * 10 + [False] * 15
    assert sum(result.copeland_score for result in results[:10]) == pytest.approx(0, abs=1e-3)
    assert sum(len(result.explanation.wins_over) for result in results) == 45
    assert all(first[result.explanation.pointwise_rank - 1] == result.id for result in results)


def test_joint_pairs_and_the_full_matrix_are_really_computed(reranker):
    options = [{}, {"pairwise": Pairwise.JOINT}, {"pairwise": Pairwise.JOINT, "full_matrix": True}]
    scores = {reranker.rerank(Request("coffee", CAFES, **each)).results[0].copeland_score for each in options}
    assert len(scores) == 3


def test_top_n_cuts_the_same_order(reranker):
    assert ids(reranker.rerank(Request("coffee", CAFES, top_n=3))) == ids(reranker.rerank(Request("coffee", CAFES)))[:3]


def test_int8_stays_close_to_the_stored_weights(reranker):
    request = Request("best coffee near me", CAFES, pairwise=Pairwise.NONE)
    exact = {result.id: result.pointwise_logit for result in Reranker.open(int8=False).rerank(request).results}
    assert 0 < max(abs(each.pointwise_logit - exact[each.id]) for each in reranker.rerank(request).results) < 0.3


@pytest.mark.parametrize("field", ["distance_m", "rating", "review_count"])
def test_a_missing_number_is_not_zero(reranker, field):
    pair = [replace(CAFES[4], id="missing", **{field: None}), replace(CAFES[4], id="zero", **{field: 0})]
    winner = ids(reranker.rerank(Request("best coffee near me", pair)))[0]
    assert winner == ("zero" if field == "distance_m" else "missing")


def test_long_text_is_cut_and_the_numbers_still_count(reranker):
    far = Candidate("a", "Coffee " * 50_000, ["Coffee shop"] * 50_000, 40_000, 4.5, 100)
    request = Request("coffee near me " * 50_000, [far, replace(far, id="b", distance_m=100)], pairwise=Pairwise.JOINT)
    assert ids(reranker.rerank(request)) == ["b", "a"]


def test_distance_is_measured_from_a_point_unless_given(reranker):
    located = Candidate("located", "Cafe", location=Point(45, -73))
    given_too = replace(located, id="given", distance_m=5.0)
    ranking = reranker.rerank(Request("cafe", [located, given_too, Candidate("bare")], Origin(Point(44, -73))))
    distances = {result.id: result.distance_m for result in ranking.results}
    assert distances == {"located": pytest.approx(111_195, abs=1), "given": 5, "bare": None}


def test_an_origin_phrase_goes_to_the_resolver():
    places = {"here": ResolvedOrigin(Point(45, -73), "own:1")}
    reranker = Reranker.open(origin_resolver=lambda origin: places[origin.phrase])
    ranking = reranker.rerank(Request("cafe", [Candidate("a", location=Point(45, -73))], Origin(phrase="here")))
    assert (ranking.origin.place_id, ranking.results[0].distance_m) == ("own:1", 0)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[("distance_m", value) for value in (-1, math.nan, math.inf)],
        *[("rating", value) for value in (-0.1, 5.1, math.nan)],
        ("review_count", -1),
        ("location", Point(91, 0)),
        ("location", Point(0, math.nan)),
        ("categories", "Cafe"),
    ],
)
def test_a_bad_candidate_is_named(reranker, field, value):
    with pytest.raises(InvalidArgumentError, match=rf"candidates\[1\]\.{field}: .*'c01'"):
        reranker.rerank(Request("cafe", [CAFES[0], replace(CAFES[1], **{field: value})]))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"candidates": [*CAFES[:3], CAFES[1]]}, r"candidates\[3\]\.id: repeats the id of candidates\[1\].*'c01'"),
        ({"candidates": [Candidate("")]}, r"candidates\[0\]\.id"),
        ({"candidates": [Candidate(str(at)) for at in range(MAX_CANDIDATES + 1)]}, "limit is 2000.*'2000'"),
        ({"query": " "}, "query"),
        ({"top_n": -1}, "top_n"),
        ({"pairwise_top_k": 31}, "pairwise_top_k"),
        ({"origin": Origin()}, "exactly one"),
        ({"origin": Origin(Point(0, 181))}, "origin.point"),
        ({"origin": Origin(phrase="Boston")}, "give a point"),
    ],
)
def test_a_bad_request_says_what_is_wrong(reranker, changes, message):
    with pytest.raises(InvalidArgumentError, match=message):
        reranker.rerank(replace(Request("cafe", CAFES), **changes))
