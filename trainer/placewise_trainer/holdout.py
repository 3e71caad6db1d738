"""Aliases that the encoder never trains on. They measure it, and show the ranker what an unknown spelling is like."""

from placewise.places import Alias, AliasKind
from placewise.release.columns import hash_key
from placewise.text import fold

ONE_IN = 40


def is_held_out(alias: Alias) -> bool:
    """Decided by the folded form, so every spelling and every place that shares it falls on the same side."""
    return alias.kind in (AliasKind.ALTERNATE, AliasKind.TRANSLATION) and hash_key(fold(alias.text)) % ONE_IN == 0
