"""The 8-bit scan against an exact search in numpy."""

import numpy as np
import pytest

from placewise.places import PlaceType
from placewise.release.home import Home
from placewise.release.snapshot import Snapshot
from placewise.scope import Scope


@pytest.fixture(scope="module")
def snapshot(small_home):
    return Snapshot(Home(small_home).current())


def scopes(places):
    everywhere = Scope([(0, len(places))])
    return {
        "all": everywhere,
        "country": everywhere.narrowed([places.find_country("LU")], places),
        "metro": everywhere.narrowed([places.row_of("metro:2800866")], places),
        "types": everywhere._replace(types=frozenset([PlaceType.ADMIN1, PlaceType.ADMIN2])),
        "well known": everywhere._replace(well_known=True),
    }


@pytest.mark.parametrize("name", ["all", "country", "metro", "types", "well known"])
def test_the_scan_finds_the_exact_best_distinct_places(snapshot, name):
    places, scope = snapshot.places, scopes(snapshot.places)[name]
    vectors = places.arrays["vector.float"].astype(np.float32)
    admitted = [row for row in range(len(places)) if scope.admits(row, places)]
    for query in vectors[np.random.default_rng(0).choice(len(vectors), 20)]:
        best = np.maximum.reduceat(vectors @ query, places.arrays["vector.starts"][:-1])
        [hits] = snapshot.vectors.search(query[None], [scope], 10)
        assert len({hit.place for hit in hits} & set(admitted)) == 10
        assert [hit.score for hit in hits] == pytest.approx(np.sort(best[admitted])[::-1][:10], abs=1e-5)


def test_an_empty_scope_has_no_hits(snapshot):
    assert snapshot.vectors.search(np.ones((1, 64), np.float32), [Scope([])], 5) == [[]]
