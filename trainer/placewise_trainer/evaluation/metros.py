"""Comparing a release's metros with a reference delineation."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from placewise.places import PlaceType
from placewise.release.place_table import NONE, PlaceTable


def score_metros(reference: Mapping[str, Sequence[int]], places: PlaceTable, largest: int) -> dict[str, Any]:
    """Population-weighted F1 between each of the largest reference metros and the metro that has its largest city.

    `reference` gives each metro's cities or divisions.
    """
    populations = places.arrays["place.population"]

    def people(cities: set[int]) -> int:
        return int(populations[list(cities)].sum())

    cities = {
        name: {row for outer in rows for row in range(outer, places.ends[outer]) if places.types[row] == PlaceType.CITY}
        for name, rows in reference.items()
    }
    scores, shared, sizes = {}, 0, 0
    for name in sorted(filter(cities.get, cities), key=lambda name: -people(cities[name]))[:largest]:
        metro = places.metros[max(cities[name], key=lambda row: populations[row])]
        ours = set() if metro == NONE else set(places.members[metro])
        # A city that spans several counties has none in the gazetteer, so a list of counties cannot judge it.
        ours = {row for row in ours if row in cities[name] or places.types[places.parents[row]] == PlaceType.ADMIN2}
        common, size = 2 * people(ours & cities[name]), people(ours) + people(cities[name])
        scores[name], shared, sizes = round(common / max(size, 1), 3), shared + common, sizes + size
    return {
        "metros": scores,
        "mean_f1": round(fmean(scores.values()), 4),
        "pooled_f1": round(shared / max(sizes, 1), 4),
    }
