"""The statistics of a human study (the paper's 6.5). A figure is None where the ratings leave it undefined."""

from collections.abc import Sequence
from statistics import fmean, median_low, variance
from typing import Any

import numpy as np
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from placewise_trainer.evaluation.bootstrap import paired_bootstrap
from placewise_trainer.evaluation.judge import RELEVANT, TOP_GRADE

Rated = Sequence[Sequence[int]]  # each item's ratings


def consensus(ratings: Sequence[int]) -> int:
    """The median; of an even number, the lower middle one. So it is relevant just when a majority says so."""
    return median_low(ratings)


def weighted_kappa(first: Sequence[int], second: Sequence[int]) -> float | None:
    """Cohen's, with quadratic weights over the whole scale."""
    if len({*first, *second}) < 2:
        return None
    return float(cohen_kappa_score(first, second, labels=range(TOP_GRADE + 1), weights="quadratic"))


def spearman(first: Sequence[int], second: Sequence[int]) -> float | None:
    return float(stats.spearmanr(first, second).statistic) if min(len(set(first)), len(set(second))) > 1 else None


def krippendorff_alpha(items: Rated) -> float | None:
    """How far the raters agree with each other. The ordinal distance is the squared difference of mid-ranks."""
    shared = [ratings for ratings in items if len(ratings) > 1]
    pooled = [rating for ratings in shared for rating in ratings]
    if len(set(pooled)) < 2:
        return None
    rank: dict[int, float] = dict(zip(pooled, stats.rankdata(pooled).tolist(), strict=True))
    within = sum(len(ratings) * variance(rank[each] for each in ratings) for ratings in shared) / len(pooled)
    return 1 - within / variance(rank[each] for each in pooled)


def judge_agreement(judged: Sequence[int], items: Rated) -> dict[str, float | None]:
    human = [consensus(ratings) for ratings in items]
    gaps = np.abs(np.subtract(judged, human))
    relevant = [[int(grade >= RELEVANT) for grade in grades] for grades in (judged, human)]
    return {
        "items": len(human),
        "weighted_kappa": weighted_kappa(judged, human),
        "spearman": spearman(judged, human),
        "exact": float(np.mean(gaps == 0)),
        "within_one": float(np.mean(gaps <= 1)),
        "relevance_agreement": float(np.mean(np.equal(relevant[0], relevant[1]))),
        "relevance_kappa": weighted_kappa(*relevant),  # with two classes the weights do nothing
    }


def sign_test(wins: int, losses: int) -> float:
    """Exact and two-sided. On the discordant pairs of a yes-or-no outcome it is McNemar's exact test."""
    return float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def paired_t_test(first: Sequence[float], second: Sequence[float]) -> float | None:
    varies = np.ptp(np.subtract(first, second)) > 1e-9
    return float(stats.ttest_rel(first, second).pvalue) if varies else None


def paired_tests(first: Rated, second: Rated) -> dict[str, Any]:
    """From the ratings of two systems' first places for the same phrases. Leads are the first system's."""
    grades = [[fmean(ratings) for ratings in own] for own in (first, second)]
    relevant = [[consensus(ratings) >= RELEVANT for ratings in own] for own in (first, second)]
    wins, losses = _wins_and_losses(grades[0], grades[1])
    return {
        "phrases": len(first),
        "grade_at_1": {
            "means": [fmean(own) for own in grades],
            "lead": paired_bootstrap(grades[0], grades[1])._asdict(),
            "p": paired_t_test(grades[0], grades[1]),
        },
        "precision_at_1": {
            "means": [fmean(own) for own in relevant],
            "lead": paired_bootstrap(relevant[0], relevant[1])._asdict(),
            "p": sign_test(*_wins_and_losses(relevant[0], relevant[1])),
        },
        "sign_test": {"wins": wins, "ties": len(first) - wins - losses, "losses": losses, "p": sign_test(wins, losses)},
    }


def _wins_and_losses(first: Sequence[float], second: Sequence[float]) -> tuple[int, int]:
    return int(np.greater(first, second).sum()), int(np.less(first, second).sum())
