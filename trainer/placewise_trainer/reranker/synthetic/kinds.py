"""Kinds of place, how people ask for them, and how well one stands in for another."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from placewise.tables import read_lines

MATERIAL = Path(__file__).parent / "material"

# How well a place serves a query for a related kind, from 0 to 1.
SERVES = 0.72
SERVES_IN_PART = 0.42
IS_SERVED_BY = 0.33  # the reverse of either relation above
SAME_FAMILY = 0.12


@dataclass
class Kind:
    categories: list[str]
    words: list[str]  # found in business names
    parent: str | None = None
    served_by: dict[str, float] = field(default_factory=dict)
    phrases: dict[str, list[str]] = field(default_factory=dict)  # by form: ask, task, situation or word
    brands: list[str] = field(default_factory=list)
    written: bool = True  # False for a kind that only OpenStreetMap has


def written_kinds() -> dict[str, Kind]:
    kinds = {}
    for path in sorted((MATERIAL / "kinds").iterdir()):
        for line in read_lines(path):
            name, relations, *columns = line.split("|")
            categories, asks, tasks, situations, words = (column.split(",") if column else [] for column in columns)
            kind = kinds[name] = Kind(categories, words, phrases={"ask": asks, "task": tasks, "situation": situations})
            for relation in relations.split():
                if relation[0] == "<":
                    kind.parent = relation[1:]
                else:
                    kind.served_by[relation[1:]] = SERVES if relation[0] == "=" else SERVES_IN_PART
    return kinds


def lineage(kinds: Mapping[str, Kind], name: str) -> list[str]:
    parent = kinds[name].parent
    return [name, *lineage(kinds, parent)] if parent else [name]


def relevance_table(kinds: Mapping[str, Kind]) -> dict[str, dict[str, float]]:
    """For each kind asked for, the kinds that serve it at all, and how well."""
    lineages = {name: lineage(kinds, name) for name in kinds}

    def relevance(asked: str, offered: str) -> float:
        if asked in lineages[offered]:
            return 1.0
        # A parent's other children do not inherit its standing: a sports bar is no cocktail bar.
        heirs = [name for name in lineages[offered] if name == offered or name not in lineages[asked]]
        return max(
            *(kinds[asked].served_by.get(name, 0.0) for name in heirs),
            IS_SERVED_BY * (asked in kinds[offered].served_by),
            SAME_FAMILY * (lineages[asked][-1] == lineages[offered][-1]),
        )

    return {asked: {offered: value for offered in kinds if (value := relevance(asked, offered))} for asked in kinds}
