"""Inference in this process, with ONNX Runtime. Import it from here: this module turns its telemetry off."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from placewise.call import while_awaited
from placewise.inference import ModelInputs, Pad
from placewise.inference.batches import Batching, gather

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at import

import onnxruntime


class OnnxModel:
    def __init__(self, graph: Path | bytes, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Threads that spin between calls take the cores that other requests need.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        # The session keeps a copy of the graph only to fall back to another provider, and there is none.
        self._session.disable_fallback()
        self._session._model_bytes = None

    @property
    def inputs(self) -> Sequence[onnxruntime.NodeArg]:
        return list(self._session.get_inputs())

    @property
    def outputs(self) -> Sequence[onnxruntime.NodeArg]:
        return list(self._session.get_outputs())

    def run(self, inputs: ModelInputs) -> Sequence[NDArray[Any]]:
        """The graph's outputs, in its order. Safe across threads."""
        outputs: list[NDArray[Any]] = self._session.run(None, inputs)
        return outputs


class LocalModel:
    """A `Model` in this process. Each call has its own threads, so that a short one never queues behind a long one."""

    def __init__(self, graph: OnnxModel, batching: Batching, threads: int = 1) -> None:
        self._graph, self._batching, self._threads = graph, batching, threads

    def encode(self, lengths: Sequence[int], pad: Pad) -> NDArray[np.float32]:
        batches = self._batching.cut(lengths)
        waiting, outputs = enumerate(batches), {}

        def work() -> None:
            for at, batch in while_awaited(waiting):
                outputs[at] = self._graph.run(pad(*batch))[0]

        if helpers := min(self._threads, len(batches)) - 1:
            with ThreadPoolExecutor(helpers) as pool:
                helping = [pool.submit(copy_context().run, work) for _ in range(helpers)]
                work()
                for helper in helping:
                    helper.result()
        else:
            work()
        return gather(batches, [outputs[at] for at in sorted(outputs)])
