"""GeoNames dumps as published. A file is known by its columns, so its name and its company do not matter.

Countries and divisions that the files refer to but lack come from the default gazetteer.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from placewise.errors import PlacewiseError
from placewise.places import Alias, AliasKind, PlaceType
from placewise_indexer.boroughs import guess_cities
from placewise_indexer.records import PlaceRecord, alternate
from placewise_indexer.sources import cells
from placewise_indexer.sources.default import read_default_divisions
from placewise_indexer.sources.fetching import SourceFile
from placewise_indexer.sources.problems import Problems

# How each kind of file's rows begin, in the order that they are read.
_SHAPES = {
    kind: re.compile(shape)
    for kind, shape in {
        "countries": r"[A-Z]{2}\t[A-Z]{3}\t\d+(\t[^\t]*){13}\t\d*(\t|$)",
        "codes": r"[A-Z]{2}\.[^\t]+\t[^\t]+\t[^\t]*\t\d+$",
        "features": r"\d+(\t[^\t]*){3}(\t-?[\d.]+){2}\t[A-Z]?(\t[^\t]*){7}\t-?\d*(\t[^\t]*){3,4}$",
        "names": r"\d+\t\d+(\t[^\t]*){2}(\t1?){4}(\t|$)",
        "hierarchy": r"\d+\t\d+\t[^\t]*$",
    }.items()
}
_GONE = re.compile(r"PPL[HQW]|(ADM.|PCL)H")  # historical, abandoned or destroyed
_LANGUAGE = re.compile(r"[a-z]{2,3}(-\w+)*")
# The pseudo-languages that are names. The others are links, postal codes and the like.
_KINDS = {"abbr": AliasKind.CURATED, **dict.fromkeys(("iata", "icao", "faac"), AliasKind.RARE_CODE)}


def dump_kind(file: SourceFile) -> str | None:
    lines = file.head().decode("utf-8-sig", errors="replace").split("\n")
    first = next((line.rstrip("\r") for line in lines if line.strip() and not line.startswith("#")), "")
    return next((kind for kind, shape in _SHAPES.items() if shape.match(first)), None)


def read_dumps(files: Sequence[SourceFile], places: dict[str, PlaceRecord], problems: Problems) -> None:
    """Adds to `places`, which is by id. A place that is there already is brought up to date."""
    dump = _Dump(places)
    readers: dict[str, Callable[[list[str]], None]] = {
        "countries": dump.add_country,
        "codes": dump.add_division,
        "features": dump.add_feature,
        "names": dump.add_name,
        "hierarchy": dump.add_link,
    }
    kinds = {file: dump_kind(file) for file in files}
    for kind, read in readers.items():
        for file in (file for file in files if kinds[file] == kind):
            dump.seen.clear()
            for number, line in _lines(file):
                try:
                    if not _SHAPES[kind].match(line):
                        raise ValueError(f"not a row of GeoNames' {kind}, as the first is; is the file cut short?")
                    read(line.split("\t"))
                except ValueError as error:
                    problems.add(f"{file.label}, line {number}", str(error))
        if kind == "features":
            dump.set_parents()
    guess_cities(list(dump.sections), places.values())


def _lines(file: SourceFile) -> Iterator[tuple[int, str]]:
    """There is no quoting: a lone quote is part of a name."""
    try:
        with file.path.open(encoding="utf-8-sig", newline="\n") as lines:
            for number, line in enumerate(lines, start=1):
                if not line.isspace() and not line.startswith("#"):
                    yield number, line.rstrip("\r\n")
    except UnicodeDecodeError as error:
        raise PlacewiseError(f"{file.label} is not UTF-8, as GeoNames' files are") from error


class _Dump:
    def __init__(self, places: dict[str, PlaceRecord]) -> None:
        self._places = places
        self._continents, self._by_code = read_default_divisions()  # "US", "US.MA", "US.MA.025" and so on
        self._known = {place.id: place for place in self._by_code.values()}
        self._codes: dict[PlaceRecord, str] = {}  # of the smallest division that each place may be in
        self._ranks: defaultdict[PlaceRecord, dict[str, int]] = defaultdict(dict)  # of the translations so far
        self.sections: dict[PlaceRecord, None] = {}  # of cities that are not known yet
        self.seen: set[str] = set()  # in this file

    def add_country(self, row: list[str]) -> None:
        code, code3, _, _, name, _, _, population, continent = row[:9]
        if row[16] and code not in ("AN", "CS"):  # dissolved, but still listed
            country = self._by_code[code] = self._place(row[16], name, PlaceType.COUNTRY, code)
            country.aliases += [Alias(code, AliasKind.CODE), Alias(code3, AliasKind.CODE)]
            country.population = min(max(int(population or 0), 0), cells.MOST_PEOPLE)
            if not country.parent and continent in self._continents:
                country.parent = adopt(self._continents[continent], self._places)

    def add_division(self, row: list[str]) -> None:
        code, name, _, number = row
        level = PlaceType.ADMIN1 if code.count(".") == 1 else PlaceType.ADMIN2
        self._by_code[code] = division = self._place(number, name, level, code[:2])
        self._codes[division] = code.rpartition(".")[0]

    def add_feature(self, row: list[str]) -> None:
        number, name, _, others, latitude, longitude, kind, feature, country, _, *admin = row[:14]
        if kind not in ("A", "P") or not country or _GONE.fullmatch(feature):
            return
        if number in self.seen:
            raise ValueError(f"duplicate id {number}")
        self.seen.add(number)
        depth = int(feature[3]) if feature[:3] == "ADM" and feature[3:].isdigit() else len(admin) + 1
        is_country = kind == "A" and feature.startswith(("PCL", "TERR")) and country not in self._by_code
        level = PlaceType.CITY if kind == "P" else PlaceType.ADMIN1 if depth == 1 else PlaceType.ADMIN2
        place = self._place(number, name, PlaceType.COUNTRY if is_country else level, country)
        place.aliases += [alternate(text) for text in others.split(",") if text and "://" not in text]
        place.population = min(max(int(row[14] or 0), 0), cells.MOST_PEOPLE) or place.population
        if place.type is PlaceType.CITY or not place.location:
            place.location = cells.coordinates(latitude, longitude)
        place.capital |= feature == "PPLC"
        if place.type is PlaceType.COUNTRY:
            self._by_code.setdefault(country, place)
            return
        self._codes[place] = ".".join([country, *admin[: max(depth - 1, 0)]])
        if 0 < depth <= len(admin) and admin[depth - 1] not in ("", "00"):  # 00 means none
            self._by_code[".".join([country, *admin[:depth]])] = place
        if feature == "PPLX":
            self.sections[place] = None

    def set_parents(self) -> None:
        """Each place goes under the smallest division that its codes name."""
        for place, code in self._codes.items():
            while code and not _may_hold(self._by_code.get(code), place):
                code = code.rpartition(".")[0]
            if code and place.type is not PlaceType.COUNTRY:
                parent = adopt(self._by_code[code], self._places)
                if not place.parent or parent not in place.parent.lineage():  # the default may know a smaller one
                    place.parent = parent

    def add_name(self, row: list[str]) -> None:
        _, number, language, name, preferred, short, colloquial, historic, *period = row
        language, name = language.lower(), name.strip()
        is_language = _LANGUAGE.fullmatch(language)
        if name and (is_language or not language or language in _KINDS) and (place := self._find(number)):
            place.aliases.append(Alias(name, _KINDS[language]) if language in _KINDS else alternate(name))
            if is_language and not (colloquial or historic or any(period[1:])):
                rank, ranks = 2 * bool(preferred) + bool(short), self._ranks[place]
                # The default's translations are CLDR's, which are better kept.
                if language not in place.translations or rank > ranks.get(language, rank):
                    place.translations[language], ranks[language] = name, rank

    def add_link(self, row: list[str]) -> None:
        """Codes say all else: this is for the parts of cities, and places that lack their codes."""
        outer, inner = self._find(row[0]), self._find(row[1])
        if not outer or not inner or row[2].upper() not in ("", "ADM") or not _may_hold(outer, inner):
            return
        if outer.type is PlaceType.CITY:
            if inner.type >= PlaceType.ADMIN2 and inner.population <= outer.population:
                outer.members = [*outer.members, inner]
                self.sections.pop(inner, None)
        elif inner.type is PlaceType.CITY and inner.parent in outer.lineage():
            inner.parent = outer

    def _find(self, number: str) -> PlaceRecord | None:
        return self._places.get(f"geonames:{number}")

    def _place(self, number: str, name: str, level: PlaceType, country: str) -> PlaceRecord:
        """A country or division that the default has keeps its plain name: Monaco, not Principality of Monaco."""
        place_id, name = f"geonames:{number}", cells.name(name)
        place = adopt(self._known.get(place_id) or PlaceRecord(place_id, name, level, None, country), self._places)
        if place.type is PlaceType.CITY:
            place.name, name = name, place.name
        if name != place.name:
            place.aliases.append(Alias(name, AliasKind.ALTERNATE))
        return place


def adopt(place: PlaceRecord, places: dict[str, PlaceRecord]) -> PlaceRecord:
    """The one of `places` with its id; if there is none, it joins them with its ancestors."""
    if place.id not in places:
        places[place.id] = place
        place.parent = place.parent and adopt(place.parent, places)
    return places[place.id]


def _may_hold(outer: PlaceRecord | None, place: PlaceRecord) -> bool:
    """Not if that would make a cycle."""
    return bool(outer and all(each.id != place.id for each in (outer, *outer.lineage())))
