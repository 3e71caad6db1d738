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
