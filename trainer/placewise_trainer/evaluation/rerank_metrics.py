"""The paper's ranking metrics (5.1), each for one list."""

import math
from collections.abc import Sequence

from placewise_trainer.reranker.judged import JudgedList

RELEVANT_GRADE = 2
RDQ_WEIGHTS = (1, 0.9, 0.8, 0.8, 0.7, 0.6, 0.5, 0.5, 0.4, 0.4)


def ndcg(grades: Sequence[float], k: int) -> float:
    """`grades` are the whole list's, in ranked order. The gain is 2^grade - 1."""
    ideal = dcg(sorted(grades, reverse=True)[:k])
    return dcg(grades[:k]) / ideal if ideal else 0.0


def rdq(reference_ranks: Sequence[int | None], k: int) -> float:
    """Each output position earns min(1, position / reference rank), and nothing from outside the reference."""
    possible = sum(RDQ_WEIGHTS[: min(k, sum(rank is not None for rank in reference_ranks))])
    earned = sum(RDQ_WEIGHTS[at] * min(1, (at + 1) / rank) for at, rank in enumerate(reference_ranks[:k]) if rank)
    return earned / possible if possible else 0.0


def precision(grades: Sequence[float], k: int) -> float:
    return sum(grade >= RELEVANT_GRADE for grade in grades[:k]) / k


def reciprocal_rank(grades: Sequence[float]) -> float:
    return next((1 / rank for rank, grade in enumerate(grades, start=1) if grade >= RELEVANT_GRADE), 0.0)


def measure(judged: JudgedList, order: Sequence[str]) -> dict[str, float]:
    grade_of = {candidate.id: grade for candidate, grade in zip(judged.candidates, judged.grades, strict=True)}
    # Without a reference order the grades give one, in which equals share a rank.
    rank_of = {name: rank for rank, name in enumerate(judged.reference, start=1)} or {
        name: 1 + sum(other > grade for other in judged.grades) for name, grade in grade_of.items() if grade
    }
    grades, ranks = [grade_of[name] for name in order], [rank_of.get(name) for name in order]
    return {
        **{f"NDCG@{k}": ndcg(grades, k) for k in (1, 5, 10)},
        **{f"RDQ@{k}": rdq(ranks, k) for k in (1, 5)},
        **{f"P@{k}": precision(grades, k) for k in (1, 5)},
        "MRR": reciprocal_rank(grades),
    }


def dcg(grades: Sequence[float]) -> float:
    return sum((2.0**grade - 1) / math.log2(rank + 1) for rank, grade in enumerate(grades, start=1))
