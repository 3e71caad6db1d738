"""The generator of synthetic lists, on small npm packages and a teacher that knows only spelling."""

import json
import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from placewise.errors import PlacewiseError
from placewise.rerank.request import Candidate, Request, check_request
from placewise_trainer.reranker.synthetic.catalogue import Catalogue
from placewise_trainer.reranker.synthetic.kinds import SERVES, relevance_table, written_kinds
from placewise_trainer.reranker.synthetic.lists import SyntheticLists
from placewise_trainer.reranker.synthetic.merit import RAISED, Pressures, grade, trusted_rating
from placewise_trainer.reranker.synthetic.openstreetmap import read_presets
from placewise_trainer.reranker.synthetic.teacher import build_catalogue, texts_to_embed

PRESETS = {
    "shop/tyres": ("Tire Store", "tire fitting,bicycle", {"shop": "tyres"}),
    "craft/rigger": ("Rigger", "", {"craft": "rigger"}),
    "highway/path": ("Path", "", {"highway": "path"}),
}
BRANDS = [("Tread Bros", "gb"), ("Pneu Vite", "fr")]


def word_vector(text):
    vector = sum(np.random.default_rng(zlib.crc32(word.encode())).standard_normal(160) for word in text.split())
    return vector / np.linalg.norm(vector)


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    root = tmp_path_factory.mktemp("node_modules")
    texts = {key: {"name": name, "terms": terms} for key, (name, terms, _) in PRESETS.items()}
    items = [{"tags": {"shop": "tyres", "name": name}, "locationSet": {"include": [where]}} for name, where in BRANDS]
    files = {
        "@openstreetmap/id-tagging-schema/dist/presets.json": {key: {"tags": each[2]} for key, each in PRESETS.items()},
        "@openstreetmap/id-tagging-schema/dist/translations/en.json": {"en": {"presets": {"presets": texts}}},
        "name-suggestion-index/dist/json/nsi.json": {"nsi": {"brands/shop/tyres": {"items": items}}},
    }
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(json.dumps(content))
    presets, words = read_presets(root), ["snow tire shop", "zzyzx"]
    vectors = {text: word_vector(text) for text in texts_to_embed(presets, words)}
    build_catalogue(presets, words, vectors, ["Barton", "Lowell"], ["Lisbon"]).save(root / "catalogue.npz")
    return Catalogue.load(root / "catalogue.npz")


def test_presets_join_written_kinds_or_become_their_own(catalogue):
    tires = catalogue.kinds["tires"]
    assert (tires.brands, set(tires.phrases["word"])) == (["Tread Bros"], {"tire fitting", "snow tire shop"})
    assert [name for name, kind in catalogue.kinds.items() if not kind.written] == ["craft/rigger"]


def test_missing_packages_and_wrong_files_are_named(tmp_path):
    with pytest.raises(PlacewiseError, match="npm install"):
        read_presets(tmp_path)
    (tmp_path / "lists.jsonl").write_text("{}")
    with pytest.raises(PlacewiseError, match="not a catalogue"):
        Catalogue.load(tmp_path / "lists.jsonl")


def test_every_relation_names_a_kind():
    kinds = written_kinds()
    assert {name for kind in kinds.values() for name in (kind.parent, *kind.served_by) if name} <= set(kinds)


def test_a_child_serves_its_parent_but_not_the_reverse():
    table = relevance_table(written_kinds())
    assert (table["restaurant"]["thai"], table["tires"]["auto_repair"]) == (1, SERVES)
    assert table["thai"]["restaurant"] < 0.2
    assert "dentist" not in table["thai"]


def test_lists_are_repeatable_valid_requests_with_a_spread_of_grades(catalogue):
    lists = list(map(SyntheticLists(catalogue, 0), range(400)))
    for judged in lists:
        check_request(Request(judged.query, judged.candidates))
    assert np.mean([max(judged.grades) > 1.5 and min(judged.grades) < 0.5 for judged in lists]) > 0.8
    assert SyntheticLists(catalogue, 0)(7) == lists[7] != SyntheticLists(catalogue, 1)(7)


def test_trusted_rating():
    assert trusted_rating(5, 2) == pytest.approx((5 * 2 + 3.9 * 12) / 14)


@given(
    st.builds(
        Candidate, st.just("a"), st.just(""), st.just(()), st.floats(0, 1e5), st.floats(0, 4), st.integers(1, 999)
    ),
    st.lists(st.sampled_from(sorted(RAISED)), max_size=2),
    st.floats(0, 1),
)
def test_nearer_better_rated_and_more_reviewed_each_raise_a_grade(place, names, meaning):
    pressures = Pressures().under(*names)
    usual = grade(meaning, place, pressures)
    assert grade(meaning, replace(place, distance_m=place.distance_m + 100), pressures) < usual
    assert grade(meaning, replace(place, rating=place.rating + 1), pressures) > usual
    assert grade(meaning, replace(place, review_count=2 * place.review_count), pressures) > usual
