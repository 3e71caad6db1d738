"""The rule that grades a synthetic list. Whatever the query, nearer, better rated and more reviewed never costs."""

import math
from dataclasses import dataclass, replace

from placewise.rerank.request import Candidate
from placewise_trainer.reranker.judged import TOP_GRADE

PRIOR_RATING = 3.9
PRIOR_REVIEWS = 12  # so five stars from two reviews counts as 4.06
BLAME = 0.75  # what a star below the prior costs
ASSUMED_REVIEWS = 20  # where the count is unknown
ASSUMED_DISTANCE_M = 6000
USUAL_RATING = 4.25
MEANING_WEIGHT = 7.5
UNRELATED_LOGIT = -5.7
UNRELATED_SHARE = 0.5  # how much of its merit a place of the wrong kind keeps
LIMIT_PENALTY = 2.5


@dataclass(frozen=True)
class Pressures:
    """What a query cares about beside meaning, in logits for a unit of each."""

    nearness: float = 0.42
    rating: float = 1.1
    popularity: float = 0.16
    within_m: float | None = None
    least_rating: float | None = None

    def under(self, *names: str) -> "Pressures":
        """Each named pressure raises its own weights, and lowers the ones that no other names."""
        raised = {field: weight for name in names for field, weight in RAISED[name].items()}
        lowered = {field: weight for name in names for field, weight in LOWERED.get(name, {}).items()}
        return replace(self, **{**lowered, **raised})


RAISED: dict[str, dict[str, float]] = {
    "near": {"nearness": 1.15},
    "walk": {"nearness": 1.05, "within_m": 1500},
    "quality": {"rating": 3.0, "popularity": 0.3},
    "decent": {"rating": 2.0, "popularity": 0.18},
    "popular": {"popularity": 0.75},
    "anywhere": {"nearness": 0.13},
}
LOWERED: dict[str, dict[str, float]] = {
    "near": {"rating": 0.55, "popularity": 0.06},
    "walk": {"rating": 0.55, "popularity": 0.06},
    "quality": {"nearness": 0.18},
    "popular": {"nearness": 0.2},
    "anywhere": {"rating": 2.4, "popularity": 0.25},
}


def trusted_rating(rating: float | None, reviews: int | None) -> float:
    """Praise is believed as reviews add up. Blame is believed at once, or more reviews could lower a score."""
    if rating is None or reviews == 0:
        return PRIOR_RATING - 0.1
    count = ASSUMED_REVIEWS if reviews is None else reviews
    if rating < PRIOR_RATING:
        return PRIOR_RATING - BLAME * (PRIOR_RATING - rating)
    return (rating * count + PRIOR_RATING * PRIOR_REVIEWS) / (count + PRIOR_REVIEWS)


def merit(candidate: Candidate, pressures: Pressures) -> float:
    distance = ASSUMED_DISTANCE_M if candidate.distance_m is None else candidate.distance_m
    reviews = ASSUMED_REVIEWS if candidate.review_count is None else candidate.review_count
    total = (
        -pressures.nearness * math.log((distance + 200) / 3000)
        + pressures.rating * (trusted_rating(candidate.rating, candidate.review_count) - USUAL_RATING)
        + pressures.popularity * (math.log1p(reviews) - 4)
    )
    if pressures.within_m:
        total -= LIMIT_PENALTY * (_sigmoid(5 * math.log((distance + 1) / pressures.within_m) - 1) - 0.3)
    if pressures.least_rating and (candidate.rating or 0) < pressures.least_rating:
        total -= LIMIT_PENALTY
    return total


def grade(meaning: float, candidate: Candidate, pressures: Pressures) -> float:
    """`meaning` is 0 for an unrelated place and 1 for the kind asked for."""
    share = UNRELATED_SHARE + (1 - UNRELATED_SHARE) * min(meaning, 1)
    return TOP_GRADE * _sigmoid(UNRELATED_LOGIT + MEANING_WEIGHT * meaning + share * merit(candidate, pressures))


def _sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))
