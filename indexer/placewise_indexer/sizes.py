"""Each place's population, prominence and location. What a source leaves out comes from the cities in the place."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from placewise.places import PlaceType
from placewise.release.columns import Arrays
from placewise_indexer.containment import Rows, outermost
from placewise_indexer.records import PlaceRecord

UNKNOWN_POPULATION = 200


def size_arrays(places: Sequence[PlaceRecord], tree: Arrays, members: Mapping[int, Rows]) -> Arrays:
    """`place.population` is what ranks: a team's own measure takes its place, and the inhabitants are kept apart."""
    stated = np.array([place.population for place in places], np.int64)
    popularities = np.ceil([place.popularity for place in places]).astype(np.int64)
    inhabitants = people = _summed(stated, tree, members)
    if popularities.any():  # which must not swell the divisions of another source
        by_popularity = np.array([place.is_own for place in places]) | (inhabitants == 0)
        people = np.where(by_popularity, _summed(np.where(popularities, popularities, stated), tree, members), people)
    # A team's measure already says how often its users mean a place.
    weights = np.where(popularities, 1, [place.weight for place in places])
    return {
        "place.population": people,
        "place.prominence": np.log10((people + UNKNOWN_POPULATION) * weights).astype(np.float32),
        "place.location": _locations(places, stated, tree, members),
        **({"place.inhabitants": inhabitants} if popularities.any() else {}),
    }


def _summed(given: Rows, tree: Arrays, members: Mapping[int, Rows]) -> Rows:
    """A city's own figure includes its neighbourhoods'."""
    ends = tree["place.end"]
    cities = np.flatnonzero((tree["place.type"] == PlaceType.CITY) & (given > 0))
    counted = outermost(cities, ends)
    running = np.append(0, given[counted].cumsum())
    inside = running[np.searchsorted(counted, ends)] - running[np.searchsorted(counted, np.arange(len(ends)))]
    people = np.where(given > 0, given, inside)
    for metro, rows in members.items():
        people[metro] = given[metro] or people[rows].sum()
    return people


def _locations(
    places: Sequence[PlaceRecord], people: Rows, tree: Arrays, members: Mapping[int, Rows]
) -> NDArray[np.float64]:
    """A division is at the centre of its people, and a metro at its core city."""
    locations = np.array([place.location or (math.nan, math.nan) for place in places], np.float64)
    latitudes, longitudes = np.radians(locations).T
    # Directions from the Earth's centre average correctly across the 180th meridian.
    directions = np.cos(latitudes) * np.cos(longitudes), np.cos(latitudes) * np.sin(longitudes), np.sin(latitudes)
    each = np.nan_to_num(directions).T * ((people + 1) * (tree["place.type"] == PlaceType.CITY))[:, None]
    running = np.vstack([np.zeros(3), np.cumsum(each, axis=0)])
    x, y, z = (running[tree["place.end"]] - running[:-1]).T
    centres = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).T.round(4)
    unplaced = np.isnan(latitudes) & (np.abs([x, y, z]).sum(axis=0) > 0)
    locations[unplaced] = centres[unplaced]
    for metro, rows in members.items():
        if len(rows) and not places[metro].location:
            locations[metro] = locations[rows[0]]
    return locations
