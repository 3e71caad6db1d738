"""A candidate as the cross-encoder reads it: bucketed descriptors, then its name and categories (paper, 4.2)."""

from bisect import bisect_right
from typing import NamedTuple

from placewise.rerank.request import Candidate

# No tokenizer turns more characters than this into the tokens that are kept.
MAX_TEXT_CHARACTERS = 600
MAX_NAME_CHARACTERS = 100  # leaves room for the categories


class Buckets(NamedTuple):
    unknown: str
    starts: tuple[float, ...]  # where each label after the first begins
    labels: tuple[str, ...]

    def describe(self, value: float | None) -> str:
        return self.unknown if value is None else self.labels[bisect_right(self.starts, value)]


DISTANCE = Buckets(
    "unknown distance",
    (300, 1200, 3000, 8000, 20_000, 50_000),
    ("steps away", "short walk", "fairly close", "short drive", "longer drive", "far away", "very far"),
)
RATING = Buckets(
    "unknown rating",
    (3.0, 3.8, 4.3, 4.7),
    ("poor rating", "mixed rating", "good rating", "great rating", "top rating"),
)
REVIEWS = Buckets(
    "unknown reviews",
    (1, 10, 50, 250, 1000),
    ("no reviews", "few reviews", "some reviews", "many reviews", "abundant reviews", "countless reviews"),
)


def descriptors(candidate: Candidate) -> tuple[str, str, str]:
    return (
        DISTANCE.describe(candidate.distance_m),
        RATING.describe(candidate.rating),
        REVIEWS.describe(candidate.review_count),
    )


def plain_text(candidate: Candidate) -> str:
    categories = ", ".join(candidate.categories)[:MAX_TEXT_CHARACTERS].replace("_", " ")
    return f"{candidate.name[:MAX_NAME_CHARACTERS]}: {categories}"


def candidate_text(candidate: Candidate) -> str:
    """The descriptors come first, so that truncation never reaches them."""
    return f"{' '.join(descriptors(candidate))}; {plain_text(candidate)}"
