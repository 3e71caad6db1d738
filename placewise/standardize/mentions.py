"""Mentions: runs of a phrase's words that are, exactly or nearly, the name of some places."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from placewise.places import AliasKind
from placewise.release.alias_table import KIND_BITS, KIND_MASK
from placewise.release.place_table import NONE, WELL_KNOWN, PlaceTable, Trait
from placewise.release.snapshot import Snapshot
from placewise.standardize.phrase import Phrase

LONGEST_NAME = 10  # words
SIMILAR = len(AliasKind)  # the kind of an entry that the encoder found
# Plain integers, since looking up an enum's member takes longer than the comparison that it is for.
_PRINCIPAL, _RESPELLED, TRANSLITERATION = int(Trait.PRINCIPAL), int(AliasKind.RESPELLED), int(AliasKind.TRANSLITERATION)


class Likeness(NamedTuple):
    """How near a misspelling is to one of a place's names."""

    cosine: float
    cosine_behind_best: float
    edit_similarity: float
    edit_similarity_behind_best: float
    edits: float
    one_edit: float
    jaro_winkler: float
    is_prefix: float  # of the name
    extends_name: float
    canonical_similarity: float


@dataclass(slots=True, eq=False)
class Mention:
    start: int
    end: int
    mask: int
    entries: Sequence[int]  # as in the alias table
    as_written: bool = True  # false when only the transliteration matched
    nearest: dict[int, tuple[str, Likeness]] | None = None  # by place, for a mention that the encoder found
    by_core: bool = False  # the entries are the metros of the cities named
    plausible: bool = True  # false for an ordinary word in running text ("in"), or a chance transliteration
    inside: float = 0.0  # the prominence of a longer name around it: "Mexico" in "New Mexico"


def exact_mentions(phrase: Phrase, snapshot: Snapshot) -> list[Mention]:
    """Ordered by start, then longest first."""
    entries_of, glued, found = snapshot.entries, phrase.glued, []
    for start in reversed(range(phrase.count)):
        spelt = folded = ""
        mask = 0
        for last in range(start, min(start + LONGEST_NAME, phrase.count)):
            spelt += phrase.spelt[last]
            mask |= 1 << last
            crosses_break = phrase.breaks & mask & mask - 1
            if crosses_break and len(spelt) <= 2 * mask.bit_count():
                # "MA/RI" is two codes, not a name, but a team may have vouched for "R&D".
                if mask == phrase.all and crosses_break & phrase.ampersands == crosses_break:
                    own = [entry for entry in entries_of(spelt) if snapshot.has_own_names(entry >> KIND_BITS)]
                    found += [Mention(start, last + 1, mask, own)] if own else []
                break
            if not phrase.is_ascii:
                folded += phrase.keys[last]
                # A few characters cut out of a Chinese word transliterate to some village's name far too often.
                if folded != spelt and not glued & (1 << start | 2 << last) and (entries := entries_of(folded)):
                    found.append(Mention(start, last + 1, mask, entries, as_written=False))
            entries = entries_of(spelt)
            if crosses_break:  # "Denver, CO" is not "Denver Co."
                entries = [entry for entry in entries if entry & KIND_MASK != _RESPELLED]
            if entries:
                found.append(Mention(start, last + 1, mask, entries))
    found.reverse()
    _weigh(found, phrase, snapshot.places)
    return found


def not_negated(mentions: Sequence[Mention], phrase: Phrase) -> Sequence[Mention]:
    """Without what follows "not" or "formerly", unless the phrase names nothing else."""
    negated = 0
    for mention in mentions:
        if phrase.negated >> mention.start & 1:
            negated |= mention.mask
    kept = [mention for mention in mentions if mention.mask & negated != mention.mask]
    return kept if any(mention.plausible and not mention.nearest for mention in kept) else mentions


def metro_mentions(mentions: Iterable[Mention], places: PlaceTable, by_suburbs: bool) -> list[Mention]:
    """The same words, standing for the metros of the principal cities they name, or of well-known suburbs too."""

    def names_metro(row: int) -> bool:
        is_suburb = by_suburbs and places.metros[row] != NONE and places.prominences[row] >= WELL_KNOWN
        return is_suburb or bool(places.traits[row] & _PRINCIPAL)

    found = []
    for mention in mentions:
        cities = [entry for entry in mention.entries if names_metro(entry >> KIND_BITS)]
        if cities:
            metros = {entry >> KIND_BITS: places.metros[entry >> KIND_BITS] for entry in cities}
            entries = [metros[entry >> KIND_BITS] << KIND_BITS | entry & KIND_MASK for entry in cities]
            nearest = mention.nearest and {metro: mention.nearest[city] for city, metro in metros.items()}
            found.append(replace(mention, entries=entries, nearest=nearest, by_core=True))
    return found


def _weigh(mentions: list[Mention], phrase: Phrase, places: PlaceTable) -> None:
    ordinary = phrase.vocabulary | phrase.numeric | phrase.common & (phrase.lower if phrase.has_case else phrase.all)
    shouted = phrase.upper if phrase.has_case else 0
    around: list[Mention] = []  # the earlier mentions of several words that reach this far
    for mention in mentions:
        mask, entries = mention.mask, mention.entries
        if mask & ordinary == mask and mask & shouted != mask:
            mention.plausible = phrase.stands_alone(mention.start, mention.end) and mask & phrase.vocabulary != mask
        elif phrase.is_ascii and entries[0] & KIND_MASK == TRANSLITERATION:
            mention.plausible = any(entry & KIND_MASK != TRANSLITERATION for entry in entries)
        if around:
            around = [longer for longer in around if longer.end > mention.start]
        for longer in around:
            if longer.mask & mask == mask != longer.mask:
                mention.inside = max(mention.inside, places.prominences[longer.entries[0] >> KIND_BITS])
        if mask & mask - 1:
            around.append(mention)
