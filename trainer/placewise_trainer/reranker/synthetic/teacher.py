"""Building the catalogue: a pretrained sentence encoder extends the written kinds to words nobody listed."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from placewise_trainer.reranker.synthetic.catalogue import Catalogue
from placewise_trainer.reranker.synthetic.kinds import SERVES, SERVES_IN_PART, Kind, written_kinds
from placewise_trainer.reranker.synthetic.openstreetmap import Preset

TEACHER = "sentence-transformers/all-mpnet-base-v2"
SAME_KIND = 0.76  # the cosine from which an OpenStreetMap category is another name for a written kind
CHILD_KIND = 0.65  # from which it is a special case of one
RELATED_KIND = 0.5
SURE_WORD = 0.52  # the affinity from which a dictionary word is taken as a way to ask for a kind
TERM_RANK = 4  # a search term is kept if its category's kind is among this many that it resembles most
STORED_WIDTH = 128

Vectors = Mapping[str, NDArray[np.float32]]


def texts_to_embed(presets: Mapping[str, Preset], words: Iterable[str]) -> list[str]:
    texts = [text for kind in written_kinds().values() for text in (*_descriptions(kind), *kind.words)]
    texts += [text for preset in presets.values() for text in (*preset.names, *preset.terms)]
    return sorted({text.lower() for text in (*texts, *words)})


def build_catalogue(
    presets: Mapping[str, Preset], words: Sequence[str], vectors: Vectors, towns: list[str], cities: list[str]
) -> Catalogue:
    kinds = written_kinds()
    owners = _add_presets(kinds, presets, vectors)
    known = {text.lower() for kind in kinds.values() for text in _descriptions(kind)}
    names = list(kinds)
    terms = [(term, owners[key]) for key, preset in presets.items() for term in preset.terms if term not in known]
    unknown = [word for word in words if word not in known]
    term_affinities = _affinities([term for term, _ in terms], kinds, vectors, 3)
    word_affinities = _affinities(unknown, kinds, vectors, 3)
    for (term, owner), row in zip(terms, term_affinities, strict=True):
        if (row > row[names.index(owner)]).sum() < TERM_RANK:
            kinds[owner].phrases.setdefault("word", []).append(term)
    for word, row in zip(unknown, word_affinities, strict=True):
        if row.max() >= SURE_WORD and (kind := kinds[names[row.argmax()]]).written:
            kind.phrases.setdefault("word", []).append(word)
    texts = sorted({text.lower() for kind in kinds.values() for text in (*_descriptions(kind), *kind.words)})
    return Catalogue(kinds, towns, cities, texts, _narrowed(_stack(texts, vectors)))


def _add_presets(kinds: dict[str, Kind], presets: Mapping[str, Preset], vectors: Vectors) -> dict[str, str]:
    """Each preset joins the written kind that it names, or becomes a kind. Returns each one's kind."""
    names, owners = list(kinds), {}
    titles = [preset.names[0] for preset in presets.values()]
    closest, overall = _affinities(titles, kinds, vectors, 1), _affinities(titles, kinds, vectors, 3)
    for (key, preset), cosines, affinities in zip(presets.items(), closest, overall, strict=True):
        best = int((cosines + affinities).argmax())
        if cosines[best] >= SAME_KIND:
            owners[key] = names[best]
            kinds[names[best]].categories += [
                name for name in preset.names if name not in kinds[names[best]].categories
            ]
        else:
            owners[key] = key
            kinds[key] = Kind(list(preset.names), list(preset.names), written=False)
            if cosines[best] >= CHILD_KIND:
                kinds[key].parent, kinds[key].served_by = names[best], {names[best]: SERVES}
            elif cosines[best] >= RELATED_KIND:
                kinds[key].served_by = {names[best]: SERVES_IN_PART}
        kinds[owners[key]].brands += preset.brands
    return owners


def _affinities(texts: Sequence[str], kinds: Mapping[str, Kind], vectors: Vectors, count: int) -> NDArray[np.float32]:
    """[texts, kinds]: the mean cosine with the `count` closest of a kind's descriptions."""
    asked = _stack(texts, vectors)
    cosines = (asked @ _stack(_descriptions(kind), vectors).T for kind in kinds.values())
    return np.column_stack([np.sort(each, axis=1)[:, -count:].mean(axis=1) for each in cosines])


def _descriptions(kind: Kind) -> list[str]:
    return [*kind.categories, *(phrase for phrases in kind.phrases.values() for phrase in phrases)]


def _stack(texts: Sequence[str], vectors: Vectors) -> NDArray[np.float32]:
    return np.array([vectors[text.lower()] for text in texts])


def _narrowed(matrix: NDArray[np.float32]) -> NDArray[np.float32]:
    centred = matrix - matrix.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, -STORED_WIDTH:]
    narrow = centred @ axes
    return np.asarray(narrow / np.linalg.norm(narrow, axis=1, keepdims=True), dtype=np.float32)
