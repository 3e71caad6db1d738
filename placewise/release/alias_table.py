"""The exact alias table: from a key to the places that go by it."""

from collections.abc import Iterable, Sequence
from operator import itemgetter

from placewise.places import Alias, AliasKind
from placewise.release.columns import Arrays, Index, Strings
from placewise.text import Script, script_of, spelling, transliterate

# An entry packs a place's row and an alias kind into one integer.
KIND_BITS = 4
KIND_MASK = (1 << KIND_BITS) - 1

# Codes and mechanical respellings add nothing to a search by similarity.
_NOT_EMBEDDED = (AliasKind.CODE, AliasKind.RARE_CODE, AliasKind.RESPELLED, AliasKind.TRANSLITERATION)
_SHORTEST_EMBEDDED = 4
# Reading an enum's member is slow, and a build comes through here for every alias.
_NAME, _TRANSLITERATION, _LATIN, _KIND = AliasKind.NAME, AliasKind.TRANSLITERATION, Script.LATIN, itemgetter(1)


def alias_keys(aliases: Iterable[Alias]) -> tuple[dict[str, AliasKind], list[str]]:
    """One place's keys with their best kinds, and those of them that get a vector, the canonical name first.

    An alias outside ASCII has two keys, its spelling and its transliteration, since many spellings fold alike.
    """
    keys: dict[str, AliasKind] = {}
    embedded: dict[str, None] = {}
    for text, kind in sorted(aliases, key=_KIND):
        spelt = spelling(text)
        folded = transliterate(spelt)
        if not folded or folded.isdigit():
            continue
        best = keys.setdefault(spelt, kind)
        if folded != spelt:
            if script_of(spelt) is _LATIN:  # "İstanbul" is as good as "Istanbul"
                keys[spelt] = keys[folded] = best = min(keys.get(folded, kind), best)
            else:
                keys.setdefault(folded, _TRANSLITERATION)
        if best is _TRANSLITERATION:
            keys[spelt] = kind
        if kind is _NAME or (kind not in _NOT_EMBEDDED and len(folded) >= _SHORTEST_EMBEDDED):
            embedded[folded] = None
    return keys, list(embedded)


class AliasTable:
    def __init__(self, arrays: Arrays) -> None:
        self._index = Index(arrays, "alias.by_key")
        self._texts = Strings(arrays, "alias.text")
        self._kinds = arrays["alias.kind"].data
        self._starts = arrays["alias.starts"].data

    def entries(self, key: str) -> Sequence[int]:
        """Most prominent place first."""
        return self._index.get(key)

    def of_place(self, row: int) -> list[Alias]:
        span = range(self._starts[row], self._starts[row + 1])
        return [Alias(self._texts[at], AliasKind(self._kinds[at])) for at in span]
