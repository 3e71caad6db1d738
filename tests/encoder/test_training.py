import os
import socket
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
import torch
from rich.progress import Progress
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer

from placewise.client import Client
from placewise.encoder.stored import open_encoder
from placewise.errors import PlacewiseError
from placewise.release.alias_table import AliasTable
from placewise.release.overlay import Overlay
from placewise.settings import Settings
from placewise.standardize.standardizer import Standardizer
from placewise_gateway.server import Gateway
from placewise_indexer.edits import Edit, edited_places
from placewise_trainer.encoder import train
from placewise_trainer.encoder.corpus import Corpus, compile_corpus
from placewise_trainer.encoder.recipe import EncoderRecipe
from placewise_trainer.holdout import Holdout
from placewise_trainer.recipe import load_recipe

RECIPES = Path(__file__).parents[2] / "trainer/recipes"
SMALL = EncoderRecipe(steps=4, batch_size=16, width=16, checkpoint_steps=2, bfloat16=False)


def run(corpus, recipe, out):
    return train.train_encoder(corpus, recipe, out, Progress(disable=True), workers=0)


def weights(out):
    return load_file(out / "checkpoint.safetensors")


@pytest.fixture
def paper(qwen3):
    """The paper's recipe, cut short, on the tiny Qwen3."""
    recipe = load_recipe(EncoderRecipe, RECIPES / "encoder-qwen3.toml")
    return replace(recipe, backbone=qwen3, epochs=0.02, batch_size=8, checkpoint_steps=2)


@pytest.fixture
def ranker_recipe(recipe_file):
    return recipe_file("ranker", phrases=400, epochs=40, hidden=[16])


@pytest.mark.parametrize("path", sorted(RECIPES.glob("encoder*.toml")), ids=lambda path: path.stem)
def test_a_shipped_recipe_loads(path):
    assert load_recipe(EncoderRecipe, path) != EncoderRecipe()


def test_the_command_trains_an_encoder_and_ranker_that_are_served(
    command, recipe_file, ranker_recipe, home_with, places, tmp_path
):
    recipe = recipe_file(steps=100, batch_size=64, width=32, bfloat16=False)
    figures = command("train", "encoder", tmp_path / "run", "--recipe", recipe, "--ranker-recipe", ranker_recipe)
    assert figures["recall_at_1"]["aliases"] > 0.8
    assert figures["ranker"]["top_1"] > 0.6
    standardizer = Standardizer.open(home_with(tmp_path / "run").current())
    assert standardizer.standardize(places.get("town-7").name + "x").matches[0].place.id == "town-7"


def test_the_papers_recipe_is_served_by_the_gateway(
    command, recipe_file, ranker_recipe, paper, home_with, places, tmp_path
):
    recipe = recipe_file(**asdict(paper))
    figures = command("train", "encoder", tmp_path / "run", "--recipe", recipe, "--ranker-recipe", ranker_recipe)
    assert figures["steps"] == 4  # 0.02 of some 1,400 forms, 8 at a time
    home = home_with(tmp_path / "run")
    standardizer = Standardizer.open(home.current())
    snapshot, row = standardizer.snapshot, places.row_of("mv")
    vectors = snapshot.places.arrays["vector.float"]
    assert vectors.shape == (len(places), 64)
    gateway = Gateway(Settings(home=home.path, host="127.0.0.1", port=0))
    try:
        with Client(gateway.address) as client:
            assert client.standardize("Mountain View, CA xyzzy").matches[0].place.id == "mv"
    finally:
        gateway.stop()

    # Equation 8: an edit changes the place's document, and so its one vector.
    edited = snapshot.with_overlay(Overlay(0, 1, edited_places(snapshot, {row: [Edit("mv", "Googleville")]})))
    [vector] = edited.edited[row].vectors.vectors
    assert np.abs(vector - vectors[row]).max() > 0.005
    [[hit]] = edited.vectors.search(vector[None], [standardizer._finder.everywhere], 1)
    assert (hit.place, hit.score) == (row, pytest.approx(1, abs=1e-3))


@pytest.mark.parametrize("pooling", ["last", "mean"])
def test_an_exported_transformer_computes_what_hugging_face_does(corpus, paper, places, pooling, tmp_path):
    run(corpus, replace(paper, epochs=None, steps=0, pooling=pooling, max_length=110, bfloat16=False), tmp_path)
    phrases = ["sf", "München, Bayern", "far too long " * 20]
    model, tokenizer = AutoModel.from_pretrained(paper.backbone), AutoTokenizer.from_pretrained(paper.backbone)
    for phrase, vector in zip(
        phrases, open_encoder(tmp_path / "model.onnx", places).embed_phrases(phrases), strict=True
    ):
        tokens = tokenizer(paper.query_prompt + phrase, truncation=True, max_length=110, return_tensors="pt")
        states = model(tokens.input_ids).last_hidden_state[0].detach()[:, :64]
        expected = states[-1] if pooling == "last" else states.mean(0)
        assert vector == pytest.approx((expected / expected.norm()).numpy(), abs=2e-3)


def test_a_compact_vector_does_not_depend_on_padding(corpus, places, tables, tmp_path):
    assert run(corpus, replace(SMALL, document_aliases="validated"), tmp_path)["parity"] < train.PARITY
    encoder = open_encoder(tmp_path / "model.onnx", places)
    alone, padded = encoder.embed_phrases(["rome"]), encoder.embed_phrases(["rome", "x" * 200])
    assert padded[0] == pytest.approx(alone[0], abs=1e-5)
    assert encoder.vector_keys(AliasTable(tables).of_place(places.row_of("mv")))[:2] == ["mountainview", "mvca"]
    assert len(encoder.vector_keys(AliasTable(tables).of_place(places.row_of("town-1")))) == 1


def test_an_export_that_fails_the_parity_check_is_not_published(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(train, "PARITY", 1e-9)
    with pytest.raises(PlacewiseError, match="differs from the trained model"):
        run(corpus, SMALL, tmp_path)
    assert not (tmp_path / "model.onnx").exists()


@pytest.mark.parametrize("family", ["compact", "transformer"])
def test_an_interrupted_run_resumes_to_the_same_weights(corpus, paper, family, tmp_path, monkeypatch):
    recipe, backward = SMALL if family == "compact" else replace(paper, bfloat16=False), train.backward
    run(corpus, recipe, tmp_path / "whole")

    def interrupted(network, batch, recipe, step):
        if step == 3:
            raise KeyboardInterrupt
        return backward(network, batch, recipe, step)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(train, "backward", interrupted)
        run(corpus, recipe, tmp_path / "cut")
    assert run(corpus, recipe, tmp_path / "cut")["resumed_from"] == 2
    torch.testing.assert_close(weights(tmp_path / "cut"), weights(tmp_path / "whole"), rtol=0, atol=0)


def test_two_processes_under_torchrun_take_the_steps_of_one(corpus, recipe_file, tiny_home, tmp_path):
    recipe = recipe_file(steps=2, batch_size=16, width=16, bfloat16=False)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = ["torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    arguments = ["train", "encoder", tmp_path / "two", "--no-ranker", "--recipe", recipe, "--home", tiny_home]
    command = [sys.executable, "-m", *launcher, "-m", "placewise_app", *arguments]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1], "CUDA_VISIBLE_DEVICES": ""}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300, check=False)
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 1), result.stderr
    run(corpus, load_recipe(EncoderRecipe, recipe), tmp_path / "one")
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), rtol=1e-2, atol=2e-4)


def test_a_folder_of_other_work_is_refused_and_kept(corpus, tables, tmp_path):
    run(corpus, SMALL, tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for other in (corpus, replace(SMALL, seed=1)), (Corpus(compile_corpus(Holdout(tables, ["US"]))), SMALL):
        with pytest.raises(PlacewiseError, match="another recipe or gazetteer"):
            run(*other, tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dominance": 1}, "dominance"),
        ({"typo_shar": 0.1}, "typo_shar"),
        ({"matryoshka": [32]}, "must list 64"),
        ({"matryoshka": [64, 128]}, "nothing over"),
        ({"learning_rate": 1e30, "steps": 3, "batch_size": 8, "width": 8}, "diverged"),
    ],
)
def test_a_bad_recipe_says_what_is_wrong(command, recipe_file, settings, message, tmp_path):
    with pytest.raises(PlacewiseError, match=message):
        command("train", "encoder", tmp_path / "run", "--recipe", recipe_file(**settings))
    assert not (tmp_path / "run/model.onnx").exists()
