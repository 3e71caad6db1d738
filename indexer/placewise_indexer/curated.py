"""Alias files: verified nicknames, abbreviations and named regions, such as `placewise train aliases` writes."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from placewise.errors import PlacewiseError
from placewise.geo import distances_m
from placewise.places import Alias, AliasKind, PlaceType
from placewise_indexer.records import PlaceRecord, find_place, id_forms

SHIPPED_ALIASES = Path(__file__).parent / "data/aliases.tsv"

# What each label of the file means: the alias's kind, and whether it belongs to the city's metro.
LABELS = {
    "abbr": (AliasKind.CURATED, False),
    "nick": (AliasKind.CURATED, False),
    "local": (AliasKind.CURATED, False),
    "exonym": (AliasKind.TRANSLATION, False),
    "former": (AliasKind.ALTERNATE, False),
    "region": (AliasKind.PART, False),
    "metro": (AliasKind.CURATED, True),
    "part": (AliasKind.PART, True),
}
_YIELDING = ("region", "part", "former")
WELL_KNOWN = 200_000  # people
CITY_RADIUS_M = 30_000


def format_line(place_id: str, name: str, aliases: Iterable[tuple[str, str]]) -> str:
    """From (label, alias) pairs. The file's own separators become spaces, which folding drops anyway."""
    cells = defaultdict(list)
    for label, text in aliases:
        cells[label].append(" ".join(text.replace("|", " ").split()))
    return "\t".join([place_id, name, *(f"{label}={'|'.join(texts)}" for label, texts in cells.items())])


def add_curated_aliases(
    places: Iterable[PlaceRecord], path: Path, may_lack: Callable[[str], bool] = lambda _: False
) -> None:
    """A line is an id, a name for the reader, then cells of `label=alias|alias`. Metros must exist already."""
    by_id = {place.id: place for place in places}
    metro_of = {member: metro for metro in by_id.values() if metro.type is PlaceType.METRO for member in metro.members}
    by_name = defaultdict(list)
    for each in by_id.values():
        others = each.aliases if each.population >= WELL_KNOWN else ()
        for name in {each.name, *(alias.text for alias in others)}:
            by_name[name].append(each)
    for where, place_id, cells in _lines(path):
        if not (place := find_place(by_id, place_id)):
            if any(map(may_lack, id_forms(place_id))):
                continue
            raise PlacewiseError(f"{where}: no place has the id {place_id!r}")
        for cell in cells:
            label, _, texts = cell.partition("=")
            if (label := label.strip().lower()) not in LABELS:
                raise PlacewiseError(f"{where}: {place_id} has the label {label!r}; use one of {', '.join(LABELS)}")
            kind, of_metro = LABELS[label]
            owner = metro_of.get(place, place) if of_metro else place
            for text in filter(None, map(str.strip, texts.split("|"))):
                # A region or former name that a place inside also has means that place: Allston, not Boston.
                if label not in _YIELDING or not any(_is_inside(other, place) for other in by_name.get(text, ())):
                    owner.aliases.append(Alias(text, kind))


def _lines(path: Path) -> Iterator[tuple[str, str, list[str]]]:
    """Where each line is, its id, and its cells of aliases."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise PlacewiseError(f"{path} is not UTF-8; save it as UTF-8") from error
    for number, line in enumerate(lines, start=1):
        place_id, name, *cells = [*map(str.strip, next(csv.reader([line], delimiter="\t"))), "", ""]
        if place_id.startswith("#") or not line.strip():
            continue
        where = f"{path}, line {number}"
        if "=" in name or not any(cells):
            raise PlacewiseError(f"{where}: {place_id} needs the place's name, or an empty cell, before label=alias")
        yield where, place_id, list(filter(None, cells))


def _is_inside(inner: PlaceRecord, outer: PlaceRecord) -> bool:
    if inner is not outer and outer.type is PlaceType.CITY and inner.location and outer.location:
        return bool(distances_m(outer.location, *inner.location) < CITY_RADIUS_M)
    return inner.population >= WELL_KNOWN and outer in inner.lineage()
