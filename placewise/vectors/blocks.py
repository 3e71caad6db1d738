"""Scanning for many queries at once: one integer product finds the few blocks of codes worth each query's own scan."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from placewise.encoder import DIMENSIONS
from placewise.inference.onnx import OnnxModel

BLOCK = 32  # codes
FEWEST_QUERIES = 4  # the product costs about three scans, however few the queries
_QUERIES, _BLOCKS = 32, 256  # in one product, whose result should stay in the processor's cache
_LARGEST_WEIGHT = 63  # without VNNI, x86 adds two products of bytes in 16 bits, which larger weights would overflow
_GRAPH = f"""
<ir_version: 9, opset_import: ["": 17]>
best (uint8[blocks, {BLOCK}, {DIMENSIONS}] codes, int8[{DIMENSIONS}, queries] weights)
    => (int32[blocks, queries] best)
{{
    scores = MatMulInteger(codes, weights)
    best = ReduceMax<axes = [1], keepdims = 0>(scores)
}}
"""


class Run(NamedTuple):
    codes: NDArray[np.uint8]
    ids: NDArray[np.int64]


def likeliest_blocks(runs: Sequence[Run], weights: NDArray[np.float32], depth: int) -> Iterator[Sequence[Run]]:
    """For each row of weights, runs that still hold the `depth` codes whose products with it are largest."""
    kept = depth * 3 // 2  # each of those codes may be in a block of its own, and rounding reorders the last of them
    for start in range(0, len(weights), _QUERIES):
        some = weights[start : start + _QUERIES]
        if len(some) < FEWEST_QUERIES or not runs:
            yield from [runs] * len(some)
            continue
        largest = np.abs(some).max(axis=1).clip(min=1e-9)
        rounded = np.rint(some.T * (_LARGEST_WEIGHT / largest)).astype(np.int8, order="C")
        for own in zip(*(_narrowed(run, rounded, kept) for run in runs), strict=True):
            yield [run for parts in own for run in parts]


def _narrowed(run: Run, weights: NDArray[np.int8], kept: int) -> Iterator[Sequence[Run]]:
    count = len(run.ids) // BLOCK
    if count < 4 * kept:
        yield from [[run]] * weights.shape[1]
        return
    whole = count * BLOCK
    codes, ids = run.codes[:whole].reshape(count, BLOCK, DIMENSIONS), run.ids[:whole].reshape(count, BLOCK)
    best = np.empty((weights.shape[1], count), np.int32)
    for at in range(0, count, _BLOCKS):
        best[:, at : at + _BLOCKS] = _product().run({"codes": codes[at : at + _BLOCKS], "weights": weights})[0].T
    for scores in best:
        blocks = np.flatnonzero(scores >= np.partition(scores, -kept)[-kept])
        yield Run(codes.take(blocks, axis=0), ids.take(blocks, axis=0).ravel()), Run(run.codes[whole:], run.ids[whole:])


@cache
def _product() -> OnnxModel:
    """numpy has no fast product of bytes, and FAISS decodes every code again for each query."""
    from onnx.parser import parse_model  # slow to import, and most single calls never come here

    return OnnxModel(parse_model(_GRAPH).SerializeToString())
