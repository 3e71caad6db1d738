"""Running a trained reranker's graphs: the cross-encoder through any `Model`, the small heads in this process."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from placewise.errors import PlacewiseError
from placewise.inference import Model
from placewise.inference.onnx import OnnxModel
from placewise.rerank.features import candidate_features
from placewise.rerank.folder import ENCODER, JOINT_PAIR, LATENT_PAIR, POINTWISE, TOKENIZER, Manifest
from placewise.rerank.quantize import int8_graph
from placewise.rerank.request import Candidate
from placewise.rerank.tokens import ListTokenizer, Row, TokenizedList

# A row is padded to a multiple of this, so its shape, and with it its score, never depends on the other rows.
LENGTH_STEP = 2
BATCH_TOKENS = 512  # keeps one batch's activations in the processor's cache
LOGIT_DECIMALS = 4  # vectorized arithmetic can differ in the last bit from row to row, which would split twins
MOST_DEFAULT_THREADS = 4


class StageOne(NamedTuple):
    logits: NDArray[np.float32]
    latents: NDArray[np.float32]
    features: NDArray[np.float32]
    tokens: TokenizedList


class Network:
    """Safe across threads. `encoder` replaces the folder's backbone with a copy that is served elsewhere."""

    def __init__(
        self, folder: Path, *, int8: bool = True, threads: int | None = None, encoder: Model | None = None
    ) -> None:
        manifest = Manifest.read(folder)
        try:
            self._tokenizer = ListTokenizer(Tokenizer.from_file(str(folder / TOKENIZER)), manifest.layout)
            self._encoder = encoder or OnnxModel(
                int8_graph(folder / ENCODER, manifest.activation_ranges) if int8 else folder / ENCODER
            )
            self._pointwise = OnnxModel(folder / POINTWISE)
            self._latent_pair = OnnxModel(folder / LATENT_PAIR)
            self._joint_pair = OnnxModel(folder / JOINT_PAIR)
        except Exception as error:  # tokenizers and ONNX Runtime share no narrower class
            raise PlacewiseError(f"the reranker in {folder} is damaged: {error}") from error
        self._threads = threads or min(MOST_DEFAULT_THREADS, os.cpu_count() or 1)

    def pointwise(self, query: str, candidates: Sequence[Candidate]) -> StageOne:
        tokens, features = self._tokenizer.tokenize(query, candidates), candidate_features(query, candidates)
        representation = self._encode([tokens.row(at) for at in range(len(candidates))])
        logits, latents = self._pointwise.run({"representation": representation, "features": features})
        return StageOne(logits.round(LOGIT_DECIMALS), latents, features, tokens)

    def pairwise(self, stage_one: StageOne, pairs: NDArray[np.intp], joint: bool) -> NDArray[np.float32]:
        """For each pair of positions, the logit that its first candidate ranks above its second."""
        if joint:
            head, representation = self._joint_pair, self._encode([stage_one.tokens.row(*pair) for pair in pairs])
        else:
            head, representation = self._latent_pair, stage_one.latents[pairs]
        margin = stage_one.logits[pairs[:, 0]] - stage_one.logits[pairs[:, 1]]
        inputs = {"representation": representation, "features": stage_one.features[pairs], "margin": margin}
        # No margin means twins, between which the joint head would see only its own bias towards one side.
        return np.where(margin == 0, 0, head.run(inputs)[0])

    def _encode(self, rows: Sequence[Row]) -> NDArray[np.float32]:
        def run(batch: tuple[int, list[int]]) -> NDArray[np.float32]:
            length, positions = batch
            return self._encoder.run(self._tokenizer.pad([rows[at] for at in positions], length))[0]

        batches = _by_length(rows)
        # Each call has its own threads, so that a short list never queues behind a long one.
        with ThreadPoolExecutor(self._threads) as threads:
            encoded = np.concatenate(list(threads.map(run, batches)))
        return encoded[np.argsort([at for _, positions in batches for at in positions])]


def _by_length(rows: Sequence[Row]) -> list[tuple[int, list[int]]]:
    """Batches of positions with their padded length, the largest first so that the threads finish together."""
    groups: dict[int, list[int]] = {}
    for at, row in enumerate(rows):
        groups.setdefault(-(-len(row.ids) // LENGTH_STEP) * LENGTH_STEP, []).append(at)
    batches = []
    for length, positions in groups.items():
        size = max(1, BATCH_TOKENS // length)
        batches += [(length, positions[start : start + size]) for start in range(0, len(positions), size)]
    return sorted(batches, key=lambda batch: -batch[0] * len(batch[1]))
