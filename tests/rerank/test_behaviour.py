"""What the shipped model prefers."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from placewise.rerank.request import Candidate, Pairwise, Request

PLACES = {
    "tires": ("Ridgeway Service", ["Tire shop", "Wheel alignment service"]),
    "dentist": ("Okafor & Lind", ["Dentist"]),
    "vet": ("Cold Hollow", ["veterinary_care", "point_of_interest"]),
    "pizza": ("Marcella's", ["Pizza", "Restaurants"]),
    "thai": ("Lotus Leaf", ["Thai restaurant"]),
    "laundry": ("Spin City", ["Laundromat"]),
    "hotel": ("The Wexford", ["Hotels"]),
    "pharmacy": ("Kinsella's", ["Pharmacy"]),
    "namesake": ("Old Pharmacy Tavern", ["Pub"]),
    "untagged": ("Harbor Bike Shop", []),
}
QUERIES = ["coffee", "best pizza", "dentist near me", "flat tire", "wexford", "thai worth the drive", "qzx vlorp"]

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
places = st.builds(
    lambda place, *numbers: Candidate("better", *place, *numbers),
    st.sampled_from(list(PLACES.values())),
    st.floats(0, 20_000),
    st.floats(2, 5),
    st.integers(30, 5000),
)
requests = st.builds(Request, st.sampled_from(QUERIES), st.just([]), pairwise=st.sampled_from(Pairwise))


def winner(reranker, request, better, **worse):
    """The worse one has the id that wins ties."""
    return reranker.rerank(replace(request, candidates=[better, replace(better, id="a", **worse)])).results[0].id


@seeded
@given(requests, places, st.floats(5, 20))
def test_a_much_nearer_candidate_does_not_lose(reranker, request, place, factor):
    assert winner(reranker, request, place, distance_m=factor * place.distance_m + 2000) == "better"


@seeded
@given(requests, places, st.floats(1, 2))
def test_a_clearly_better_rated_candidate_does_not_lose(reranker, request, place, stars):
    assert winner(reranker, request, place, rating=place.rating - stars) == "better"


@seeded
@given(requests, places, st.floats(4.6, 5), st.integers(200, 5000), st.integers(1, 2))
def test_five_stars_from_two_reviews_is_weak_evidence(reranker, request, place, rating, many, few):
    proven = replace(place, rating=rating, review_count=many)
    assert winner(reranker, request, proven, rating=5.0, review_count=few) == "better"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("flat tire", "tires"),
        ("my back tooth has been aching all week", "dentist"),
        ("our cat stopped eating", "vet"),
        ("somewhere to sleep", "hotel"),
        ("wash a load of towels", "laundry"),
        ("pad thai", "thai"),
        ("marcelas", "pizza"),
        ("wexfrod", "hotel"),
        ("restaurant but not pizza", "thai"),
        ("pharmacy", "pharmacy"),
        ("bicycle repair", "untagged"),
    ],
)
def test_meaning(reranker, query, expected):
    candidates = [Candidate(key, *place, 2000, 4.4, 120) for key, place in PLACES.items()]
    assert reranker.rerank(Request(query, candidates)).results[0].id == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("closest pizza", "near"),
        ("best pizza", "loved"),
        ("best pizza nearby", "balanced"),
        ("pizza within 1 mile", "near"),
    ],
)
def test_the_query_decides_the_trade_off(reranker, query, expected):
    numbers = {"near": (400, 3.7, 90), "loved": (15_000, 4.9, 900), "balanced": (2500, 4.6, 300)}
    candidates = [Candidate(key, *PLACES["pizza"], *values) for key, values in numbers.items()]
    assert reranker.rerank(Request(query, candidates)).results[0].id == expected
