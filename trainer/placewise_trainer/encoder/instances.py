"""Training instances (the paper's section 5.6): a place, a view of one of its forms, and constructed negatives."""

from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from placewise.release.place_table import NONE
from placewise_trainer.encoder.corpus import Corpus
from placewise_trainer.encoder.negatives import Negatives, valid_answers
from placewise_trainer.encoder.positives import Positives, View
from placewise_trainer.encoder.recipe import EncoderRecipe


class Instance(NamedTuple):
    view: View
    names: list[int]  # the keys that stand for the place. A transformer reads the whole document instead
    negatives: list[tuple[int, int]]  # places, each with the key that stands for it


class Batch(NamedTuple):
    """Documents are the instances' places, in order, then the constructed negatives."""

    texts: list[str]
    scripts: NDArray[np.int32]
    places: NDArray[np.int32]  # [documents]
    names: NDArray[np.int32]  # [documents, names]
    masked: NDArray[np.intp]  # [2, pairs] of a query and a document that is neither its positive nor a negative
    log_priors: NDArray[np.float32]  # [documents]: of each place being drawn


class InstanceGenerator:
    def __init__(self, corpus: Corpus, recipe: EncoderRecipe) -> None:
        self._corpus, self._recipe = corpus, recipe
        self._positives = Positives(corpus, recipe)
        self._negatives = Negatives(corpus, recipe, self._positives.probabilities)
        self._names, self._starts = corpus.names.data, corpus.name_starts.data
        self._counts = corpus.name_counts(recipe.document_aliases).data
        priors = np.bincount(corpus.form_places, self._positives.probabilities, len(corpus.ends))
        self._log_priors = np.log(np.maximum(priors, 1e-12)).astype(np.float32)
        self._per_name = recipe.family == "compact"

    def batch(self, step: int) -> Batch:
        """The same for the same seed and step, so a resumed run continues exactly."""
        corpus, recipe = self._corpus, self._recipe
        random, forms = (
            Random(f"{recipe.seed} {step}"),
            self._positives.draw(np.random.default_rng([recipe.seed, step])),
        )
        rows, keys, width = corpus.form_places[forms], corpus.form_keys[forms], recipe.names_per_place
        drawn = enumerate(zip(forms.tolist(), rows.tolist(), keys.tolist(), strict=True))
        instances = [self._instance(form, row, key, turn, random) for turn, (form, row, key) in drawn]
        built = [(at, *negative) for at, instance in enumerate(instances) for negative in instance.negatives]
        owners, others, shown = np.array(built, np.int32).reshape(-1, 3).T
        places = np.concatenate([rows, others])
        names = np.array([(instance.names * width)[:width] for instance in instances], np.int32)
        masked = np.empty((2, 0), np.intp)
        if recipe.mask_valid_answers:
            qualifiers = np.array([(*instance.view.qualifiers, NONE)[0] for instance in instances], np.int32)
            masked = valid_answers(corpus, keys, qualifiers, places)
            masked = masked[:, np.concatenate([np.arange(len(rows)), owners])[masked[1]] != masked[0]]
        return Batch(
            [instance.view.text for instance in instances],
            corpus.form_scripts[forms],
            places,
            np.vstack([names, shown[:, None].repeat(width, axis=1)]),
            masked,
            self._log_priors[places],
        )

    def _instance(self, form: int, row: int, key: int, turn: int, random: Random) -> Instance:
        recipe, names = self._recipe, self._names_of(row) or [key]
        if self._per_name and random.random() < recipe.canonical_only_share:
            names = names[:1]
        others = [name for name in names if name != key]
        view = self._positives.view(form, row, self._per_name and not others, random)
        # An unchanged name would match its own vector and teach nothing, so it has to find the place's other names.
        # Some still meet their own, which is how a popular place learns to outscore its namesakes.
        unchanged = self._per_name and not (view.misspelt or view.qualifiers)
        shown = len(others) < len(names) and not (unchanged and others and random.random() < recipe.hidden_name_share)
        chosen = [key] * shown + others[:1]
        if (room := recipe.names_per_place - len(chosen)) > 0:
            chosen += others[1:] if len(others) <= room + 1 else random.sample(others[1:], room)
        # A namesake is a fair negative only beside a positive that shows the name and can be told from it.
        negatives = self._negatives.draw(row, key, view.qualifiers, shown and recipe.document_fields, turn, random)
        owns = [(other, own) for other in negatives if (own := self._names_of(other))]
        return Instance(view, chosen, [(other, key if key in own else own[0]) for other, own in owns])

    def _names_of(self, row: int) -> list[int]:
        return self._names[self._starts[row] : self._starts[row] + self._counts[row]].tolist()
