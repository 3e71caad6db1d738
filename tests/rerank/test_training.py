"""Training runs for real, on tiny backbones and on the shipped model."""

import json
import shutil
from dataclasses import replace
from random import Random
from string import ascii_lowercase

import pytest
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from placewise.errors import PlacewiseError
from placewise.inference import shipped_model
from placewise.rerank.descriptors import descriptors
from placewise.rerank.request import Candidate, Pairwise, Request
from placewise.rerank.reranker import Reranker
from placewise_trainer.evaluation.rerank import HEADLINE, compare, reranked
from placewise_trainer.reranker.judged import JudgedList
from placewise_trainer.reranker.recipe import RerankerRecipe
from placewise_trainer.reranker.run import train_reranker
from placewise_trainer.reranker.store import restore

SHIPPED = shipped_model("rerank")
TINY = RerankerRecipe(
    layers=2, epochs=4, learning_rate=1e-3, head_learning_rate=1e-2, train_embeddings=True, monotonicity_weight=0
)


def contrary_lists(count, seed):
    """A taste that no model starts with: the farther, the better."""
    random = Random(seed)
    lists = []
    for _ in range(count):
        distances = sorted(10 ** random.uniform(2, 4.5) for _ in range(random.randint(2, 6)))
        candidates = [Candidate(f"{random.random()}", "Camp", ["Park"], distance, 4, 20) for distance in distances]
        lists.append(JudgedList("camp", candidates, [3 * at / (len(distances) - 1) for at in range(len(distances))]))
    return lists


def ndcg_of(folder, lists, **options):
    return compare(lists, [("", reranked(Reranker.open(folder), lists, **options))])[0].metrics[HEADLINE].mean


def tiny_backbone(model_type, folder):
    pieces = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", *ascii_lowercase, *(f"##{letter}" for letter in ascii_lowercase)]
    tokenizer = Tokenizer(models.WordPiece({piece: at for at, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    pair = "[CLS] $A [SEP] [SEP] $B [SEP]" if model_type == "roberta" else "[CLS] $A [SEP] $B [SEP]"
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", pair, [("[CLS]", 0), ("[SEP]", 2)])
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}
    config = AutoConfig.for_model(model_type, vocab_size=len(pieces), pad_token_id=1, **sizes)
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("model_type", ["bert", "roberta", "distilbert"])
def test_any_encoder_learns_from_scratch_and_is_served(model_type, tmp_path):
    recipe = replace(TINY, backbone=tiny_backbone(model_type, tmp_path / "backbone"))
    train_reranker(contrary_lists(32, 0), recipe, None, tmp_path / "model", "cpu", print)
    for pairwise in Pairwise:
        assert ndcg_of(tmp_path / "model", contrary_lists(20, 1), pairwise=pairwise) > 0.95
    assert restore(tmp_path / "model", TINY)[0].encoder.backbone.config.num_hidden_layers == 2


def test_fine_tuning_teaches_the_shipped_model_a_new_taste(tmp_path):
    recipe = RerankerRecipe(epochs=3, head_learning_rate=3e-3, learning_rate=2e-4, monotonicity_weight=0)
    train_reranker(contrary_lists(32, 0), recipe, SHIPPED, tmp_path / "model", "cpu", print)
    assert ndcg_of(SHIPPED, contrary_lists(20, 1)) < 0.75 < 0.95 < ndcg_of(tmp_path / "model", contrary_lists(20, 1))


def test_fine_tuning_starts_from_the_served_weights(tmp_path):
    recipe = RerankerRecipe(epochs=1, head_learning_rate=1e-12, learning_rate=1e-12)
    train_reranker(contrary_lists(2, 0), recipe, SHIPPED, tmp_path / "model", "cpu", print)
    before, after = Reranker.open(int8=False), Reranker.open(tmp_path / "model", int8=False)
    for pairwise in Pairwise:
        request = Request("camping", contrary_lists(1, 3)[0].candidates, pairwise=pairwise)
        scores = [[result.score for result in each.rerank(request).results] for each in (before, after)]
        assert scores[1] == pytest.approx(scores[0], abs=1e-4)


def test_training_never_writes_over_a_folder(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(PlacewiseError, match="already exists"):
        train_reranker(contrary_lists(2, 0), TINY, SHIPPED, tmp_path, "cpu", print)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_truncation_keeps_the_descriptors_and_special_tokens_stay_text():
    _, tokenizer, recipe = restore(SHIPPED, RerankerRecipe())
    candidate = Candidate("a", "[SEP] " * 500, ["word " * 500], 10, 4.5, 2000)
    ids = tokenizer.tokenize("[SEP] " * 500, [candidate]).row(0).ids
    assert len(ids) == recipe.query_tokens + recipe.candidate_tokens + 3
    assert ids.count(tokenizer.layout.separator[0]) == 2
    assert " ".join(descriptors(candidate)) in tokenizer.tokenizer.decode(ids)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("manifest.json", json.dumps({"format_version": 99}), "has format 99"),
        ("manifest.json", "{", "damaged"),
        ("model.onnx", "not a graph", "damaged"),
        ("tokenizer.json", "", "damaged"),
        ("pointwise.onnx", None, "lacks pointwise.onnx"),
    ],
)
def test_a_bad_model_folder_says_what_is_wrong(name, content, message, tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    (folder / name).unlink()
    if content is not None:
        (folder / name).write_text(content)
    with pytest.raises(PlacewiseError, match=message):
        Reranker.open(folder)
