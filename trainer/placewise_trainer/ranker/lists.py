"""Training lists: the candidates that the serving code finds for generated phrases, with the right ones marked."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from placewise.release.snapshot import Snapshot
from placewise.standardize.bias import BIAS_FEATURES, Bias
from placewise.standardize.candidates import CandidateFinder, Candidates
from placewise.standardize.mentions import exact_mentions
from placewise.standardize.phrase import Phrase
from placewise.standardize.ranker import Ranker, dense_features
from placewise.standardize.similar import Doubt, needs_encoder, similar_mentions, whole_phrase_hits
from placewise_trainer.ranker.phrases import Example

FIRST, FURTHER = 0, 1  # the ranker's outputs


class TrainingList(NamedTuple):
    """One softmax. With no right candidate, its answer is "none of these"."""

    output: int
    features: NDArray[np.float16]
    bias: NDArray[np.float32]
    right: NDArray[np.bool_]


class ListMaker:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._finder = CandidateFinder(snapshot.places)

    def exact(self, example: Example, bias: Bias | None) -> list[TrainingList]:
        phrase = Phrase(example.text, self._snapshot.vocabulary)
        mentions = exact_mentions(phrase, self._snapshot)
        return _lists(self._finder.find(phrase, mentions, self._finder.everywhere, bias, False), example, bias)

    def searched(self, example: Example, bias: Bias | None, gate: Ranker) -> list[TrainingList]:
        """Only for the phrases that serving would send to the encoder, so that the ranker is calibrated on those."""
        phrase, scope = Phrase(example.text, self._snapshot.vocabulary), self._finder.everywhere
        mentions = exact_mentions(phrase, self._snapshot)
        [scored] = gate.score([self._finder.find(phrase, mentions, scope, bias, False)])
        if not needs_encoder(phrase, scored):
            return []
        doubt = Doubt(phrase, mentions, scored.none, scope, self._snapshot.places)
        mentions += similar_mentions([doubt], self._snapshot)[0]
        return _lists(self._finder.find(phrase, mentions, scope, bias, True), example, bias)

    def dense(self, examples: Iterable[Example]) -> list[TrainingList]:
        lists = []
        for text, answers in examples:
            phrase = Phrase(text, self._snapshot.vocabulary)
            if any(phrase.keys) and (hits := whole_phrase_hits([phrase], [self._finder.everywhere], self._snapshot)[0]):
                features = dense_features(hits, self._snapshot.places).astype(np.float16)
                right = np.array([hit.place in answers for hit in hits])
                lists.append(TrainingList(FIRST, features, _unbiased(hits), right))
        return lists


def _lists(candidates: Candidates, example: Example, bias: Bias | None) -> list[TrainingList]:
    rows, readings = candidates.places, candidates.readings
    if not rows:
        return []
    features = candidates.features.astype(np.float16)
    found = [row for row in dict.fromkeys(example.answers) if row in rows]
    right = np.isin(rows, found[:1])
    lists = [TrainingList(FIRST, features, bias.features(rows) if bias else _unbiased(rows), right)]

    def fullest(answer: int, among: Iterable[int]) -> int | None:
        own = (at for at in among if rows[at] == answer)
        return max(own, key=lambda at: (readings[at].used.bit_count(), readings[at].name.mask), default=None)

    if not found or (first := fullest(found[0], range(len(rows)))) is None:
        return lists
    left = [at for at, reading in enumerate(readings) if not reading.name.mask & readings[first].used]
    for answer in found[1:]:
        if (best := fullest(answer, left)) is not None:
            rivals = [at for at in left if readings[at].name.mask & readings[best].name.mask]
            lists.append(TrainingList(FURTHER, features[rivals], _unbiased(rivals), np.array(rows)[rivals] == answer))
            left = [at for at in left if not readings[at].name.mask & readings[best].used]
    if left:
        lists.append(TrainingList(FURTHER, features[left], _unbiased(left), np.zeros(len(left), bool)))
    return lists


def _unbiased(rows: Sequence[object]) -> NDArray[np.float32]:
    return np.zeros((len(rows), len(BIAS_FEATURES)), np.float32)
