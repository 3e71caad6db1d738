"""Candidates: each place that a phrase may mean, under one reading of it, with the ranker's features."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from placewise.places import PlaceType
from placewise.release.alias_table import KIND_BITS
from placewise.release.place_table import PlaceTable
from placewise.scope import Scope
from placewise.standardize.bias import Bias
from placewise.standardize.features import FEATURES, FeatureMaker
from placewise.standardize.mentions import Mention, metro_mentions, not_negated
from placewise.standardize.phrase import Phrase
from placewise.standardize.readings import Reading, find_readings

WIDTH = 8  # places for each reading


class Candidates(NamedTuple):
    """Parallel lists, one item a candidate."""

    places: list[int]
    readings: list[Reading]
    features: NDArray[np.float32]


NO_CANDIDATES = Candidates([], [], np.zeros((0, len(FEATURES)), np.float32))


class CandidateFinder:
    def __init__(self, places: PlaceTable) -> None:
        self.everywhere = Scope([(0, len(places))])
        self._places = places
        self._features = FeatureMaker(places)

    def find(
        self,
        phrase: Phrase,
        mentions: Sequence[Mention],
        scope: Scope,
        bias: Bias | None,
        searched: bool,
        width: int = WIDTH,
    ) -> Candidates:
        places = self._places
        if phrase.not_words:
            mentions = not_negated(mentions, phrase)
        only_metros = bool(scope.types) and PlaceType.METRO in scope.types and PlaceType.CITY not in scope.types
        if phrase.metro_words or phrase.near_words or only_metros:
            mentions = [*mentions, *metro_mentions(mentions, places, by_suburbs=only_metros)]
        admits = None if scope is self.everywhere else partial(scope.admits, places=places)
        readings = find_readings(phrase, mentions, places, admits, bias.favoured if bias else None, width)
        if not readings:
            return NO_CANDIDATES
        rows, theirs = list[int](), list[Reading]()
        for reading in readings:
            for entry in reading.entries:
                rows.append(entry >> KIND_BITS)
                theirs.append(reading)
        return Candidates(rows, theirs, self._features.of_candidates(phrase, mentions, readings, searched))
