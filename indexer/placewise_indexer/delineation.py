"""A user's own metropolitan areas: a CSV file that lists each metro's cities or divisions."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from placewise.errors import PlacewiseError
from placewise.places import PlaceType
from placewise.spreadsheet import read_csv
from placewise_indexer.metros import make_metro
from placewise_indexer.records import PlaceRecord, id_forms

COLUMNS = ("metro", "place_id")

Found = TypeVar("Found")


def read_listing(
    path: Path, find: Callable[[str], Found | None], may_lack: Callable[[str], bool] = lambda _: False
) -> dict[Found, str]:
    """The metro of each listed place. A bare number is a GeoNames id."""
    listed: dict[Found, str] = {}
    names: dict[str, str] = {}
    for line, (name, place_id), _ in read_csv(path, COLUMNS):
        forms = (*id_forms(place_id), *id_forms(f"geonames:{place_id}"))
        place = next((found for found in map(find, forms) if found is not None), None)
        if place is None and any(map(may_lack, forms)):
            continue
        if not name or place is None:
            problem = f"no place has the id {place_id!r}" if name else "the metro's name is empty"
            raise PlacewiseError(f"{path}, line {line}: {problem}")
        name = names.setdefault(name.casefold(), name)
        if listed.setdefault(place, name) != name:
            raise PlacewiseError(f"{path}, line {line}: {place_id} is already in {listed[place]!r}")
    if not listed:
        raise PlacewiseError(f"{path} lists no metro")
    return listed


def read_delineation(
    path: Path, places: Mapping[str, PlaceRecord], may_lack: Callable[[str], bool]
) -> list[PlaceRecord]:
    """A division stands for all its cities. A metro's largest city is its core, which gives it its id."""
    listed = read_listing(path, places.get, may_lack)
    members = defaultdict(list)
    for city in sorted(places.values(), key=lambda record: (-(record.popularity or record.population), record.id)):
        if city.type is PlaceType.CITY and (holders := [place for place in (city, *city.lineage()) if place in listed]):
            members[listed[holders[0]]].append(city)
    if empty := set(listed.values()) - set(members):
        raise PlacewiseError(
            f"{path}: no city of the gazetteer is in {min(empty)!r}; list its cities or another division"
        )
    return [make_metro(cities, name) for name, cities in members.items()]
