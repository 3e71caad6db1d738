from math import log

import numpy as np
import pytest
from rich.progress import Progress
from sklearn.feature_extraction.text import TfidfVectorizer

from placewise.errors import PlacewiseError
from placewise.release.home import Home
from placewise.release.snapshot import Snapshot
from placewise_trainer.encoder.ladder import ladder
from placewise_trainer.encoder.recipe import EncoderRecipe
from placewise_trainer.evaluation import ablation, lexical
from placewise_trainer.evaluation.bm25 import bm25_weight
from placewise_trainer.evaluation.bootstrap import clustered_bootstrap
from placewise_trainer.evaluation.known_target import rank_of, target_metrics
from placewise_trainer.evaluation.lexical import LexicalIndex, lexical_form, transliterated_form
from placewise_trainer.evaluation.transfer import measure_transfer
from placewise_trainer.evaluation.transfer_report import OVERLAP_BANDS, band_of
from placewise_trainer.holdout import Split

NAMES = [["York"], ["New York", "Nueva York"], ["York"], ["Yorkton"], ["Moskva"], []]
PROMINENCES = np.array([4, 7, 5, 6, 7, 0], np.float32)


def test_known_target_metrics_by_hand():
    ranks = [rank_of(target, list(range(20))) for target in (0, 3, 9, 10)]
    assert target_metrics(ranks).tolist() == [[1, 1, 1], [0, 1, 0.25], [0, 0, 0.1], [0, 0, 0]]


def test_only_latin_letters_lose_their_marks():
    assert lexical_form(" São-Paulo (SP)") == "sao paulo sp"
    assert lexical_form("Йорк दिल्ली") == "йорк दिल्ली"


def test_exact_prefix_and_bm25():
    index = LexicalIndex(NAMES, PROMINENCES)
    assert index.exact(["YORK!", "new", "?"]) == [[2, 0], [], []]
    assert index.prefix(["york", "new", "?"]) == [[2, 0, 3], [1], []]
    assert index.bm25(["york new", "yorkshire"]) == [[1, 2, 0], []]
    assert bm25_weight(2, 2, 1, 5) == pytest.approx(log(4) * 2 * 2.2 / (2 + 1.2 * 1.75))


def test_only_transliterated_ngrams_cross_scripts():
    assert LexicalIndex(NAMES, PROMINENCES).char_ngram(["Москва"]) == [[]]
    assert LexicalIndex(NAMES, PROMINENCES, transliterated_form).char_ngram(["Москва"]) == [[4]]


def test_character_ngrams_agree_with_scikit_learn(holdout, tables, monkeypatch):
    def grams(texts):
        marked = [f"^{text}$" for text in dict.fromkeys(map(lexical_form, texts))]
        return [text[at : at + n] for text in marked for n in (3, 4, 5) for at in range(len(text) - n + 1)]

    monkeypatch.setattr(lexical, "COMMON_GRAM", 0.05)
    names = [[alias.text for alias in own] for own in holdout.aliases()]
    queries = [case.text for case in holdout.cases(Split.DEVELOPMENT)]
    vectorizer = TfidfVectorizer(analyzer=grams, sublinear_tf=True, max_df=0.05)
    documents = vectorizer.fit_transform(names)
    cosines = (vectorizer.transform([[text] for text in queries]) @ documents.T).toarray()
    for found, own in zip(LexicalIndex(names, tables["place.prominence"]).char_ngram(queries), cosines, strict=True):
        assert own[found] == pytest.approx(np.sort(own[own > 0])[::-1][:10], abs=1e-4)


def test_overlap_is_with_the_nearest_name_and_bands_include_their_upper_bound():
    overlaps = LexicalIndex([["roman", "x"], ["Рим"]], PROMINENCES).overlaps(["Roma", "Roma"], [0, 1])
    assert overlaps == pytest.approx([0.4, 0])
    bands = band_of(np.array([0, 0.25, 0.5, 0.51]), OVERLAP_BANDS)
    assert np.array_equal(list(bands.values()), np.eye(4))


def test_copies_within_a_cluster_do_not_narrow_an_interval():
    values = np.tile([[0.0], [1.0]], (50, 1))
    [alone] = clustered_bootstrap(values, np.arange(100))
    assert alone == pytest.approx((0.5, 0.4, 0.6), abs=0.011)  # 1.96 standard errors of 0.05
    assert clustered_bootstrap(values.repeat(9, axis=0), np.arange(100).repeat(9)) == [pytest.approx(alone)]


def test_the_transfer_command(command, recipe_file, holdout, tmp_path):
    command("train", "encoder", tmp_path / "frozen", "--no-ranker", "--recipe", recipe_file(steps=0, width=2))
    data = command("eval", "transfer", "--json", "--encoder", tmp_path / "frozen", "--html", tmp_path / "page.html")
    names_only, remaining = data["conditions"].values()
    assert data["recall_at_1"] == names_only["recall_at_1"]
    assert data["recall_at_1"]["compact"] > data["recall_at_1"]["char_ngram"] > data["recall_at_1"]["frozen"]
    assert remaining["recall_at_1"]["char_ngram"] > data["recall_at_1"]["char_ngram"]
    assert remaining["recall_at_5"]["exact"] == 0  # nothing leaked
    assert data["recall_at_5"]["default_always_answering"] > data["recall_at_5"]["default"]
    lead = data["recall_at_1"]["compact"] - data["recall_at_1"]["char_ngram"]
    assert names_only["lead"]["compact"]["recall_at_1"]["mean"] == pytest.approx(lead)
    assert list(remaining["slices"]) == ["overlap", "script", "region", "population"]
    for slices in remaining["slices"].values():
        assert sum(each["cases"] for each in slices.values()) == len(holdout.cases(Split.TEST))
    assert "<svg" in (tmp_path / "page.html").read_text()
    assert "3 held-out aliases" in command("eval", "transfer", "--limit", 3, "--region", "US")


def test_stored_vectors_rank_as_fresh_ones_do(tiny_home):
    release = Snapshot(Home(tiny_home).current())
    models = {"fresh": release.folder / "encoder.onnx"}
    for condition in measure_transfer(release, models, (), None, Progress(disable=True)).conditions.values():
        assert condition.rankings["compact"] == condition.rankings["fresh"]
    with pytest.raises(PlacewiseError, match="already names a system"):
        measure_transfer(release, {"bm25": models["fresh"]}, (), None, Progress(disable=True))


def test_the_ablation_command_trains_each_rung_once(command, recipe_file, tmp_path, monkeypatch):
    arguments = "eval", "ablation", tmp_path / "runs", "--recipe", recipe_file(steps=2, batch_size=16, width=8)
    rungs = command(*arguments, "--json")["rungs"]
    assert list(rungs) == [rung.name for rung in ladder(EncoderRecipe())]
    change = rungs["no_fields"]["misspelt"]["recall_at_1"] - rungs["reference"]["misspelt"]["recall_at_1"]
    assert rungs["no_fields"]["misspelt"]["change"]["mean"] == pytest.approx(change)
    monkeypatch.delattr(ablation, "train_encoder")
    assert "Misspelt" in command(*arguments, "--html", tmp_path / "page.html")
