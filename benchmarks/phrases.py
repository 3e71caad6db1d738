"""The phrases that are timed. The seeds are not those of training."""

import sys
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import TypeVar

import numpy as np

from placewise.cases import read_cases
from placewise.places import Place, PlaceType
from placewise.release.place_table import PlaceTable
from placewise.standardize.query import MAX_PHRASE_LENGTH
from placewise.standardize.standardizer import Standardizer
from placewise.tables import read_rows
from placewise_trainer.ranker.phrases import PhraseGenerator
from placewise_trainer.typos import misspell

MANY, SOME, FEW = 2048, 512, 64
FILTERED = "filtered"  # those phrases are asked within the `largest_country`
WARM_UP = ["Reykjavik", "Reykjavk", "Valletta, Malta", "Valleta Mlta", "Ouagadugu", "Timbuktoo", "qzxvqz", "xqjwwk"]
Item = TypeVar("Item")


def workloads(data: Path, standardizer: Standardizer) -> dict[str, list[str]]:
    """For the default gazetteer, the most lifelike first."""
    chance, found = Random(0), {}
    if (traffic := data / "standardize/traffic.tsv").exists():
        counts, phrases = zip(*list(read_rows(traffic))[1:], strict=True)
        found["traffic"] = chance.choices(phrases, list(map(int, counts)), k=MANY)
        found["traffic, distinct"] = chance.sample(phrases, MANY)
        found["misspelt"] = [case.query for case in read_cases(data / "standardize/misspellings.jsonl")]
    else:
        print(f"There is no {traffic}: timing generated phrases only.", file=sys.stderr)
    generator = PhraseGenerator(standardizer.places.arrays, standardizer.snapshot.vocabulary, seed=99)
    found["generated"] = [" ".join(generator.example().text.split())[:MAX_PHRASE_LENGTH] for _ in range(MANY)]
    return found | drawn_from(standardizer.places)


def drawn_from(places: PlaceTable) -> dict[str, list[str]]:
    """For any gazetteer: the cities of people drawn at random."""
    chance, country = Random(0), largest_country(places)
    people = (places.arrays["place.population"] * (places.arrays["place.type"] == PlaceType.CITY)).tolist()

    def cities(count: int, start: int = 0, end: int = len(places)) -> list[Place]:
        return list(map(places.place, chance.choices(range(start, end), people[start:end], k=count)))

    lists = in_batches([city.display_name for city in cities(20 * FEW)], 20)
    return {
        "exact": [city.display_name for city in cities(MANY)],
        "misspelt, bare": [misspell(city.name.lower(), chance) for city in cities(SOME)],
        FILTERED: [city.name for city in cities(SOME, country, places.ends[country])],
        "long": [" / ".join(names)[:MAX_PHRASE_LENGTH] for names in lists],
    }


def largest_country(places: PlaceTable) -> int:
    countries = np.flatnonzero(places.arrays["place.type"] == PlaceType.COUNTRY).tolist()
    return max(countries, key=lambda row: places.ends[row] - row)


def in_batches(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Whole ones, unless there are too few items for one."""
    return [items[at : at + size] for at in range(0, max(1, len(items) - size + 1), size)]
