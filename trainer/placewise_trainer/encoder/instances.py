"""Training instances (the paper's section 5.6): a place, a view of one of its names, and a constructed negative.

The paper's case and comma transformations vanish in folding, so views here add, abbreviate and reorder qualifiers.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from placewise.encoder import encode_keys, phrase_prompts
from placewise.places import AliasKind
from placewise.release.place_table import NONE
from placewise.text import Script
from placewise_trainer.encoder.corpus import Corpus, Form
from placewise_trainer.encoder.recipe import EncoderRecipe
from placewise_trainer.typos import misspell

_RUN = 256  # places drawn together from one country
_SHORTEST_MISSPELT = 4


class Instance(NamedTuple):
    text: str
    script: Script
    source: int  # the key that the view was made from
    qualifier: int  # the smallest container that the view names, or NONE
    place: int
    names: list[int]  # keys that stand for the place
    negative: int  # a place with the same name, or NONE


class Batch(NamedTuple):
    """Documents are the instances' places, in order, then the constructed negatives."""

    texts: NDArray[np.uint8]
    prompts: NDArray[np.int32]
    sources: NDArray[np.int64]
    qualifiers: NDArray[np.int64]
    places: NDArray[np.int64]  # [documents]
    names: NDArray[np.int64]  # [documents, names_per_place]
    owners: NDArray[np.int64]  # [documents]: the instance that each was drawn for


def dominates(prominence: float, other: float, gamma: float) -> bool:
    """Equation 7, on log10 prominences: a namesake is a negative only for a place gamma times as prominent."""
    return prominence >= other + math.log10(gamma)


class InstanceGenerator:
    def __init__(self, corpus: Corpus, recipe: EncoderRecipe) -> None:
        self._corpus, self._recipe = corpus, recipe
        self._known = set(corpus.keys)
        self._prominences = corpus.prominences.tolist()
        self._containers = corpus.containers.tolist()
        self._namesakes = defaultdict(list)
        for row, names in enumerate(corpus.names):
            for key in names:
                self._namesakes[key].append(row)
        counts = np.array([len(names) for names in corpus.names])
        weights = 10.0 ** (corpus.prominences * recipe.prominence_exponent) * counts**recipe.alias_exponent
        self._cumulative = np.cumsum(weights * (counts > 0))

    def batch(self, step: int) -> Batch:
        """The same for the same seed and step, so a resumed run continues exactly."""
        random = Random(f"{self._recipe.seed} {step}")
        instances = [self.instance(row, random) for row in self._draw_places(step)]
        owners = [at for at, instance in enumerate(instances) if instance.negative != NONE]
        padded = [[instances[at].source] * self._recipe.names_per_place for at in owners]
        return Batch(
            encode_keys([instance.text for instance in instances]),
            phrase_prompts([instance.script for instance in instances]),
            np.array([instance.source for instance in instances]),
            np.array([instance.qualifier for instance in instances]),
            np.array([instance.place for instance in instances] + [instances[at].negative for at in owners]),
            np.array([instance.names for instance in instances] + padded),
            np.array([*range(len(instances)), *owners]),
        )

    def instance(self, row: int, random: Random) -> Instance:
        recipe, forms, names = self._recipe, self._corpus.forms[row], self._corpus.names[row]
        form = forms[0] if random.random() < recipe.name_weight else random.choice(forms)
        text = self._corpus.keys[form.key]
        qualified = random.random() < recipe.qualified_share
        others = [key for key in names if key != form.key]
        if len(text) >= _SHORTEST_MISSPELT and (random.random() < recipe.typo_share or not (others or qualified)):
            typo = misspell(text, random)
            text = text if typo in self._known else typo
        # An unchanged name would match its own vector and teach nothing, so it has to find the place's other names.
        # Some still meet their own, which is how a popular place learns to outscore its namesakes.
        changed = qualified or text != self._corpus.keys[form.key]
        own = form.key in names and (changed or not others or random.random() < 0.1)
        chosen = [form.key] * own + others[:1] + random.sample(others[1:], min(len(others[1:]), recipe.names_per_place))
        text, qualifier = self._qualify(text, row, random) if qualified else (text, NONE)
        negative = self._negative(row, form, qualifier, random) if own else NONE
        chosen = (chosen * recipe.names_per_place)[: recipe.names_per_place]
        return Instance(text, Script(form.script), form.key, qualifier, row, chosen, negative)

    def _draw_places(self, step: int) -> list[int]:
        random = np.random.default_rng([self._recipe.seed, step])
        size, countries = self._recipe.batch_size, self._corpus.containers[:, 1]
        rows = np.searchsorted(self._cumulative, random.random(size) * self._cumulative[-1])
        for start in range(0, int(size * self._recipe.same_country_share), _RUN):
            if (country := countries[rows[start]]) != NONE:
                low, high = self._cumulative[[country, np.flatnonzero(countries == country)[-1]]]
                run = rows[start : min(start + _RUN, int(size * self._recipe.same_country_share))]
                run[:] = np.searchsorted(self._cumulative, random.uniform(low, high, len(run)))
        drawn: list[int] = rows.tolist()
        return drawn

    def _qualify(self, text: str, row: int, random: Random) -> tuple[str, int]:
        containers: Sequence[int] = [outer for outer in self._containers[row] if outer != NONE]
        if len(containers) == 2:
            containers = random.choice([containers, containers[:1], containers[:1], containers[1:], containers[1:]])
        parts = [text]
        for outer in containers:
            forms = self._corpus.forms[outer]
            codes = [form for form in forms if form.kind == AliasKind.CODE]
            parts.append(self._corpus.keys[(random.choice(codes) if codes and random.random() < 0.5 else forms[0]).key])
        return "".join(parts[::-1] if random.random() < 0.12 else parts), containers[0] if containers else NONE

    def _negative(self, row: int, form: Form, qualifier: int, random: Random) -> int:
        """A namesake that the qualifier rules out, or that the place dominates."""
        if not self._recipe.document_fields:
            return NONE  # namesakes then have the same vector
        other = random.choice(self._namesakes[form.key])
        if qualifier != NONE and qualifier not in (other, *self._containers[other]):
            return other
        return other if dominates(self._prominences[row], self._prominences[other], self._recipe.dominance) else NONE
