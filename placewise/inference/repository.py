"""Writing the model repository that Triton serves. Files appear whole, so Triton may be watching it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2 as pb

from placewise.encoder.stored import read_card
from placewise.errors import PlacewiseError
from placewise.inference import MODEL_REPOSITORY, shipped_model
from placewise.inference.onnx import OnnxModel
from placewise.inference.served import Served, served_encoder, served_reranker
from placewise.release import folder as release
from placewise.rerank.folder import TOKENIZER, Manifest
from placewise.rerank.quantize import int8_graph

CONFIG, GRAPH, INT8_GRAPH = "config.pbtxt", "model.onnx", "model.int8.onnx"
_SHIPPED = ("encoder", "rerank")
_TYPES = {"uint8": pb.TYPE_UINT8, "int32": pb.TYPE_INT32, "int64": pb.TYPE_INT64, "float": pb.TYPE_FP32}
_WARMUP_LENGTH = 8
# Triton takes every folder in a repository for a model, even a hidden one. It skips files, and in a model's folder,
# folders that are not numbers. So drafts are files at the top, gathered in such a folder only for the last rename.
_DRAFT = ".partial"


def export(repository: Path, *, cpu: bool = False, instances: int | None = None) -> None:
    """Adds the shipped models and rewrites every configuration. Published versions stay."""
    repository.mkdir(parents=True, exist_ok=True)
    with _writing(repository):
        for name in _SHIPPED:
            _add(shipped_model(name), repository, cpu, instances)
        for path in repository.glob(f"*/{CONFIG}"):
            if _kind(path.parent.name) in _SHIPPED:
                _write_config(_configure(read_config(path.parent), cpu, instances), path.parent)


def publish(folder: Path, repository: Path) -> Served:
    """Adds a trained encoder or reranker, or a release's encoder, in the form that the repository was exported in."""
    if not (repository / "rerank" / CONFIG).is_file():
        raise PlacewiseError(f"{repository} is not a model repository: write it with `placewise triton export`")
    with _writing(repository):
        group = read_config(repository / "rerank").instance_group[0]
        return _add(folder, repository, group.kind == pb.ModelInstanceGroup.KIND_CPU, group.count)


def read_config(model: Path) -> Any:
    try:
        return text_format.Parse((model / CONFIG).read_bytes(), pb.ModelConfig())
    except text_format.ParseError as error:
        raise PlacewiseError(f"{model / CONFIG} is not a Triton configuration: {error}") from error


def describe(graph: OnnxModel) -> Any:
    """A configuration that holds only the graph's inputs and outputs, as Triton's ONNX Runtime backend sees them."""
    config = pb.ModelConfig()
    for declared, tensors in ((config.input, graph.inputs), (config.output, graph.outputs)):
        for tensor in tensors:
            dims = [size if isinstance(size, int) else -1 for size in tensor.shape[1:]]
            declared.add(name=tensor.name, data_type=_TYPES.get(tensor.type.removeprefix("tensor(")[:-1]), dims=dims)
    return config


@contextmanager
def _writing(repository: Path) -> Iterator[None]:
    if repository.resolve() == MODEL_REPOSITORY.resolve():
        raise PlacewiseError(f"{repository} holds the shipped models: export them to another folder")
    with FileLock(repository / ".lock"):
        try:
            yield
        finally:
            for leftover in repository.glob(f"{_DRAFT}.*"):
                leftover.unlink()


def _add(folder: Path, repository: Path, cpu: bool, instances: int | None) -> Served:
    with _reading(folder):
        served, source, manifest = _identify(folder)
    model, version = repository / served.name, str(served.version)
    if (model / version).is_dir():
        return served
    with _reading(folder):
        signature = describe(OnnxModel(source))
    if (model / CONFIG).is_file() and _signature(read_config(model)) != signature:
        raise PlacewiseError(f"{source} has other inputs or outputs than {model / CONFIG} declares")
    drafts = {GRAPH: shutil.copyfile(source, repository / f"{_DRAFT}.{GRAPH}")}
    if manifest:
        drafts[INT8_GRAPH] = repository / f"{_DRAFT}.{INT8_GRAPH}"
        drafts[INT8_GRAPH].write_bytes(int8_graph(source, manifest.activation_ranges))
    for path in drafts.values():
        release.sync(path)
    if not (model / CONFIG).is_file():
        signature.name = served.name
        _write_config(_configure(signature, cpu, instances), model)
    (model / _DRAFT).mkdir(exist_ok=True)
    for name, path in drafts.items():
        path.replace(model / _DRAFT / name)
    (model / _DRAFT).rename(model / version)
    return served


def _identify(folder: Path) -> tuple[Served, Path, Manifest | None]:
    """The model, its graph, and a reranker's manifest."""
    if (folder / TOKENIZER).exists():
        manifest = Manifest.read(folder)
        return served_reranker(folder), folder / GRAPH, manifest
    for path in (folder / GRAPH, folder / release.ENCODER):
        if path.is_file():
            return served_encoder(path, read_card(path)), path, None
    raise PlacewiseError(f"{folder} has no {GRAPH}: give a trained encoder's or reranker's folder, or a release's")


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (PlacewiseError, OSError):
        raise
    except Exception as error:  # ONNX Runtime has no narrower class
        raise PlacewiseError(f"the model in {folder} is damaged: {error}") from error


def _kind(name: str) -> str:
    return name.partition("_")[0]


def _signature(config: Any) -> Any:
    return pb.ModelConfig(input=config.input, output=config.output)


def _configure(model: Any, cpu: bool, instances: int | None) -> Any:
    """The shipped configuration of the model's kind, with this model's name, inputs and outputs."""
    config = read_config(MODEL_REPOSITORY / _kind(model.name))
    if _signature(config) != _signature(model):
        warmup = config.model_warmup[0].inputs
        del config.input[:], config.output[:]
        config.MergeFrom(_signature(model))
        warmup.clear()
        for tensor in model.input:
            dims = [_WARMUP_LENGTH if size < 0 else size for size in tensor.dims]
            warmup[tensor.name].CopyFrom(pb.ModelWarmup.Input(data_type=tensor.data_type, dims=dims, zero_data=True))
    config.name, group = model.name, config.instance_group[0]
    if cpu:
        group.kind = pb.ModelInstanceGroup.KIND_CPU
    if _kind(model.name) == "rerank":
        group.count = instances or group.count
        config.default_model_filename = INT8_GRAPH if cpu else ""
    return config


def _write_config(config: Any, model: Path) -> None:
    """Triton reloads a model whose configuration is touched, so an equal one is left alone."""
    if not (model / CONFIG).is_file() or read_config(model) != config:
        draft = model.parent / f"{_DRAFT}.{CONFIG}"
        draft.write_text(text_format.MessageToString(config, use_short_repeated_primitives=True))
        release.sync(draft)
        model.mkdir(exist_ok=True)
        draft.replace(model / CONFIG)
