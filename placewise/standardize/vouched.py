"""Trusting a team's own names. The ranker doubts ordinary words and odd names, but someone has vouched for these."""

from placewise.places import AliasKind
from placewise.release.alias_table import KIND_BITS, KIND_MASK
from placewise.release.snapshot import Snapshot
from placewise.standardize.phrase import Phrase
from placewise.standardize.ranker import Scored
from placewise.standardize.readings import Reading

_LEAST = 1e-30  # so that candidates whose probabilities underflow still share


def trusting_vouched(scored: Scored, phrase: Phrase, snapshot: Snapshot) -> Scored:
    """If such a name and its qualifiers explain the whole phrase, only readings as exact can compete with it."""
    readings = scored.candidates.readings
    entries = (entry for reading in dict.fromkeys(readings) for entry in reading.entries)
    vouched = [
        probability + _LEAST if reading.used == phrase.all and _is_vouched(entry, reading, phrase, snapshot) else 0.0
        for probability, reading, entry in zip(scored.probabilities, readings, entries, strict=True)
    ]
    if not any(vouched):
        return scored
    kept = [
        probability if reading.used == phrase.all and not reading.name.nearest else 0.0
        for probability, reading in zip(scored.probabilities, readings, strict=True)
    ]
    scale = max(0.0, 1 - sum(kept)) / sum(vouched)
    return scored._replace(
        probabilities=[each + own * scale for each, own in zip(kept, vouched, strict=True)], none=0.0
    )


def _is_vouched(entry: int, reading: Reading, phrase: Phrase, snapshot: Snapshot) -> bool:
    """An alias from an edit, or a name, code or alias from a team's ontology."""
    name, row, kind, places = reading.name, entry >> KIND_BITS, entry & KIND_MASK, snapshot.places
    if row in snapshot.edited:
        key = "".join(phrase.keys[name.start : name.end])
        if key in snapshot.edited[row].added and (not name.nearest or name.nearest[row][0] == key):
            return True
    if kind > AliasKind.CURATED or not (places.own and places.own[row]):
        return False
    # A team that lists Remote without coordinates means what its users mean. With them, it is a village in Oregon.
    is_nowhere = phrase.nowhere_words & name.mask == name.mask
    return not (is_nowhere and kind == AliasKind.NAME and places.place(row).location)
