"""What the alias table may still answer when the encoder, which would have read the misspelt words, is down."""

from collections.abc import Sequence

from placewise.places import AliasKind, PlaceType
from placewise.release.alias_table import KIND_BITS, KIND_MASK
from placewise.release.place_table import WELL_KNOWN, PlaceTable
from placewise.standardize.mentions import Mention
from placewise.standardize.phrase import Phrase, between
from placewise.standardize.readings import Reading
from placewise.standardize.similar import unknown_words


def could_mislead(
    phrase: Phrase, mentions: Sequence[Mention], chosen: Sequence[tuple[int, Reading]], places: PlaceTable
) -> bool:
    """Whether the words that the chosen places' readings leave unread could make the first of them a mere namesake.

    They could not if they stand apart from a qualified name ("Boston, MA, Eartth"), or before a state or country,
    which is then broader than what was meant but not elsewhere.
    """
    unread = unknown_words(phrase, [mention for mention in mentions if _is_no_typo(mention, places)])
    for _, each in chosen:
        unread &= ~each.used
    if not unread:
        return False
    row, reading = chosen[0]
    name = reading.name
    if unread & phrase.beside(name.start, name.end):
        return True  # "Wset Virginia"
    if places.types[row] <= PlaceType.ADMIN1 and not unread >> name.start:
        return False
    return not reading.qualifiers or bool(unread & between(reading.used))  # "Paris, Texs", "Portland, Miane, USA"


def _is_no_typo(mention: Mention, places: PlaceTable) -> bool:
    """A typo often spells the name of some village, or a rare name of some city."""
    top = mention.entries[0]
    return places.prominences[top >> KIND_BITS] >= WELL_KNOWN and top & KIND_MASK < AliasKind.ALTERNATE
