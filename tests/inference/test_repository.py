"""The model repository as files. tests/platform/test_triton.py serves it."""

import os
import shutil

import onnx
import pytest
from onnx import TensorProto, helper
from tritonclient.grpc import model_config_pb2 as pb
from typer.testing import CliRunner

from placewise.encoder.stored import EncoderCard
from placewise.errors import PlacewiseError
from placewise.inference import MODEL_REPOSITORY, shipped_model
from placewise.inference.onnx import OnnxModel
from placewise.inference.repository import describe, export, publish, read_config
from placewise.inference.served import served_encoder, served_reranker
from placewise.release.folder import ENCODER, write_release
from placewise_app.commands.triton import app
from tests.inference.models import negated_encoder

GPU, CPU = pb.ModelInstanceGroup.KIND_GPU, pb.ModelInstanceGroup.KIND_CPU


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    export(folder := tmp_path_factory.mktemp("exported"))
    return folder


@pytest.fixture
def repository(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "repository", copy_function=os.link)


def triton(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout.split()


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("[!.]*/**/*")}


@pytest.mark.parametrize("name", ["encoder", "rerank"])
def test_a_shipped_configuration_matches_its_graph_and_its_client(name, exported):
    config, folder = read_config(MODEL_REPOSITORY / name), shipped_model(name)
    graph = describe(OnnxModel(folder / "model.onnx"))
    assert (config.input, config.output) == (graph.input, graph.output)
    assert (config.name, config.backend, config.instance_group[0].kind) == (name, "onnxruntime", GPU)
    assert config.version_policy.HasField("all") and config.dynamic_batching.default_queue_policy.max_queue_size
    for tensor in config.input:
        sample = config.model_warmup[0].inputs[tensor.name]
        assert sample.data_type == tensor.data_type
        assert all(size in (-1, given) for size, given in zip(tensor.dims, sample.dims, strict=True))
    served = served_reranker(folder) if name == "rerank" else served_encoder(folder / "model.onnx", EncoderCard())
    assert served.name == name and served.batching.rows <= config.max_batch_size
    assert read_config(exported / name) == config
    assert (exported / name / str(served.version) / "model.onnx").read_bytes() == (folder / "model.onnx").read_bytes()


def test_exporting_again_keeps_what_was_published_and_touches_nothing(repository, tmp_path):
    name, version = triton("publish", negated_encoder(tmp_path / "trained"), "--repository", repository)
    before = files(repository)
    (repository / ".partial.model.onnx").touch()  # as a crash would leave
    triton("export", repository)
    assert files(repository) == before and repository / name / version / "model.onnx" in before
    assert not list(repository.glob(".partial*"))

    triton("export", repository, "--cpu", "--instances", 3)
    config = read_config(repository / "rerank")
    assert (config.instance_group[0].kind, config.instance_group[0].count) == (CPU, 3)
    assert (
        list(repository.glob(f"rerank/*/{config.default_model_filename}")) and "int8" in config.default_model_filename
    )
    assert files(repository).keys() == before.keys()


def test_a_release_publishes_as_the_encoder_that_built_it(repository, tmp_path):
    release = write_release(tmp_path / "releases", {}, {ENCODER: shipped_model("encoder") / "model.onnx"})
    assert publish(release, repository) == publish(shipped_model("encoder"), repository)


def test_a_reranker_of_another_width_is_a_model_of_its_own(repository, tmp_path):
    folder = shutil.copytree(shipped_model("rerank"), tmp_path / "trained", ignore=shutil.ignore_patterns("model.onnx"))
    for name, source, kind in (("model", "token_ids", TensorProto.INT64), ("pointwise", "text", TensorProto.FLOAT)):
        save_cast(folder / f"{name}.onnx", source, kind, width=9)
    served = publish(folder, repository)
    assert (served.name, read_config(repository / served.name).output[0].dims) == ("rerank_9", [9])


def save_cast(path, source, kind, width):
    ends = [[helper.make_tensor_value_info(*end, ["rows", width])] for end in ((source, kind), ("out", 1))]
    graph = helper.make_graph([helper.make_node("Cast", [source], ["out"], to=TensorProto.FLOAT)], "cast", *ends)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "has no model.onnx"),
        (lambda path: path.write_bytes(b""), "is damaged"),
        (lambda path: path.write_text("version https://git-lfs"), "is damaged"),
        (lambda path: path.write_bytes((shipped_model("encoder") / "model.onnx").read_bytes()[:-9]), "is damaged"),
        (lambda path: save_cast(path, "pixels", TensorProto.DOUBLE, 64), "other inputs or outputs"),
    ],
)
def test_a_bad_model_is_refused_and_changes_nothing(repository, tmp_path, write, message):
    before = files(repository)
    write(tmp_path / "model.onnx")
    with pytest.raises(PlacewiseError, match=message):
        publish(tmp_path, repository)
    assert files(repository) == before


def test_the_wrong_folder_is_refused(tmp_path):
    with pytest.raises(PlacewiseError, match="placewise triton export"):
        publish(shipped_model("encoder"), tmp_path)
    for attempt in (lambda: export(MODEL_REPOSITORY), lambda: publish(negated_encoder(tmp_path), MODEL_REPOSITORY)):
        with pytest.raises(PlacewiseError, match="holds the shipped models"):
            attempt()
