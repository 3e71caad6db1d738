"""Joining a team's places to each other and to those of other sources, and giving each a level."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from placewise.places import PlaceType
from placewise.text import fold
from placewise_indexer.records import PlaceRecord, find_place
from placewise_indexer.sources import cells
from placewise_indexer.sources.ontology import Entry
from placewise_indexer.sources.problems import Problems

DEEPEST = 32  # places in one chain of parents
_NO_LINK = cells.NULLS | {"0", "0.0", "-1", "-1.0"}  # unless a place has it as its id
_LEVELS = {word: PlaceType[level.upper()] for word, level in cells.words("level").items()}
_DIVISIONS = cells.words("division")
_folded = cache(fold)


def link(entries: Sequence[Entry], places: dict[str, PlaceRecord], problems: Problems) -> list[PlaceRecord]:
    """Adds the entries to `places`, which is by id. Returns their places, parents first."""
    _register(entries, places, problems)
    members = _resolve(entries, places, problems)
    ordered = _parents_first(entries, problems)
    problems.check()
    for metro, inside in members.items():
        metro.members = [*metro.members, *inside]
    _set_levels(ordered)
    return ordered


def _register(entries: Sequence[Entry], places: dict[str, PlaceRecord], problems: Problems) -> None:
    repeated = [entry for entry in entries if places.setdefault(entry.place.id, entry.place) is not entry.place]
    firsts = {entry.place: entry for entry in entries} if repeated else {}
    for entry in repeated:
        first = firsts.get(places[entry.place.id])
        other = first.where if first else "a place of GeoNames or the default gazetteer"
        problems.add(entry.where, f"duplicate id {entry.place.id!r}, which {other} has too")


def _resolve(
    entries: Sequence[Entry], places: Mapping[str, PlaceRecord], problems: Problems
) -> dict[PlaceRecord, list[PlaceRecord]]:
    """Sets the parents, and returns each metro's listed members."""

    def find(entry: Entry, role: str, written: str) -> PlaceRecord | None:
        if not (found := find_place(places, written)) and written.lower() not in _NO_LINK:
            problems.add(entry.where, f"missing {role}: no place has the id {written!r}")
        return found

    members = defaultdict(list)
    for entry in entries:
        if entry.parent_id:
            entry.place.parent = find(entry, "parent", entry.parent_id)
        if entry.metro_id and (metro := find(entry, "metro", entry.metro_id)):
            members[metro].append(entry.place)
        for written in entry.member_ids:
            if member := find(entry, "member", written):
                members[entry.place].append(member)
    return members


def _parents_first(entries: Sequence[Entry], problems: Problems) -> list[PlaceRecord]:
    waiting = {entry.place: entry for entry in entries}
    children = defaultdict(list)
    for place in waiting:
        children[place.parent if place.parent in waiting else None].append(place)
    ordered, level, depth = [], children[None], 1
    while level:
        for place in level:
            entry = waiting.pop(place)
            if depth == DEEPEST + 1:
                problems.add(entry.where, f"{place.id!r} is more than {DEEPEST} levels deep")
        ordered += level
        level, depth = [child for place in level for child in children.get(place, ())], depth + 1
    for cycle in _cycles(waiting):
        shown = [repr(place.id) for place in cycle[:8]] + ["..."] * (len(cycle) > 8)
        problems.add(waiting[cycle[0]].where, f"cycle of parents: {' -> '.join([*shown, shown[0]])}")
    return ordered


def _cycles(rootless: Mapping[PlaceRecord, Entry]) -> Iterator[list[PlaceRecord]]:
    seen: set[PlaceRecord] = set()
    for start in rootless:
        path: list[PlaceRecord] = []
        place: PlaceRecord | None = start
        while place and place not in seen:
            seen.add(place)
            path.append(place)
            place = place.parent
        if place and place in path:
            yield path[path.index(place) :]


def _set_levels(ordered: Sequence[PlaceRecord]) -> None:
    """A known type has its level. Any other follows from what is above and below the place."""
    parents = {place.parent for place in ordered}
    countries = (place for place in ordered if _LEVELS.get(_folded(place.own_type)) is PlaceType.COUNTRY)
    above_countries = {outer for country in countries for outer in country.lineage()}
    for place in ordered:
        word, outer = _folded(place.own_type), place.parent.type if place.parent else PlaceType.CONTINENT
        known = _LEVELS.get(word)
        if place in above_countries and known is not PlaceType.COUNTRY:
            place.type = PlaceType.CONTINENT
        elif place.members or known is PlaceType.METRO:
            place.type = PlaceType.METRO
        elif outer is PlaceType.CITY:
            place.type = PlaceType.CITY
        elif known:
            place.type = known
        elif place in parents or word in _DIVISIONS:
            place.type = PlaceType.ADMIN1 if outer <= PlaceType.COUNTRY else PlaceType.ADMIN2
