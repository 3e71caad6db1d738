"""Rerank through a real gRPC server and the real command."""

import json
import math

import pytest
from transformers import AutoConfig, AutoModelForSequenceClassification, PreTrainedTokenizerFast

from placewise.errors import InvalidArgumentError, NotFoundError
from placewise.inference import shipped_model
from placewise.rerank.request import Candidate, Pairwise, Request
from placewise.v1 import rerank_service_pb2 as pb

BOSTON = "geonames:4930956"
SHOPS = [
    {"id": "cafe", "name": "[bold]Bean[/bold] Café", "categories": ["Cafe"], "distance_m": 90, "rating": 4.9},
    {"id": "tires", "name": "Al's", "categories": ["Tire shop"], "distance_m": 2500, "rating": 4.4, "review_count": 80},
    {"id": "bare"},
]
CAFES = [
    {"id": "in-new-york", "name": "Cafe", "location": {"latitude": 40.71, "longitude": -74.0}},
    {"id": "in-boston", "name": "Cafe", "location": {"latitude": 42.36, "longitude": -71.06}},
]
LINE = json.dumps({"query": "flat tire", "candidates": SHOPS}, ensure_ascii=False)


@pytest.mark.parametrize("pairwise", Pairwise)
def test_the_server_answers_as_the_library_does(client, reranker, pairwise):
    options = {"top_n": 2, "pairwise_top_k": 2, "full_matrix": True, "explain": True}
    served = client.rerank("flat tire", SHOPS, pairwise_mode=f"PAIRWISE_MODE_{pairwise.name}", **options).results
    request = Request("flat tire", [Candidate(**shop) for shop in SHOPS], pairwise=pairwise, **options)
    expected = reranker.rerank(request).results
    assert [(each.id, each.score) for each in served] == [(each.id, each.score) for each in expected]
    assert served[0].explanation.descriptors == ["fairly close", "great rating", "many reviews"]
    assert served[0].explanation.pairwise_wins == served[0].HasField("copeland_score") == (pairwise != Pairwise.NONE)


def test_unset_and_zero_differ_on_the_wire(client):
    candidates = [{"id": "unset"}, {"id": "zero", "distance_m": 0, "rating": 0, "review_count": 0}]
    results = client.rerank("cafe", candidates, explain=True).results
    assert {each.id: (each.HasField("distance_m"), *each.explanation.descriptors) for each in results} == {
        "unset": (False, "unknown distance", "unknown rating", "unknown reviews"),
        "zero": (True, "steps away", "poor rating", "no reviews"),
    }


def test_an_empty_request_gets_an_empty_response(client):
    assert client.rerank(pb.RerankRequest()) == pb.RerankResponse()


@pytest.mark.parametrize(
    ("origin", "place_id"),
    [
        ({"point": {"latitude": 42.35, "longitude": -71.06}}, ""),
        ({"place_id": BOSTON}, BOSTON),
        ({"phrase": "Boston, MA"}, BOSTON),
    ],
)
def test_each_kind_of_origin(client, origin, place_id):
    response = client.rerank("cafe near me", CAFES, origin=origin)
    assert (response.origin_place_id, round(response.origin_point.longitude)) == (place_id, -71)
    assert [(each.id, round(each.distance_m, -5)) for each in response.results] == [
        ("in-boston", 0),
        ("in-new-york", 300_000),
    ]


@pytest.mark.parametrize("origin", [{"place_id": "geonames:0"}, {"phrase": "???"}])
def test_an_unknown_origin_is_not_found(client, origin):
    with pytest.raises(NotFoundError):
        client.rerank("cafe", CAFES, origin=origin)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"candidates": [{"id": "x" * 100_000, "rating": math.nan}]}, r"candidates\[0\].rating: .*'xxx"),
        ({"candidates": [{"id": str(at)} for at in range(2001)]}, "limit is 2000"),
        ({"candidates": SHOPS, "pairwise_mode": 9}, "pairwise_mode"),
        ({"candidates": SHOPS, "origin": {}}, "origin"),
        ({"candidates": SHOPS, "origin": {"phrase": "x" * 300}}, "origin.phrase"),
    ],
)
def test_bad_requests_are_invalid_arguments(client, fields, message):
    with pytest.raises(InvalidArgumentError, match=message):
        client.rerank("cafe", **fields)


def test_the_stated_limit_is_served(client):
    limit = client.get_info().limits.max_rerank_candidates
    assert len(client.rerank("cafe", [{"id": str(at)} for at in range(limit)]).results) == limit == 2000


def test_the_command_reads_a_windows_file_and_needs_no_gazetteer(placewise, address, tmp_path):
    (tmp_path / "in.jsonl").write_text(f"{LINE}\n\n{LINE}", encoding="utf-8-sig", newline="\r\n")
    local = placewise("rerank", "--input", tmp_path / "in.jsonl", "--json", home=tmp_path / "home")
    remote = placewise("rerank", "--input", "-", "--json", "--server", address, stdin=f"{LINE}\n{LINE}\n")
    assert (local.returncode, local.stdout) == (0, remote.stdout)
    assert [json.loads(line)["results"][0]["id"] for line in local.stdout.splitlines()] == ["tires", "tires"]
    assert not (tmp_path / "home").exists()


def test_a_bad_line_keeps_its_place_and_the_rest_are_answered(placewise):
    located = json.dumps({"query": "cafe", "candidates": CAFES, "origin": {"phrase": "Boston, MA"}})
    run = placewise("rerank", "--input", "-", "--json", stdin="\n".join(["{", LINE.replace("4.9", "49"), located]))
    first, second, third = map(json.loads, run.stdout.splitlines())
    assert (run.returncode, first["error"]["code"], third["origin_place_id"]) == (1, 3, BOSTON)
    assert f"line 2: {second['error']['message']}" in run.stderr


def test_the_table_shows_names_as_text(placewise):
    shown = placewise("rerank", "--input", "-", "--explain", stdin=LINE).stdout
    assert shown.index("fairly close, great rating, many reviews") < shown.index("[bold]Bean[/bold] Café")


def test_train_then_evaluate_with_baselines_and_ablations(placewise, tmp_path):
    graded = [{**shop, "grade": 3 * (shop["id"] == "tires")} for shop in SHOPS]
    lines = [
        json.dumps({"query": query, "slice": "need", "candidates": graded}) for query in ("flat tire", "tire shop")
    ]
    lists, model, peer = tmp_path / "lists.jsonl", tmp_path / "model", tmp_path / "peer"
    lists.write_text("\n".join(lines))
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = AutoConfig.for_model("bert", num_labels=1, **sizes)
    AutoModelForSequenceClassification.from_config(config).save_pretrained(peer)
    vocabulary = str(shipped_model("rerank") / "tokenizer.json")
    PreTrainedTokenizerFast(tokenizer_file=vocabulary, pad_token="[PAD]").save_pretrained(peer)

    trained = placewise("train", "reranker", model, "--lists", lists, "--device", "cpu")
    assert trained.returncode == 0, trained.stderr
    run = placewise("eval", "rerank", lists, "--model", model, "--ablations", "--cross-encoder", peer, "--json")
    systems = {each["system"]: each for each in map(json.loads, run.stdout.splitlines())}
    assert {"XGBoost LTR", "zero-shot cross-encoder", "K=5", "not quantized"} < set(systems), run.stderr
    assert systems["placewise"]["slices"] == {"need": 1}
    assert systems["BM25"]["metrics"]["MRR"]["placewise_lead"] == {"mean": 0, "low": 0, "high": 0}
