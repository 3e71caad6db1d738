"""Soft bias: what is known about the searcher, as features that are added to the ranker's score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from placewise.geo import Point, distances_m
from placewise.release.alias_table import KIND_BITS
from placewise.release.place_table import PlaceTable

BIAS_FEATURES = ("in_bias_country", "within_50_km", "within_500_km")
_SCALES_M = np.array([50e3, 500e3])
_FAVOURED = 4


class Bias(NamedTuple):
    places: PlaceTable
    countries: Sequence[int]
    point: Point | None

    def features(self, rows: Sequence[int]) -> NDArray[np.float32]:
        """[rows, BIAS_FEATURES]"""
        features = np.zeros((len(rows), len(BIAS_FEATURES)), np.float32)
        features[:, 0] = [any(self.places.contains(country, row) for country in self.countries) for row in rows]
        if self.point:
            distances = distances_m(self.point, *self.places.arrays["place.location"][list(rows)].T)
            features[:, 1:] = np.nan_to_num(1 / (1 + (distances[:, None] / _SCALES_M) ** 2))
        return features

    def favoured(self, entries: Sequence[int]) -> list[int]:
        """The few of a long list of namesakes that the bias could lift."""
        liking = self.features([entry >> KIND_BITS for entry in entries]).sum(axis=1)
        return [entries[at] for at in np.argsort(-liking, kind="stable")[:_FAVOURED] if liking[at] > 0.1]
