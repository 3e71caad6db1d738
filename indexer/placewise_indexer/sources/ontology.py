"""A team's own ontology: a row for each place, with its own id, type, parent, aliases and prominence."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from placewise.places import Alias, AliasKind, PlaceType
from placewise_indexer.records import PlaceRecord, alternate
from placewise_indexer.sources import cells
from placewise_indexer.sources.fetching import SourceFile
from placewise_indexer.sources.problems import Problems
from placewise_indexer.sources.rows import TRANSLATED, read_rows

LARGEST_CITY = 10_000_000  # people: the ranker was fitted to populations, so a team's measure is scaled to them
LARGEST_PLACE = 2_000_000_000
UNSIZED = 100_000  # people, in a source that gives no size at all: what a team lists is well known to its users
_LARGEST_PROMINENCE = 1e300


class Entry(NamedTuple):
    """A place whose links to others are still ids, and whose level is still open."""

    place: PlaceRecord
    file: str
    number: int
    parent_id: str
    metro_id: str
    member_ids: Sequence[str]

    @property
    def where(self) -> str:
        return f"{self.file} {self.number}"


def read_ontology(file: SourceFile, problems: Problems) -> list[Entry]:
    @cache
    def some_cell(column: str, test: Callable[[Any], bool]) -> bool:
        return any(test(row.get(column)) for _, row in read_rows(file, Problems())[1])

    label, rows = read_rows(file, problems)
    entries, number = [], 0
    for number, row in rows:
        try:
            entries.append(_entry(row, label, number, some_cell))
        except ValueError as error:
            problems.add(f"{label} {number}", str(error))
            with suppress(ValueError):  # its children are not to be reported as well
                entries.append(_entry({"id": row.get("id"), "name": "faulty"}, label, number, some_cell))
    if not number:
        problems.add(file.label, "it lists no place")
    return entries


def scale_prominence(places: Sequence[PlaceRecord]) -> None:
    """One source's, keeping its ratios. A place stays below the city or division of another source that it is in."""
    cities = [place for place in places if place.type is PlaceType.CITY]
    if not any(place.popularity or place.population for place in places):
        for city in cities:
            city.popularity = UNSIZED
    elif largest := max((city.popularity for city in cities), default=0) or max(place.popularity for place in places):
        for place in places:
            place.popularity = min(place.popularity / largest * LARGEST_CITY, LARGEST_PLACE)
    own = set(places)
    for place in places:
        outer = place.parent
        while place.popularity and outer and outer in own:
            outer = outer.parent
        if place.popularity and outer and outer.population:
            place.popularity = min(place.popularity, outer.population / 2)


def _entry(row: Mapping[str, Any], file: str, number: int, some_cell: Callable[..., bool]) -> Entry:
    """The rest of its column says whether "Paris, TX" is two values, and whether 1,234 is a thousand."""
    get, text = row.get, cells.text

    def texts(column: str) -> list[str]:
        has_commas = isinstance(cell := get(column), str) and "," in cell
        return cells.texts(cell, column, by_commas=has_commas and not some_cell(column, cells.is_divided))

    grouped = cells.is_grouped(get("prominence")) and not some_cell("prominence", cells.has_decimals)
    if not (place_id := text(get("id"), "id")):
        raise ValueError("the id is missing")
    if "|" in place_id:
        raise ValueError("an id cannot hold |, which divides the ids in a list")
    name = cells.name(get("name"))
    code = text(get("region_code"), "region_code")
    place = PlaceRecord(
        place_id,
        name,
        PlaceType.CITY,
        region_code=code and cells.region_code(code),
        location=cells.coordinates(get("latitude"), get("longitude")),
        population=round(cells.number(get("population"), "population", 0, cells.MOST_PEOPLE, grouped=True) or 0),
        capital=text(get("capital"), "capital").lower() in ("true", "yes", "1"),
        aliases=[
            *(Alias(each, AliasKind.CODE) for each in texts("codes")),
            *(Alias(each, AliasKind.CURATED) for each in texts("aliases")),
            *map(alternate, texts("alternate_names")),
        ],
        is_own=True,
        own_type=sys.intern(text(get("type"), "type")),
        popularity=cells.number(get("prominence"), "prominence", 0, _LARGEST_PROMINENCE, grouped=grouped) or 0.0,
    )
    for column in row:
        if column.startswith(TRANSLATED) and (translated := text(row[column], column)):
            place.translations[column.removeprefix(TRANSLATED)] = translated
    links = text(get("parent_id"), "parent_id"), text(get("metro_id"), "metro_id")
    return Entry(place, file, number, *links, texts("member_ids") or ())
