"""Running a trained reranker's graphs: the cross-encoder through any `Model`, the small heads in this process."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from placewise.call import stage
from placewise.cores import usable_cores
from placewise.errors import PlacewiseError
from placewise.inference import Model, ModelInputs
from placewise.inference.batches import Batching
from placewise.inference.onnx import LocalModel, OnnxModel
from placewise.rerank.features import candidate_features
from placewise.rerank.folder import ENCODER, JOINT_PAIR, LATENT_PAIR, POINTWISE, TOKENIZER, Manifest
from placewise.rerank.request import Candidate
from placewise.rerank.tokens import ListTokenizer, Row, TokenizedList

IN_PROCESS = Batching(step=2, tokens=512)  # keeps one batch's activations in the processor's cache
LOGIT_DECIMALS = 4  # vectorized arithmetic can differ in the last bit from row to row, which would split twins
MOST_DEFAULT_THREADS = 4


class StageOne(NamedTuple):
    logits: NDArray[np.float32]
    latents: NDArray[np.float32]
    features: NDArray[np.float32]
    tokens: TokenizedList


class Network:
    """Safe across threads. `remote` replaces the folder's backbone with a copy that is served elsewhere."""

    def __init__(
        self,
        folder: Path,
        *,
        int8: bool = True,
        threads: int | None = None,
        remote: Callable[[Path], Model] | None = None,
    ) -> None:
        manifest = Manifest.read(folder)
        try:
            self._tokenizer = ListTokenizer(Tokenizer.from_file(str(folder / TOKENIZER)), manifest.layout)
            self._encoder = remote(folder) if remote else _local_backbone(folder, manifest, int8, threads)
            self._pointwise = OnnxModel(folder / POINTWISE)
            self._latent_pair = OnnxModel(folder / LATENT_PAIR)
            self._joint_pair = OnnxModel(folder / JOINT_PAIR)
        except Exception as error:  # tokenizers and ONNX Runtime share no narrower class
            raise PlacewiseError(f"the reranker in {folder} is damaged: {error}") from error

    def pointwise(self, query: str, candidates: Sequence[Candidate]) -> StageOne:
        with stage("tokenize"):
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
        def pad(positions: list[int], length: int) -> ModelInputs:
            return self._tokenizer.pad([rows[at] for at in positions], length)

        with stage("cross_encode"):
            return self._encoder.encode([len(row.ids) for row in rows], pad)


def _local_backbone(folder: Path, manifest: Manifest, int8: bool, threads: int | None) -> Model:
    from placewise.rerank.quantize import int8_graph  # a gateway that asks Triton has no use for `onnx`

    graph = OnnxModel(int8_graph(folder / ENCODER, manifest.activation_ranges) if int8 else folder / ENCODER)
    return LocalModel(graph, IN_PROCESS, threads or min(MOST_DEFAULT_THREADS, usable_cores()))
