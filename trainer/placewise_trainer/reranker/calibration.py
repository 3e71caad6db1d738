"""Measuring the activation ranges from which the int8 graph takes its fixed scales."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
from torch import Tensor

from placewise.inference.onnx import OnnxModel
from placewise.rerank.quantize import weighted_products

ROWS_AT_ONCE = 32


def activation_ranges(encoder: Path, groups: Sequence[Mapping[str, Tensor]]) -> dict[str, tuple[float, float]]:
    """Each range holds zero, so that zero is quantized exactly."""
    model = onnx.load(encoder)
    names = list(dict.fromkeys(node.input[0] for node in weighted_products(model.graph)))
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    probe = OnnxModel(model.SerializeToString())
    extremes = []
    for group in groups:
        for start in range(0, len(group["token_ids"]), ROWS_AT_ONCE):
            _, *tensors = probe.run({key: rows[start : start + ROWS_AT_ONCE].numpy() for key, rows in group.items()})
            extremes.append([(tensor.min(initial=0), tensor.max(initial=1e-6)) for tensor in tensors])
    lows, highs = np.array(extremes).reshape(len(extremes), len(names), 2).T
    return {name: (float(low.min()), float(high.max())) for name, low, high in zip(names, lows, highs, strict=True)}
