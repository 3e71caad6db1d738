"""Confidence intervals by resampling the cases."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 10_000
_RESAMPLES_AT_ONCE = 100  # bounds memory when there are many cases


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def bootstrap_mean(values: ArrayLike, confidence: float = 0.95, seed: int = 0) -> Interval:
    """The mean with its percentile interval."""
    cases, random = np.asarray(values, dtype=np.float64), np.random.default_rng(seed)
    shape = (_RESAMPLES_AT_ONCE, len(cases))
    means = [random.choice(cases, shape).mean(axis=1) for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE)]
    low, high = np.quantile(means, [(1 - confidence) / 2, (1 + confidence) / 2])
    return Interval(float(cases.mean()), float(low), float(high))


def paired_bootstrap(system: ArrayLike, baseline: ArrayLike, confidence: float = 0.95, seed: int = 0) -> Interval:
    """By how much the system leads on the same cases. Pairing cancels how hard each case is."""
    return bootstrap_mean(np.subtract(system, baseline, dtype=np.float64), confidence, seed)


def clustered_bootstrap(
    values: ArrayLike, clusters: ArrayLike, confidence: float = 0.95, seed: int = 0
) -> list[Interval]:
    """The mean of each column of [cases, columns]. Cases of one cluster are not independent, so they are drawn as one.

    For a paired interval, pass differences.
    """
    cases, random = np.asarray(values, dtype=np.float64), np.random.default_rng(seed)
    distinct, numbers = np.unique(clusters, return_inverse=True)
    count = len(distinct)
    totals = np.zeros((count, cases.shape[1] + 1))  # the last column counts cases
    np.add.at(totals, numbers, np.column_stack([cases, np.ones(len(cases))]))
    sums = []
    for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
        drawn = random.integers(count, size=(_RESAMPLES_AT_ONCE, count))
        sums.append(np.array([np.bincount(row, minlength=count) for row in drawn]) @ totals)
    resampled = np.vstack(sums)
    lows, highs = np.quantile(
        resampled[:, :-1] / resampled[:, -1:], [(1 - confidence) / 2, (1 + confidence) / 2], axis=0
    )
    return [Interval(*row) for row in np.column_stack([cases.mean(axis=0), lows, highs]).tolist()]
