"""The scan for many queries at once, and over edited places, against an exact search in numpy."""

import numpy as np
import pytest

from placewise.places import PlaceType
from placewise.scope import Scope
from placewise.vectors import PlaceVectors, faiss


def scopes(places):
    everywhere = Scope([(0, len(places))])
    return {
        "all": everywhere,
        "country": everywhere.narrowed([places.find_country("US")], places),
        "types": everywhere._replace(types=frozenset([PlaceType.ADMIN1])),
        "well known": everywhere._replace(well_known=True),
    }


@pytest.fixture(scope="module")
def edited(standardizer):
    """A store edited twice over, some queries, and each query's exact score for every place."""
    arrays, random = standardizer.places.arrays, np.random.default_rng(0)
    floats, starts = arrays["vector.float"], arrays["vector.starts"][:-1]
    queries = floats[random.choice(len(floats), 6)].astype(np.float32)
    scores = np.concatenate([part.astype(np.float32) @ queries.T for part in np.array_split(floats, 64)])
    best, store = np.maximum.reduceat(scores, starts), standardizer.snapshot.vectors
    nearest = np.argpartition(-best, 20, axis=0)[:20].ravel().tolist()
    for _ in range(2):
        edits = {}
        for row in [*nearest, *random.choice(len(best), 2000).tolist()]:
            vectors = queries[random.choice(6, random.integers(3))] + random.normal(0, 0.1, 64).astype(np.float32)
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            edits[row] = PlaceVectors(["one", "two"][: len(vectors)], vectors)
            best[row] = (vectors @ queries.T).max(axis=0, initial=-1)
        store = store.replacing(edits)
    return store, queries, best


@pytest.mark.parametrize("name", ["all", "country", "types", "well known"])
def test_edited_places_are_found_by_their_new_vectors_alone(standardizer, edited, name):
    store, queries, best = edited
    places, scope = standardizer.places, scopes(standardizer.places)[name]
    admitted = [row for row in range(len(places)) if scope.admits(row, places)]
    found = store.search(queries, [scope] * len(queries), 10)
    for hits, scores in zip(found, best.T, strict=True):
        assert [hit.score for hit in hits] == pytest.approx(np.sort(scores[admitted])[::-1][:10], abs=1e-5)
        assert [hit.score for hit in hits] == pytest.approx([scores[hit.place] for hit in hits], abs=1e-5)


def test_many_queries_find_what_each_finds_alone(standardizer):
    places, store = standardizer.places, standardizer.snapshot.vectors
    queries = standardizer.snapshot.encoder.embed_phrases([places.names[row][1:] for row in range(0, 280_000, 2000)])
    within = [*scopes(places).values()] * 35
    alone = [store.search(query[None], [scope], 24)[0] for query, scope in zip(queries, within, strict=True)]
    assert store.search(queries, within, 24) == alone


def test_a_scan_shared_between_threads_finds_the_same(standardizer, edited, monkeypatch):
    store, queries, _ = edited
    within = [*scopes(standardizer.places).values()]
    alone = store.search(queries[:4], within, 24)
    monkeypatch.setattr(faiss, "_CODES_PER_THREAD", 1000)
    monkeypatch.setattr(faiss, "_THREADS", 3)
    assert store.search(queries[:4], within, 24) == alone
