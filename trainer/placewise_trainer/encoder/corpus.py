"""The gazetteer as the encoder's training sees it: the forms and names of each place, without the held-out ones."""

from functools import cached_property
from typing import get_args

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from xxhash import xxh3_64

from placewise.encoder.compact import place_prompts
from placewise.encoder.documents import DocumentAliases, shown_aliases
from placewise.places import AliasKind, PlaceType
from placewise.release.alias_table import alias_keys
from placewise.release.columns import Arrays, Strings
from placewise.release.place_table import NONE, PlaceTable
from placewise.text import fold, script_of, spelling, transliterate
from placewise_trainer.holdout import Holdout, Split

_SHOWN = get_args(DocumentAliases)


def compile_corpus(holdout: Holdout) -> Arrays:
    """The training tables, and beside them the arrays that `Corpus` reads."""
    aliases = holdout.aliases()
    tables = holdout.tables(aliases)
    places, embedded = PlaceTable(tables), Strings(tables, "vector.key")
    keys = {form: at for at, form in enumerate(holdout.splits)}
    forms: list[tuple[int, ...]] = []
    counts = np.repeat(np.diff(tables["vector.starts"])[:, None], len(_SHOWN), axis=1)
    for row in np.flatnonzero(counts[:, 0]).tolist():
        own: dict[str, tuple[int, ...]] = {}
        for at, (text, kind) in enumerate(aliases[row], int(tables["alias.starts"][row])):
            if kind is not AliasKind.RARE_CODE and (key := transliterate(spelt := spelling(text))):
                own.setdefault(spelt, (row, keys.setdefault(key, len(keys)), kind, script_of(text), at))
        forms += own.values()
        if counts[row, 0] > 1:  # names are in order of trust, so each choice of aliases is a prefix of them
            counts[row, :2] = 1, len(alias_keys(shown_aliases(aliases[row], "validated"))[1])
    containers = np.full((len(places), 2), NONE, np.int32)
    for row, parent in enumerate(places.parents):
        if parent != NONE:
            containers[row] = containers[parent]
            if places.types[parent] in (PlaceType.ADMIN1, PlaceType.COUNTRY):
                containers[row, int(places.types[parent] == PlaceType.COUNTRY)] = parent
    cases, columns = holdout.cases(Split.DEVELOPMENT), np.array(forms, np.int32).reshape(-1, 5).T.copy()
    return {
        **tables,
        **Strings.pack("corpus.keys", keys),
        **Strings.pack("corpus.development", (case.text for case in cases)),
        "corpus.development.places": np.array([case.place for case in cases], np.int32),
        "corpus.held_out": np.array(len(holdout.splits)),
        "corpus.forms": columns[:4],
        "corpus.form_aliases": columns[4],
        "corpus.names": np.array([keys[fold(embedded[at])] for at in range(len(embedded))], np.int32),
        "corpus.name_counts": counts.astype(np.int32),
        "corpus.containers": containers,
        "corpus.prompts": place_prompts(places),
    }


class Corpus:
    """A key is a folded text, known by its number. A form is a way to write a place; its first is the canonical one."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        keys = Strings(arrays, "corpus.keys")
        self.keys = [keys[at] for at in range(len(keys))]
        self.known = frozenset(self.keys)
        self.held_out = frozenset(self.keys[: int(arrays["corpus.held_out"])])
        self.prominences = arrays["place.prominence"]
        self.ends = arrays["place.end"]
        self.containers = arrays["corpus.containers"]  # [places, 2]: the first-level division and the country
        self.form_places, self.form_keys, self.form_kinds, self.form_scripts = arrays["corpus.forms"]
        self.form_starts = np.searchsorted(self.form_places, np.arange(len(self.ends) + 1))
        self.names = arrays["corpus.names"]  # the keys that can get a vector, place by place
        self.name_starts = arrays["vector.starts"]
        # [keys, places]: true where the place goes by the key
        self.bearers = csr_array(
            (np.ones(len(self.form_keys), bool), (self.form_keys, self.form_places)), (len(keys), len(self.ends))
        )

    def name_counts(self, shown: DocumentAliases) -> NDArray[np.int32]:
        """How many of each place's names its document holds."""
        return np.ascontiguousarray(self.arrays["corpus.name_counts"][:, _SHOWN.index(shown)])

    def written(self, form: int) -> str:
        return self._texts[self.arrays["corpus.form_aliases"][form]]

    def folded(self, form: int) -> str:
        return self.keys[int(self.form_keys[form])]

    def fingerprint(self) -> str:
        digest = xxh3_64()
        for name in ("corpus.keys", "corpus.forms", "corpus.prompts"):
            digest.update(self.arrays[name].tobytes())
        return digest.hexdigest()

    @cached_property
    def _texts(self) -> Strings:
        return Strings(self.arrays, "alias.text")
