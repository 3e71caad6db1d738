"""The positive distribution (equation 6): which place, which of its forms, and how the form is written."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from placewise.encoder.documents import VALIDATED
from placewise.errors import PlacewiseError
from placewise.places import AliasKind
from placewise.release.place_table import NONE
from placewise.text import fold
from placewise_trainer.encoder.corpus import Corpus
from placewise_trainer.encoder.recipe import EncoderRecipe
from placewise_trainer.typos import misspell

SHORTEST_MISSPELT = 4
_RUN = 256  # places drawn together from one country


class View(NamedTuple):
    text: str
    qualifiers: tuple[int, ...]  # the containers that it names, smallest first
    misspelt: bool


def form_probabilities(corpus: Corpus, recipe: EncoderRecipe) -> NDArray[np.float64]:
    """p(e) p(s | e) for every form: prominence-smoothed sampling of places, and calibrated weights for their forms."""
    kinds, owners = corpus.form_kinds, corpus.form_places
    sources = [kinds == AliasKind.NAME, kinds <= VALIDATED]
    weights = np.select(sources, [recipe.name_weight, recipe.validated_weight], recipe.alternate_weight)
    if not weights.any():
        raise PlacewiseError("there are no names to train on")
    smoothed = 10.0 ** (corpus.prominences.astype(float) * recipe.prominence_exponent)
    smoothed *= corpus.name_counts("all") ** recipe.alias_exponent
    joint = smoothed[owners] * weights / np.maximum(np.bincount(owners, weights)[owners], 1e-12)
    probabilities: NDArray[np.float64] = joint / joint.sum()
    return probabilities


class Positives:
    def __init__(self, corpus: Corpus, recipe: EncoderRecipe) -> None:
        self._corpus, self._recipe = corpus, recipe
        self.probabilities = form_probabilities(corpus, recipe)
        self._before = np.concatenate([[0], np.cumsum(self.probabilities)])
        # The compact family reads only folded text, in which case and commas vanish too.
        self._text: Callable[[int], str] = corpus.folded if recipe.family == "compact" else corpus.written
        self._containers, self._starts = corpus.containers.data, corpus.form_starts.data
        self._codes: dict[int, list[int]] = {}
        for form in np.flatnonzero(corpus.form_kinds == AliasKind.CODE).tolist():
            self._codes.setdefault(int(corpus.form_places[form]), []).append(form)

    def draw(self, random: np.random.Generator) -> NDArray[np.intp]:
        """A batch's forms."""
        corpus, size = self._corpus, self._recipe.batch_size
        forms = self._between(0, len(self.probabilities), size, random)
        together = int(size * self._recipe.same_country_share)
        for start in range(0, together, _RUN):
            if (country := corpus.containers[corpus.form_places[forms[start]], 1]) != NONE:
                run = forms[start : min(start + _RUN, together)]
                run[:] = self._between(self._starts[country], self._starts[corpus.ends[country]], len(run), random)
        return forms

    def view(self, form: int, row: int, alone: bool, random: Random) -> View:
        """`alone` says that the place has no other name, so that the form unchanged would teach nothing."""
        recipe, name = self._recipe, self._text(form)
        qualifiers = self._qualifiers(row, random) if random.random() < recipe.qualified_share else ()
        text = name
        if random.random() < recipe.typo_share or (recipe.typo_share and alone and not qualifiers):
            text = misspelt(name, self._corpus, random)
        written = self._transform(text, qualifiers, random)
        if qualifiers and fold(written) in self._corpus.held_out:
            return View(name, (), False)
        return View(written, qualifiers, text != name)

    def _qualifiers(self, row: int, random: Random) -> tuple[int, ...]:
        """Type-conditioned: a city takes its division, its country or both; a division its country; a country none."""
        division, country = self._containers[row, 0], self._containers[row, 1]
        if division == NONE or country == NONE:
            outers: tuple[int, ...] = (max(division, country),)
        else:
            outers = random.choice([(division, country), (division,), (division,), (country,), (country,)])
        return tuple(outer for outer in outers if outer != NONE and self._starts[outer] < self._starts[outer + 1])

    def _transform(self, name: str, qualifiers: tuple[int, ...], random: Random) -> str:
        """The identity-preserving transformations: abbreviation, reversed order, commas and lower case."""
        recipe = self._recipe
        if qualifiers:
            parts = [name]
            for outer in qualifiers:
                abbreviated = outer in self._codes and random.random() < recipe.abbreviation_share
                parts.append(self._text(random.choice(self._codes[outer]) if abbreviated else self._starts[outer]))
            if random.random() < recipe.reversal_share:
                parts.reverse()
            name = (", " if random.random() < recipe.comma_share else " ").join(parts)
        return name.lower() if random.random() < recipe.lowercase_share else name

    def _between(self, low: int, high: int, count: int, random: np.random.Generator) -> NDArray[np.intp]:
        drawn = random.uniform(self._before[low], self._before[high], count)
        return np.minimum(np.searchsorted(self._before, drawn, side="right"), high) - 1


def misspelt(name: str, corpus: Corpus, random: Random) -> str:
    """A typo that spells no other name, trained on or held out; failing that, the name."""
    if len(name) < SHORTEST_MISSPELT:
        return name
    typo = misspell(name, random)
    return name if fold(typo) in corpus.known else typo
