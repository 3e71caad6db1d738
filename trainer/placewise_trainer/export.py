"""Writing a torch module as an ONNX file with fp16 weights, and proving that it computes the same."""

import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from placewise.errors import PlacewiseError
from placewise.inference.onnx import OnnxModel

SMALLEST_HALVED = 256  # smaller tensors save nothing, and hold constants such as mask values that fp16 cannot


def export_onnx(
    module: torch.nn.Module,
    example: Mapping[str, torch.Tensor],
    outputs: Sequence[str],
    dynamic_axes: Mapping[str, Mapping[int, str]],
    path: Path,
    metadata: Mapping[str, str] | None = None,
) -> None:
    """`example` holds the module's arguments in order."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Past 2 GB the exporter writes each weight to a file of its own. Halved, they fit in one again.
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch, warnings.catch_warnings():
        draft = str(Path(scratch) / path.name)
        warnings.simplefilter("ignore")  # the tracer's cautions are what check_parity tests
        torch.onnx.export(
            module.eval(),
            tuple(example.values()),
            draft,
            input_names=list(example),
            output_names=list(outputs),
            dynamic_axes=dynamic_axes,
            opset_version=17,
            dynamo=False,
        )
        model = _with_half_weights(onnx.load(draft))
    helper.set_model_props(model, dict(metadata or {}))
    onnx.save(model, path)


def check_parity(module: torch.nn.Module, inputs: Mapping[str, torch.Tensor], path: Path, tolerance: float) -> float:
    """The largest difference between the module and the file. Use inputs of another shape than the traced ones."""
    with torch.no_grad():
        expected = module.eval()(*inputs.values())
    actual = OnnxModel(path).run({name: tensor.numpy() for name, tensor in inputs.items()})
    pairs = zip(expected if isinstance(expected, tuple) else (expected,), actual, strict=True)
    difference = float(np.max([np.abs(want.numpy() - got).max() for want, got in pairs]))
    if not difference <= tolerance:
        raise PlacewiseError(f"{path} differs from the trained model by {difference:.3g} (allowed: {tolerance})")
    return difference


def _with_half_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """Store weights in fp16 behind casts, which the runtime folds at load: the arithmetic stays fp32."""
    for tensor in model.graph.initializer:
        if tensor.data_type == TensorProto.FLOAT and np.prod(tensor.dims) >= SMALLEST_HALVED:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), f"{name}.fp16"))
            model.graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT))
    return model
