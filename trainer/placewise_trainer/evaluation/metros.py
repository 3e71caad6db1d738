"""Comparing a release's metros with a reference delineation."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from placewise.errors import PlacewiseError
from placewise.places import PlaceType
from placewise.release.place_table import NONE, PlaceTable
from placewise_trainer.evaluation.plots import Bars
from placewise_trainer.evaluation.report import Report, Table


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
    if not any(cities.values()):
        raise PlacewiseError("none of the listed places is a city or holds one")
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


def report(listing: Mapping[int, str], places: PlaceTable, largest: int) -> Report:
    """`listing` gives the reference metro of each listed city or division."""
    reference = defaultdict(list)
    for row, name in listing.items():
        reference[name].append(row)
    data = score_metros(reference, places, largest)
    scores = data["metros"]
    return Report(
        "Metros against a reference delineation",
        data,
        [
            Table("Most populous first", ["metro", "F1"], list(scores.items())),
            Table("Together", ["metros", "mean F1", "pooled F1"], [[len(scores), data["mean_f1"], data["pooled_f1"]]]),
        ],
        [Bars("Population-weighted F1", {name: {"F1": score} for name, score in scores.items()})],
        Table(
            "Lowest F1", ["metro", "F1"], sorted((row for row in scores.items() if row[1] < 1), key=lambda row: row[1])
        ),
    )
