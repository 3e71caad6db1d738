"""Constructed negatives (the paper's section 5.4), and the in-batch documents that must not count as negatives."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from placewise.release.place_table import NONE
from placewise_trainer.encoder.corpus import Corpus
from placewise_trainer.encoder.recipe import EncoderRecipe

_MOST_NAMESAKES = 16  # looked at for one query


def dominance_limit(prominence: NDArray[np.float32], gamma: float) -> NDArray[np.float64]:
    """Equation 7: the greatest prominence of a namesake that may be a negative. Prominence is log10(m + 1)."""
    return prominence.astype(np.float64) - math.log10(gamma)


def valid_answers(
    corpus: Corpus, keys: NDArray[np.int32], qualifiers: NDArray[np.int32], documents: NDArray[np.int32]
) -> NDArray[np.intp]:
    """[2, pairs] of a query and a document that goes by its name and lies inside its qualifier, if it has one."""
    queries, found = corpus.bearers[keys][:, documents].nonzero()
    wanted = qualifiers[queries]
    inside = (wanted == NONE) | (corpus.containers[documents[found]] == wanted[:, None]).any(axis=1)
    return np.array([queries[inside], found[inside]], np.intp)


class Negatives:
    def __init__(self, corpus: Corpus, recipe: EncoderRecipe, form_probabilities: NDArray[np.float64]) -> None:
        self._recipe, self._ends = recipe, corpus.ends.data
        self._form_starts, self._form_keys = corpus.form_starts.data, corpus.form_keys.data
        # An entry is a key with a place that goes by it. A key's entries run from the least prominent place up.
        drawn = csr_array((form_probabilities, (corpus.form_keys, corpus.form_places)), corpus.bearers.shape)
        keys, prominences = np.repeat(np.arange(drawn.shape[0]), np.diff(drawn.indptr)), corpus.prominences
        order = np.lexsort((prominences[drawn.indices], keys))
        places, chances = drawn.indices[order], drawn.data[order]
        spacing = float(np.ptp(prominences)) + math.log10(recipe.dominance) + 1  # keeps each key's entries apart
        limits = keys * spacing + dominance_limit(prominences[places], recipe.dominance)
        firsts, lasts = drawn.indptr[keys], np.searchsorted(keys * spacing + prominences[places], limits, "right")

        # Each entry spreads its chance of being the positive over the entries that it dominates.
        offered = recipe.negatives * chances / np.maximum(lasts - firsts, 1) * (lasts > firsts)
        steps = np.bincount(firsts, offered, len(keys)) - np.bincount(lasts, offered, len(keys))
        exposure = np.bincount(places, np.cumsum(steps), len(prominences))
        allowed = recipe.exposure_cap * np.bincount(places, chances, len(prominences))
        self._admitted = np.minimum(1, allowed / np.maximum(exposure, 1e-15)).data
        self._starts, self._places, self._dominated = drawn.indptr.data, places.data, (lasts - firsts).data

    def draw(
        self, row: int, key: int, qualifiers: Sequence[int], namesakes: bool, turn: int, random: Random
    ) -> list[int]:
        """`namesakes` says whether places with the same name may be drawn. `turn` is where the round-robin starts."""
        recipe, found = self._recipe, []
        if not qualifiers:
            if namesakes and recipe.same_name_negatives:
                found = self._same_name(row, key, random)
        elif recipe.hierarchy_negatives and (strata := self._strata(key, qualifiers, namesakes, random)):
            for at in range(turn, turn + recipe.negatives):
                stratum = strata[at % len(strata)] if recipe.round_robin else _by_size(strata, random)
                found.append(other := random.choice(stratum))
                forms = self._form_keys[self._form_starts[other] : self._form_starts[other + 1]]
                if not forms or (key in forms and (not namesakes or self._inside(other, qualifiers[0]))):
                    found.pop()
        return list(dict.fromkeys(found))

    def _same_name(self, row: int, key: int, random: Random) -> list[int]:
        """Namesakes that pass the dominance gate, thinned so that none exceeds its exposure cap."""
        start, end = self._starts[key], self._starts[key + 1]
        if end - start < 2:
            return []
        count = self._dominated[start + self._places[start:end].tolist().index(row)]
        drawn = [self._places[start + random.randrange(count)] for _ in range(self._recipe.negatives if count else 0)]
        return [other for other in drawn if random.random() < self._admitted[other]]

    def _strata(self, key: int, qualifiers: Sequence[int], namesakes: bool, random: Random) -> list[Sequence[int]]:
        """Hierarchy overlap: places by which of the query's components they share. None shares them all."""
        same = self._places[self._starts[key] : self._starts[key + 1]].tolist() if namesakes else []
        if len(same) > _MOST_NAMESAKES:
            same = random.sample(same, _MOST_NAMESAKES)
        outside = [other for other in same if not self._inside(other, qualifiers[0])]
        strata: list[Sequence[int]] = [
            [other for other in outside if not self._inside(other, qualifiers[-1])],  # the name alone
            [other for other in outside if self._inside(other, qualifiers[-1])],  # the name and the country
            *(range(outer, self._ends[outer]) for outer in qualifiers),  # a container, under another name
        ]
        return [stratum for stratum in strata if stratum]

    def _inside(self, row: int, outer: int) -> bool:
        return bool(outer <= row < self._ends[outer])


def _by_size(strata: list[Sequence[int]], random: Random) -> Sequence[int]:
    return random.choices(strata, [len(stratum) for stratum in strata])[0]
