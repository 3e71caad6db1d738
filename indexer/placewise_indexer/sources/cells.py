"""The cells of a team's ontology, as databases, data frames and spreadsheets save them. A bad one is a ValueError."""

import ast
import csv
import math
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import pycountry

from placewise.geo import Point
from placewise.tables import read_rows
from placewise.text import fold

LONGEST_TEXT = 256  # characters, as for a phrase
MOST_PEOPLE = 10**11
NULLS = frozenset(["", "null", "none", "nan", "n/a", "#n/a", "na", "<na>", "\\n", "-"])  # in lower case
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3}")  # or in lakhs
_DIVIDED = re.compile(r"[|;\n]|^[\[{]")
_DECIMALS = re.compile(r"[.,]\d*[1-9]")
_BLANKS = re.compile(r"[\s'’_]")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")
_NOT_IN_ISO = {"UK": "GB", "XK": "XK", "XKX": "XK", "EL": "GR"}


def words(kind: str) -> dict[str, str]:
    """From a folded word to what it is taken for."""
    rows = (row[1:] for row in read_rows(Path(__file__).parents[1] / "data/ontology.tsv") if row[0] == kind)
    return {fold(word): row[0] for row in rows for word in "|".join(row).split("|")}


def text(cell: Any, column: str) -> str:
    if not isinstance(cell, str):
        if cell is None or cell != cell:
            return ""
        if isinstance(cell, list | dict | tuple):
            raise ValueError(f"{column} must be one value")
        cell = cell.decode() if isinstance(cell, bytes) else str(cell).removesuffix(".0")
    if len(cell) > LONGEST_TEXT:
        raise ValueError(f"{column} has more than {LONGEST_TEXT} characters")
    return " ".join((cell if cell.isprintable() else _CONTROLS.sub(" ", cell)).split())


def name(cell: Any) -> str:
    if not (found := text(cell, "name")):
        raise ValueError("the name is missing")
    if not (found[0].isascii() and found[0].isalpha()) and not fold(found):
        raise ValueError(f"the name {found!r} has no letter or digit")
    return found


def texts(cell: Any, column: str, *, by_commas: bool) -> list[str]:
    """From a list, the text of one, or a cell with marks between its values."""
    if not cell:
        return []
    if isinstance(cell, str):
        cell = _divided(cell.strip(), by_commas)
    found = [text(each, column) for each in (cell if isinstance(cell, list) else [cell])]
    return [each for each in found if each]


def is_divided(cell: Any) -> bool:
    """Whether it has several values by other means than commas."""
    return isinstance(cell, list) or (isinstance(cell, str) and bool(_DIVIDED.search(cell)))


def _divided(cell: str, by_commas: bool) -> Any:
    if cell.lower() in NULLS and cell not in ("NA", "Nan"):  # North America, and a province of Thailand
        return []
    try:
        if cell[0] + cell[-1] == "[]":  # JSON's or Python's
            return ast.literal_eval(cell)
        if cell[0] + cell[-1] == "{}":  # PostgreSQL's
            return next(csv.reader([cell[1:-1]], escapechar="\\"))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError, csv.Error):
        cell, by_commas = cell[1:-1], True
    return cell.split(next((mark for mark in "|;\n" if mark in cell), "," if by_commas else "|"))


def is_grouped(cell: Any) -> bool:
    """Whether it may be a whole number with its thousands marked."""
    return isinstance(cell, str) and bool(_GROUPED.fullmatch(cell))


def has_decimals(cell: Any) -> bool:
    return not is_grouped(cell) and bool(_DECIMALS.search(str(cell)))


def number(cell: Any, column: str, low: float, high: float, *, grouped: bool = False) -> float | None:
    """One comma or point is the decimal mark, unless `grouped` has it divide thousands."""
    written = cell
    if isinstance(cell, str):
        if (cell := _BLANKS.sub("", cell).replace("−", "-")).lower() in NULLS:
            return None
        if is_grouped(cell) and (grouped or cell.count(",") + cell.count(".") > 1):
            cell = cell.replace(",", "").replace(".", "")
        elif "," in cell and "." in cell:
            cell = cell.replace(min(",.", key=cell.index), "")
        cell = cell.replace(",", ".")
    elif cell is None or cell != cell:
        return None
    try:
        value = float(cell)
    except (TypeError, ValueError):
        value = math.nan
    if not low <= value <= high:
        raise ValueError(f"{column} must be a number from {low:g} to {high:g}, not {str(written)[:40]!r}")
    return value


def coordinates(latitude: Any, longitude: Any) -> Point | None:
    north, east = number(latitude, "latitude", -90, 90), number(longitude, "longitude", -180, 180)
    if north is None or east is None:
        if north is not east:
            raise ValueError("give both latitude and longitude, or neither")
        return None
    return Point(north, east) if north or east else None  # databases fill unknown ones with zeros


def country_named(name: str, place_id: str) -> str:
    """The code of a country whose row has none. An id that is a number is no code."""
    for written in (name, place_id) if place_id.isalpha() else (name,):
        with suppress(ValueError):
            return region_code(written)
    return ""


@cache
def region_code(written: str) -> str:
    """From either of a country's ISO 3166-1 codes, or its English name."""
    try:
        return _NOT_IN_ISO.get(written.upper()) or str(pycountry.countries.lookup(written).alpha_2)
    except LookupError:
        if written.lower() in NULLS:
            return ""
        raise ValueError(f"{written!r} is no country; use its ISO 3166-1 code") from None
