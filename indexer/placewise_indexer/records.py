"""What a source says about a place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from placewise.geo import Point
from placewise.places import Alias, AliasKind, PlaceType

_ALTERNATE = AliasKind.ALTERNATE  # read once: there are a million


@dataclass(slots=True, eq=False)
class PlaceRecord:
    id: str
    name: str
    type: PlaceType
    parent: "PlaceRecord | None" = None
    region_code: str = ""
    location: Point | None = None
    population: int = 0
    weight: float = 1.0  # how much more often than its population suggests people name the place
    capital: bool = False
    aliases: list[Alias] = field(default_factory=list)
    translations: dict[str, str] = field(default_factory=dict)  # by lower-case BCP 47 tag
    members: "Sequence[PlaceRecord]" = ()  # what it holds besides its children: a metro's cities, a city's boroughs
    is_own: bool = False  # from a team's ontology
    own_type: str = ""  # a team's word for it
    popularity: float = 0.0  # a team's measure of prominence, scaled to people; it stands in for the population

    def lineage(self) -> "list[PlaceRecord]":
        """The parent, its parent and so on."""
        found = []
        outer = self.parent
        while outer:
            found.append(outer)
            outer = outer.parent
        return found


def alternate(text: str) -> Alias:
    """An unverified name, of the kind that its form suggests."""
    kind = _ALTERNATE
    if text.isascii():
        if text.isupper() and len(text) <= 4:
            kind = AliasKind.RARE_CODE
        elif text.islower():  # GeoNames keeps its own machine transliterations in lower case ("bwstn")
            kind = AliasKind.TRANSLITERATION
    return Alias(text, kind)


def id_forms(written: str) -> tuple[str, ...]:
    """What an id in a file may stand for: data frames save 12 as 12.0, and people write GeoNames:12."""
    return written, written.removesuffix(".0"), written.lower()


def find_place(places: Mapping[str, PlaceRecord], written: str) -> PlaceRecord | None:
    return places.get(written) or next(filter(None, map(places.get, id_forms(written))), None)
