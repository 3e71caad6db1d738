"""What one release takes over from the one before."""

import shutil
from datetime import UTC, datetime

import numpy as np
import onnx
import orjson
import pytest
from tokenizers import Tokenizer
from tokenizers.models import BPE

from placewise.encoder.stored import EncoderCard
from placewise.errors import NotFoundError
from placewise.inference import shipped_model
from placewise.release.folder import read_release
from placewise.release.place_table import PlaceTable
from placewise.standardize.query import Mode, Query
from placewise.standardize.standardizer import Standardizer
from placewise.v1 import index_service_pb2 as pb
from placewise_indexer.changes import compare_releases
from tests.indexer.building import ancestors, build, places_of, write, write_rows

GHENT, BRUGES = "geonames:2797656", "geonames:2800931"


def towns(path, **populations):
    """Ten kilometres apart, in the order given; one that is None is left out."""
    rows = [
        {"id": name, "name": name.title(), "country": "US", "lat": 40 + at / 11, "lon": -90, "population": people}
        for at, (name, people) in enumerate(populations.items())
    ]
    return write_rows(path / "towns.jsonl", [row for row in rows if row["population"]])


def test_only_changed_names_are_embedded_and_the_answers_are_a_full_builds(small_source, tmp_path):
    source = shutil.copyfile(small_source, tmp_path / "small.jsonl")
    first = build(tmp_path, source)
    rows = {row["id"]: row for row in map(orjson.loads, source.read_bytes().splitlines())}
    rows[GHENT]["aliases"] = ["Swan Harbour"]
    rows["new"] = {"id": "new", "name": "Nieuwstede", "parent_id": rows[GHENT]["parent_id"]}
    village = next(row for row in rows.values() if row["type"] == "city" and 500 < row["population"] < 900)
    village |= {"population": 4000, "alternate_names": []}  # the same name, in another popularity bucket
    write_rows(source, rows.values())

    second, full = build(tmp_path, source, previous=first.folder), build(tmp_path, source)
    assert (second.embedded, second.embedded + second.reused, full.reused) == (3, full.embedded, 0)
    reused, whole = (read_release(built.folder)[1] for built in (second, full))
    np.testing.assert_allclose(reused["vector.float"], whole["vector.float"], atol=1e-3)
    standardizers = [Standardizer.open(built.folder) for built in (second, full)]
    for query in (Query(phrase, mode=mode) for phrase in ("swan harbor", "nieuwsted", "Brugse") for mode in Mode):
        first_ids, second_ids = ([m.place.id for m in each.standardize(query).matches] for each in standardizers)
        assert first_ids == second_ids


def save_document_encoder(folder, seed):
    """Of the transformer family: the sum of a random vector for each byte."""
    graph = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["": 17]>
        bytes (int64[B, L] token_ids, int64[B, L] mask) => (float[B, 64] vectors) {
            each = Gather(table, token_ids)
            weights = Cast<to = 1>(mask)
            sum = Einsum<equation = "bld,bl->bd">(each, weights)
            vectors = LpNormalization(sum)
        }""")
    table = np.random.default_rng(seed).normal(size=(128, 64)).astype(np.float32)
    graph.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    tokenizer = Tokenizer(BPE({chr(byte): byte for byte in range(128)}, []))
    card = EncoderCard("transformer", "validated", max_length=256, tokenizer=tokenizer.to_str())
    onnx.helper.set_model_props(graph, card.metadata())
    onnx.save(graph, folder / "model.onnx")
    shutil.copy(shipped_model("encoder") / "ranker.json", folder)
    return folder


def test_a_document_is_embedded_again_when_it_or_the_encoder_changes(tmp_path):
    text = "id,name,parent,aliases,alternate_names\ns,{},,,\n1,Alpha,s,,\n2,Beta,,{},\n3,Gamma,,,{}\n"
    source, models = tmp_path / "t.csv", save_document_encoder(tmp_path, 0)
    first = build(tmp_path, write(source, text.format("North", "", "")), models=models)
    write(source, text.format("South", "Bee", "Unshown"))
    second, full = (build(tmp_path, source, models=models, previous=previous) for previous in (first.folder, None))
    assert (second.embedded, second.reused) == (3, 1)
    reused, whole = (read_release(built.folder)[1]["vector.float"] for built in (second, full))
    np.testing.assert_allclose(reused, whole, atol=1e-3)
    assert build(tmp_path, source, models=save_document_encoder(tmp_path, 1), previous=second.folder).reused == 0


def test_a_build_is_skipped_only_while_nothing_changes_and_the_release_is_whole(tmp_path):
    source = towns(tmp_path, alpha=500)
    release = build(tmp_path, source).folder
    assert build(tmp_path, source, unless_like=[tmp_path / "gone", release]) is None
    assert build(tmp_path, source, unless_like=[release], aliases=[write(tmp_path / "a.tsv", "alpha\t\tnick=Al\n")])
    (release / "vector.float.npy").write_bytes(b"damaged")
    assert build(tmp_path, source, previous=release, unless_like=[release]).reused == 0


def test_a_metro_keeps_its_id_when_another_city_overtakes_its_core(tmp_path):
    first = build(tmp_path, towns(tmp_path, alpha=300_000, beta=200_000, gamma=20_000))
    source = towns(tmp_path, alpha=300_000, beta=400_000, gamma=20_000)
    assert "metro:beta" in ancestors(places_of(build(tmp_path, source)), "gamma")
    second = build(tmp_path, source, previous=first.folder)
    assert list(compare_releases(places_of(first), places_of(second))) == []
    third = build(tmp_path, towns(tmp_path, alpha=None, beta=400_000, gamma=20_000), previous=second.folder)
    assert places_of(third).get("metro:alpha").name == "Beta metropolitan area"


def test_after_a_split_the_id_stays_with_most_of_the_people(tmp_path):
    source = towns(tmp_path, alpha=300_000, beta=250_000, gamma=200_000)
    metros = write(tmp_path / "m.csv", "metro,place_id\nA,alpha\nB,beta\nB,gamma\n")
    places = places_of(build(tmp_path, source, metros=metros, previous=build(tmp_path, source).folder))
    assert [ancestors(places, town)[0] for town in ("alpha", "gamma")] == ["metro:alpha-2", "metro:alpha"]


def test_a_tombstone_lasts_until_the_place_returns(tmp_path):
    days = [datetime.now(UTC).date()]
    first = build(tmp_path, towns(tmp_path, alpha=300_000, beta=900))
    second = build(tmp_path, towns(tmp_path, alpha=300_000, gamma=900), previous=first.folder)
    third = build(tmp_path, towns(tmp_path, alpha=300_000), previous=second.folder)
    days.append(datetime.now(UTC).date())
    with pytest.raises(NotFoundError, match=rf"\(Beta\) was removed on ({days[0]}|{days[1]}); it was in metro:alpha, "):
        places_of(third).get("beta")
    changes = compare_releases(places_of(first), places_of(second))
    assert [
        (change.id, change.kind, change.old_ancestor_ids[:1], change.new_ancestor_ids[:1]) for change in changes
    ] == [
        ("beta", pb.CHANGE_KIND_REMOVED, ["metro:alpha"], []),
        ("gamma", pb.CHANGE_KIND_ADDED, [], ["metro:alpha"]),
    ]
    fourth = places_of(build(tmp_path, towns(tmp_path, alpha=300_000, beta=900), previous=third.folder))
    assert (fourth.get("beta").name, [tombstone.id for tombstone in fourth.tombstones]) == ("Beta", ["gamma"])


def test_kept_files_may_name_a_place_that_has_been_removed(tmp_path):
    metros = write(tmp_path / "m.csv", "metro,place_id\nA,alpha\nA,beta\n")
    files = {"metros": metros, "aliases": [write(tmp_path / "a.tsv", "beta\t\tnick=Bee\n")]}
    built = build(tmp_path, towns(tmp_path, alpha=900, beta=500), **files)
    for _ in range(2):
        built = build(tmp_path, towns(tmp_path, alpha=900), previous=built.folder, **files)
    assert places_of(built).get("metro:alpha").population == 900


def test_a_release_without_the_optional_arrays_opens(tmp_path):
    built = build(tmp_path, towns(tmp_path, alpha=300_000, beta=900))
    optional = ("place.holders", "place.covered", "place.own")
    old = PlaceTable(
        {name: each for name, each in read_release(built.folder)[1].items() if not name.startswith(optional)}
    )
    assert ancestors(old, "beta")[0] == "metro:alpha"
    assert old.rows_within(old.row_of("metro:alpha")) == [(1, 2), (2, 3), (3, 4)]
    assert list(compare_releases(old, places_of(built))) == []
