"""A made-up gazetteer of any size, as a team's ontology: `python -m benchmarks.generated_places PATH COUNT`.

Countries have states, counties and towns, and the larger towns have neighbourhoods. Sizes follow Zipf's law, places
cluster around their parents, and larger places have more aliases. Names are drawn from syllables, so some repeat.
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow
import pycountry
from numpy.typing import NDArray
from pyarrow import parquet

SYLLABLES = [start + vowel + end for start in "bdfghklmnprstvz" for vowel in "aeiou" for end in ("", "", "n", "r", "l")]
PREFIXES = ["San ", "North ", "New ", "Fort ", "Bad ", *[""] * 25]
ENDINGS = ["ville", "burg", "ton", "ovo", "abad", " Springs", "ön", *[""] * 12]
CYRILLIC = str.maketrans("bdfghklmnprstvzaeiou", "бдфгхклмнпрствзаеиоу")
# For each level: its share of the places, how many degrees it lies from its parent, and how uneven its parents are.
LEVELS = {
    "state": (0.002, 5.0, 1.2),
    "county": (0.03, 1.2, 0.6),
    "city": (0.868, 0.2, 0.7),
    "neighbourhood": (0.1, 0.02, 0),
}


def write_places(path: Path, count: int) -> None:
    """As Parquet. The same count always gives the same places."""
    random = np.random.default_rng(0)
    codes = sorted(country.alpha_2 for country in pycountry.countries)[: max(min(count // 500, 200), 1)]
    types, parents = ["country"] * len(codes), np.full(len(codes), -1)
    points = random.uniform((-35, -160), (55, 160), (len(codes), 2))
    people, outer = np.zeros(len(codes), np.int64), np.arange(len(codes))
    for level, (share, spread, unevenness) in LEVELS.items():
        size = count - len(types) if level == "neighbourhood" else max(int(share * (count - len(codes))), 1)
        weights = people[outer] if level == "neighbourhood" else random.lognormal(0, unevenness, len(outer))
        chosen = random.choice(outer, size, p=weights / weights.sum())
        zipf = np.minimum(300 / random.uniform(size=size), 2e7)
        sizes = {"city": zipf, "neighbourhood": people[chosen] * random.uniform(0.01, 0.1, size)}.get(level, [0] * size)
        outer = len(types) + np.arange(size)
        types += [level] * size
        parents, people = np.append(parents, chosen), np.append(people, np.array(sizes, np.int64))
        points = np.vstack([points, points[chosen] + random.normal(0, spread, (size, 2))])
    names = _names(random, count)
    alias_counts = random.poisson(np.log10(people + 10) ** 2 / 3).tolist()
    columns = {
        "id": np.arange(count),
        "name": [f"{name} County" if kind == "county" else name for name, kind in zip(names, types, strict=True)],
        "type": types,
        "parent_id": pyarrow.array(parents, mask=parents < 0),
        "country": [*codes, *[None] * (count - len(codes))],
        "latitude": points[:, 0].clip(-89, 89),
        "longitude": (points[:, 1] + 180) % 360 - 180,
        "population": people,
        "aliases": [_aliases(name, own) for name, own in zip(names, alias_counts, strict=True)],
    }
    parquet.write_table(pyarrow.table(columns), path)


def _names(random: np.random.Generator, count: int) -> list[str]:
    def drawn(words: list[str]) -> NDArray[np.object_]:
        return random.choice(np.array(words, object), count)

    stems = drawn(SYLLABLES) + drawn(SYLLABLES) + drawn([*SYLLABLES, *[""] * 100]) + drawn(ENDINGS)
    return [prefix + stem.title() for prefix, stem in zip(drawn(PREFIXES), stems, strict=True)]


def _aliases(name: str, count: int) -> list[str]:
    variants = [name.lower().translate(CYRILLIC).title(), f"{name}a", name.replace("k", "c").replace("i", "y")]
    return [*variants, *(name[:-1] + ending for ending in SYLLABLES[: 5 * count : 5])][:count]


if __name__ == "__main__":
    write_places(Path(sys.argv[1]), int(sys.argv[2]))
