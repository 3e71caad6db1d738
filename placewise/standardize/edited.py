"""Trusting alias edits. The ranker doubts ordinary words and odd names, but someone has vouched for these."""

from placewise.release.snapshot import Snapshot
from placewise.standardize.phrase import Phrase
from placewise.standardize.ranker import Scored
from placewise.standardize.readings import Reading


def trusting_edits(scored: Scored, phrase: Phrase, snapshot: Snapshot) -> Scored:
    """If an added alias and its qualifiers explain the whole phrase, only readings as exact can compete."""
    pairs = list(zip(scored.candidates.places, scored.candidates.readings, strict=True))
    added = [
        row in snapshot.edited and reading.used == phrase.all and _is_added(row, reading, phrase, snapshot)
        for row, reading in pairs
    ]
    if not any(added):
        return scored
    kept = [
        probability if reading.used == phrase.all and not reading.name.nearest else 0.0
        for probability, (_, reading) in zip(scored.probabilities, pairs, strict=True)
    ]
    share = max(0.0, 1 - sum(kept)) / sum(added)
    return scored._replace(probabilities=[each + share * own for each, own in zip(kept, added, strict=True)], none=0.0)


def _is_added(row: int, reading: Reading, phrase: Phrase, snapshot: Snapshot) -> bool:
    name = reading.name
    key = "".join(phrase.keys[name.start : name.end])
    return key in snapshot.edited[row].added and (not name.nearest or name.nearest[row][0] == key)
