"""What a source says about a place."""

from dataclasses import dataclass, field

from placewise.geo import Point
from placewise.places import Alias, PlaceType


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
    members: "list[PlaceRecord]" = field(default_factory=list)  # of a metro, its core city first

    def lineage(self) -> "list[PlaceRecord]":
        """The parent, its parent and so on."""
        found = []
        outer = self.parent
        while outer:
            found.append(outer)
            outer = outer.parent
        return found
