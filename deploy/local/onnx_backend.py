"""Stands in for Triton's native `onnxruntime` backend, which the wheel lacks. It runs inside Triton's own Python."""

import json
import os
from pathlib import Path

import numpy as np
import triton_python_backend_utils as triton

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at import

import onnxruntime


class TritonPythonModel:
    def initialize(self, args):
        config = json.loads(args["model_config"])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = int(config["parameters"]["intra_op_thread_count"]["string_value"])
        graph = Path(args["model_repository"], args["model_version"], config["default_model_filename"] or "model.onnx")
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._inputs, self._outputs = ([tensor["name"] for tensor in config[side]] for side in ("input", "output"))

    def execute(self, requests):
        """Triton's dynamic batcher chose these requests; joining and splitting them is left to the backend."""
        parts = {
            name: [triton.get_input_tensor_by_name(request, name).as_numpy() for request in requests]
            for name in self._inputs
        }
        outputs = self._session.run(self._outputs, {name: np.concatenate(arrays) for name, arrays in parts.items()})
        responses, start = [], 0
        for part in parts[self._inputs[0]]:
            rows = slice(start, start := start + len(part))
            tensors = [triton.Tensor(name, output[rows]) for name, output in zip(self._outputs, outputs, strict=True)]
            responses.append(triton.InferenceResponse(tensors))
        return responses
