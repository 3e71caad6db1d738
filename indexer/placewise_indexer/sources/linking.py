"""Joining a team's places to each other and to those of other sources, and giving each a level."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from placewise.places import PlaceType
from placewise.text import fold
from placewise_indexer.metros import METRO_PREFIX
from placewise_indexer.records import PlaceRecord, find_place
from placewise_indexer.sources import cells
from placewise_indexer.sources.ontology import Entry
from placewise_indexer.sources.problems import Problems

DEEPEST = 32  # places in one chain of parents
_NO_LINK = cells.NULLS | {"0", "0.0", "-1", "-1.0"}  # unless a place has it as its id
_LEVELS = {word: PlaceType[level.upper()] for word, level in cells.words("level").items()}
_DIVISIONS = cells.words("division")
_folded = cache(fold)


class Links:
    """Adds the entries to `places`, which is by id."""

    def __init__(self, entries: Sequence[Entry], places: dict[str, PlaceRecord], problems: Problems) -> None:
        self._places, self._problems = places, problems
        # Derived metros are made last. Until then each has a stand-in, kept with the first entry that names it.
        self._awaited: dict[str, tuple[PlaceRecord, Entry]] = {}
        _register(entries, places, problems)
        self._resolve(entries)
        self.ordered = _parents_first(entries, problems)
        problems.check()
        _set_levels(self.ordered)

    def finish(self, metros: Mapping[str, PlaceRecord]) -> None:
        real = {}
        for metro_id, (stand_in, entry) in self._awaited.items():
            if metro := metros.get(metro_id):
                metro.members, real[stand_in] = [*metro.members, *stand_in.members], metro
            else:
                self._problems.add(entry.where, f"missing metro: no place has the id {metro_id!r}")
        self._problems.check()
        for place in self.ordered if real else ():
            place.parent = place.parent and real.get(place.parent, place.parent)
            place.members = [real.get(member, member) for member in place.members] or ()

    def _resolve(self, entries: Sequence[Entry]) -> None:
        members = defaultdict(list)
        for entry in entries:
            if entry.parent_id:
                entry.place.parent = self._find(entry, "parent", entry.parent_id)
            if entry.metro_id and (metro := self._find(entry, "metro", entry.metro_id)):
                members[metro].append(entry.place)
            for written in entry.member_ids:
                if member := self._find(entry, "member", written):
                    members[entry.place].append(member)
        for metro, inside in members.items():
            metro.members = [*metro.members, *inside]

    def _find(self, entry: Entry, role: str, written: str) -> PlaceRecord | None:
        if (found := find_place(self._places, written)) or written.lower() in _NO_LINK:
            return found
        if written.startswith(METRO_PREFIX):
            return self._awaited.setdefault(written, (PlaceRecord(written, "", PlaceType.METRO), entry))[0]
        self._problems.add(entry.where, f"missing {role}: no place has the id {written!r}")
        return None


def known_level(place: PlaceRecord) -> PlaceType | None:
    return _LEVELS.get(_folded(place.own_type))


def _register(entries: Sequence[Entry], places: dict[str, PlaceRecord], problems: Problems) -> None:
    repeated = [entry for entry in entries if places.setdefault(entry.place.id, entry.place) is not entry.place]
    firsts = {entry.place: entry for entry in entries} if repeated else {}
    for entry in repeated:
        first = firsts.get(places[entry.place.id])
        other = first.where if first else "a place of GeoNames or the default gazetteer"
        problems.add(entry.where, f"duplicate id {entry.place.id!r}, which {other} has too")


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
    countries = (place for place in ordered if known_level(place) is PlaceType.COUNTRY)
    above_countries = {outer for country in countries for outer in country.lineage()}
    for place in ordered:
        known, outer = known_level(place), place.parent.type if place.parent else PlaceType.CONTINENT
        if place in above_countries and known is not PlaceType.COUNTRY:
            place.type = PlaceType.CONTINENT
        elif known is PlaceType.METRO or (place.members and not known):
            place.type = PlaceType.METRO
        elif outer is PlaceType.CITY:
            place.type = PlaceType.CITY
        elif known:
            place.type = known
            if known is PlaceType.COUNTRY and not place.region_code:
                place.region_code = cells.country_named(place.name, place.id)
        elif place in parents or _folded(place.own_type) in _DIVISIONS:
            place.type = PlaceType.ADMIN1 if outer <= PlaceType.COUNTRY else PlaceType.ADMIN2
