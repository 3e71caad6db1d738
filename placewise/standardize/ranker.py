"""The learned ranker: a small network from a candidate's named features to two logits.

The first says that the candidate is what the phrase means; the second, that it is a further place that the phrase
names. Each competes in a softmax with "none of these", whose logit is 0, which makes the scores probabilities.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson
from numpy.typing import NDArray

from placewise.errors import ReleaseError
from placewise.standardize.bias import BIAS_FEATURES
from placewise.standardize.features import FEATURES

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Ranker:
    layers: Sequence[tuple[NDArray[np.float32], NDArray[np.float32]]]  # weights [inputs, outputs] and biases
    bias_weights: NDArray[np.float32]
    dense_scale: float  # in DENSE mode, a logit is dense_scale * cosine + dense_offset
    dense_offset: float

    def logits(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """[candidates, FEATURES] to [candidates, 2]"""
        x = features
        for at, (weights, biases) in enumerate(self.layers):
            x = (np.maximum(x, 0, out=x) if at else x).dot(weights)
            x += biases
        return x

    def save(self, path: Path) -> None:
        fields = {
            "format_version": FORMAT_VERSION,
            "features": FEATURES,
            "layers": [[np.ascontiguousarray(part) for part in layer] for layer in self.layers],
            "bias_weights": dict(zip(BIAS_FEATURES, self.bias_weights, strict=True)),
            "dense": [self.dense_scale, self.dense_offset],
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
        return cls([(first, layers[0][1]), *layers[1:]], bias_weights, *fields["dense"])
