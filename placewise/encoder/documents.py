"""Entity documents (equation 4): what an encoder is told about a place."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from placewise.places import Alias, AliasKind, PlaceType
from placewise.release.place_table import PlaceTable
from placewise.text import spelling

BUCKETS = 32
VALIDATED = AliasKind.PART  # kinds up to this one are verified, or follow from the name

DocumentAliases = Literal["none", "validated", "all"]
_LAST_KIND = {"none": AliasKind.NAME, "validated": VALIDATED, "all": AliasKind.TRANSLATION}
_LABELS = {
    PlaceType.CONTINENT: "Continent",
    PlaceType.COUNTRY: "Country",
    PlaceType.ADMIN1: "Administrative Division 1",
    PlaceType.ADMIN2: "Administrative Division 2",
    PlaceType.METRO: "Metropolitan Area",
    PlaceType.CITY: "City",
}
_HIERARCHY = (PlaceType.ADMIN2, PlaceType.ADMIN1, PlaceType.COUNTRY)


def popularity_bucket(prominence: ArrayLike) -> NDArray[np.int32]:
    """Two buckets to each power of ten."""
    return np.clip(np.multiply(prominence, 2), 0, BUCKETS - 1).astype(np.int32)


def shown_aliases(aliases: Sequence[Alias], shown: DocumentAliases) -> list[Alias]:
    """The canonical name and the aliases that a document holds, the most trusted first."""
    return sorted((alias for alias in aliases if alias.kind <= _LAST_KIND[shown]), key=lambda alias: alias.kind)


def entity_document(places: PlaceTable, row: int, aliases: Sequence[Alias], with_fields: bool = True) -> str:
    """The aliases come last, so that a length limit cuts the least trusted of them first."""
    name = places.names[row]
    fields = [f"Name: {name}"]
    if with_fields:
        outers = [outer for outer in places.ancestors(row) if places.types[outer] in _HIERARCHY]
        fields += [f"{_LABELS[PlaceType(places.types[outer])]}: {places.names[outer]}" for outer in outers]
        fields.append(f"Popularity bucket: {popularity_bucket(places.prominences[row])}")
        fields.append(f"Type: {_LABELS[PlaceType(places.types[row])]}")
    distinct = {spelling(name): name}
    for alias in aliases:
        distinct.setdefault(spelling(alias.text), alias.text)
    if others := list(distinct.values())[1:]:
        fields.append(f"Also Known As: {'; '.join(others)}")
    return ", ".join(fields)
