"""The gazetteer as the encoder's training sees it: folded names, with the hierarchy and prompt of each place."""

from typing import NamedTuple

import numpy as np

from placewise.encoder import place_prompts
from placewise.places import AliasKind, PlaceType
from placewise.release.alias_table import AliasTable, alias_keys
from placewise.release.columns import Arrays, Lists, Strings
from placewise.release.place_table import NONE, PlaceTable
from placewise.text import Script, fold, script_of
from placewise_trainer.holdout import is_held_out


class Form(NamedTuple):
    """A way to write a place."""

    key: int  # index into Corpus.keys
    kind: int
    script: int


def compile_corpus(tables: Arrays) -> Arrays:
    places, aliases = PlaceTable(tables), AliasTable(tables)
    keys: dict[str, int] = {}
    forms: list[list[int]] = []
    names, held_out = [], []
    for row in range(len(places)):
        kept = []
        own: dict[tuple[int, int], Form] = {}
        for alias in aliases.of_place(row):
            if alias.kind is not AliasKind.RARE_CODE and (key := fold(alias.text)):
                form = Form(keys.setdefault(key, len(keys)), alias.kind, script_of(alias.text))
                if is_held_out(alias):
                    held_out.append((row, form.key, form.script))
                else:
                    kept.append(alias)
                    own.setdefault((form.key, form.script), form)
        forms.append([number for form in own.values() for number in form])
        names.append([keys[key] for key in alias_keys(kept)[1]])
    containers = np.full((len(places), 2), NONE, np.int32)  # each place's first-level division and country
    for row, parent in enumerate(places.parents):
        if parent != NONE:
            containers[row] = containers[parent]
            if places.types[parent] in (PlaceType.ADMIN1, PlaceType.COUNTRY):
                containers[row, int(places.types[parent] == PlaceType.COUNTRY)] = parent
    return {
        **Strings.pack("keys", keys),
        **Lists.pack("forms", forms),
        **Lists.pack("names", names),
        "held_out": np.array([case for case in held_out if case[1] not in names[case[0]]], np.int32).reshape(-1, 3),
        "containers": containers,
        "prompts": place_prompts(places),
        "prominences": tables["place.prominence"],
    }


class Corpus:
    def __init__(self, arrays: Arrays) -> None:
        keys, forms, names = Strings(arrays, "keys"), Lists(arrays, "forms"), Lists(arrays, "names")
        self.prompts = arrays["prompts"]
        self.prominences = arrays["prominences"]
        self.containers = arrays["containers"]
        self.keys = [keys[at] for at in range(len(keys))]
        self.names = [list(names[row]) for row in range(len(self.prompts))]  # the keys that get a vector
        self.forms = [
            [Form(*forms[row][at : at + 3]) for at in range(0, len(forms[row]), 3)] for row in range(len(self.prompts))
        ]
        self.held_out = [(row, key, Script(script)) for row, key, script in arrays["held_out"].tolist()]
