"""The learned ranker: a small network from a candidate's named features to two logits.

The first says that the candidate is what the phrase means; the second, that it is a further place that the phrase
names. Each competes in a softmax with "none of these", whose logit is 0, which makes the scores probabilities.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import exp
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from placewise.errors import ReleaseError
from placewise.places import PlaceType
from placewise.release.place_table import PlaceTable
from placewise.standardize.bias import BIAS_FEATURES
from placewise.standardize.candidates import NO_CANDIDATES, Candidates
from placewise.standardize.features import FEATURES
from placewise.vectors import Hit

FORMAT_VERSION = 1
_ZERO = np.zeros(())  # faster than a Python number


class Scored(NamedTuple):
    candidates: Candidates
    probabilities: list[float]
    none: float  # the probability that the phrase means none of them
    further_logits: list[float]


def softmax_with_none(logits: Sequence[float]) -> tuple[list[float], float]:
    """The candidates' probabilities, and that of "none of these"."""
    peak = max([0.0, *logits])
    odds = [exp(logit - peak) for logit in logits]
    total = sum(odds) + exp(-peak)
    return [each / total for each in odds], exp(-peak) / total


def dense_features(hits: Sequence[Hit], places: PlaceTable) -> NDArray[np.float32]:
    """All that DENSE mode knows of a place: its cosine, its prominence and whether it is a city."""
    rows = [(hit.score, places.prominences[hit.place], places.types[hit.place] == PlaceType.CITY) for hit in hits]
    return np.array(rows, np.float32).reshape(-1, 3)


@dataclass(frozen=True)
class Ranker:
    layers: Sequence[tuple[NDArray[np.float32], NDArray[np.float32]]]  # weights [inputs, outputs] and biases
    bias_weights: NDArray[np.float32]
    dense_weights: Sequence[float] = ()  # of `dense_features`, then an offset

    def score(self, lists: Sequence[Candidates]) -> list[Scored]:
        """Many phrases' candidates, in one product.

        Its rounding depends on a row's position, so it is done in double precision and rounded to single: then equal
        candidates tie, and keep their order whatever shares the batch.
        """
        x = np.concatenate([each.features for each in lists or [NO_CANDIDATES]], dtype=np.float64)
        for at, (weights, biases) in enumerate(self._double_layers):
            x = (np.maximum(x, _ZERO, out=x) if at else x).dot(weights)
            x += biases
        first, further = x.astype(np.float32).T.tolist()
        scored, end = [], 0
        for candidates in lists:
            start, end = end, end + len(candidates.places)
            scored.append(Scored(candidates, *softmax_with_none(first[start:end]), further[start:end]))
        return scored

    @cached_property
    def _double_layers(self) -> list[list[NDArray[np.float64]]]:
        return [[part.astype(np.float64) for part in layer] for layer in self.layers]

    def score_dense(self, hits: Sequence[Hit], places: PlaceTable) -> tuple[list[float], float]:
        *weights, offset = self.dense_weights
        return softmax_with_none((dense_features(hits, places) @ weights + offset).tolist())

    def save(self, path: Path) -> None:
        fields = {
            "format_version": FORMAT_VERSION,
            "features": FEATURES,
            "layers": [[np.ascontiguousarray(part) for part in layer] for layer in self.layers],
            "bias_weights": dict(zip(BIAS_FEATURES, self.bias_weights, strict=True)),
            "dense_weights": self.dense_weights,
        }
        path.write_bytes(orjson.dumps(fields, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE))

    @classmethod
    def load(cls, path: Path) -> "Ranker":
        """Features are matched by name, so a ranker keeps working when later versions add more."""
        fields = orjson.loads(path.read_bytes())
        if fields["format_version"] > FORMAT_VERSION or not set(fields["features"]) <= set(FEATURES):
            raise ReleaseError(f"The ranker at {path} was written by a newer Placewise. Upgrade Placewise to open it.")
        layers = [(np.array(weights, np.float32), np.array(biases, np.float32)) for weights, biases in fields["layers"]]
        first = np.zeros((len(FEATURES), len(layers[0][1])), np.float32)
        first[[FEATURES.index(name) for name in fields["features"]]] = layers[0][0]
        bias_weights = np.array([fields["bias_weights"].get(name, 0) for name in BIAS_FEATURES], np.float32)
        return cls([(first, layers[0][1]), *layers[1:]], bias_weights, fields["dense_weights"])
