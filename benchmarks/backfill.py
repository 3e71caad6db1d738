"""The backfill and the line mode through the command, beside a plain copy of the same file with the csv module.

Usage: python -m benchmarks.backfill [DATA], on the release in PLACEWISE_HOME. Exits non-zero when a bar is missed.
It needs 4 GB of temporary disk.
"""

import csv
import random
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.harness import PLACEWISE, measure
from benchmarks.report import print_table
from placewise.standardize.standardizer import Standardizer
from placewise.tables import read_rows
from placewise_app.embedded import open_standardizer
from placewise_trainer.ranker.phrases import PhraseGenerator
from placewise_trainer.typos import misspell

ROWS, DISTINCT = 1_000_000, 50_000
MISSPELT_SHARE = 0.4  # beside the slips that the phrases have already
MOST_SECONDS, MOST_GROWTH = 60, 1.15  # growth: of memory, at ten times the rows
COPY = """import csv, sys
with open(sys.argv[1], newline="", encoding="utf-8") as a, open(sys.argv[2], "w", newline="", encoding="utf-8") as b:
    csv.writer(b).writerows(csv.reader(a))"""


def distinct_phrases(data: Path, standardizer: Standardizer) -> list[str]:
    """The survey's phrases if they are at hand, generated ones, and misspellings of both."""
    chance = random.Random(0)
    traffic = data / "standardize/traffic.tsv"
    clean = [phrase for _, phrase in list(read_rows(traffic))[1:]] if traffic.exists() else []
    generator = PhraseGenerator(standardizer.places.arrays, standardizer.snapshot.vocabulary, seed=99)
    phrases = dict.fromkeys(clean)
    while len(phrases) < DISTINCT * (1 - MISSPELT_SHARE):
        phrases[" ".join(generator.example().text.split())] = None
    clean = [phrase for phrase in phrases if phrase]
    while len(phrases) < DISTINCT:
        phrases[misspell(chance.choice(clean), chance)] = None
    return list(phrases)


def write_people(path: Path, locations: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "name", "location", "title", "joined"])
        writer.writerows(
            (f"{at:08}", f"Person {at}", each, "Engineer, II", "2024-03-01") for at, each in enumerate(locations)
        )


def main(data: Path, folder: Path) -> list[str]:
    """Returns the bars missed."""
    phrases, chance = distinct_phrases(data, open_standardizer()), random.Random(1)
    source, output, lines = folder / "people.csv", folder / "out.csv", folder / "lines.txt"
    backfill = [*PLACEWISE, "standardize", "--input", source, "--column", "location", "--output", output]

    def locations(rows: int) -> Iterable[str]:
        """Evenly spread, which is the worst case for a cache."""
        return (phrases[at] if at < DISTINCT else chance.choice(phrases) for at in range(rows))

    write_people(source, locations(ROWS))
    copy, usual = measure([sys.executable, "-c", COPY, source, output]), measure(backfill)
    write_people(source, locations(10 * ROWS))
    larger = measure(backfill)
    # Numbers are the quickest phrases to resolve, and these runs are about memory alone.
    write_people(source, map(str, range(ROWS // 10)))
    fewer_distinct = measure(backfill)
    write_people(source, map(str, range(ROWS)))
    all_distinct = measure(backfill)
    lines.write_text("\n".join(phrases), encoding="utf-8")
    line_mode = measure([*PLACEWISE, "standardize", "--input", lines, "--json"])

    runs = (
        ("csv module's copy", ROWS, DISTINCT, copy),
        ("backfill", ROWS, DISTINCT, usual),
        ("backfill", 10 * ROWS, DISTINCT, larger),
        ("backfill of numbers", ROWS // 10, ROWS // 10, fewer_distinct),
        ("backfill of numbers", ROWS, ROWS, all_distinct),
        ("--input --json", DISTINCT, DISTINCT, line_mode),
    )
    header = ["run", "rows", "distinct", "seconds", "CPU seconds", "peak MB"]
    print_table(
        "Backfill", header, [[name, f"{rows:,}", f"{distinct:,}", *cost] for name, rows, distinct, cost in runs]
    )
    shares = {
        "a million rows in a minute": usual.seconds / MOST_SECONDS,
        "memory at ten times the rows": larger.peak_mb / usual.peak_mb / MOST_GROWTH,
        "memory at ten times the phrases": all_distinct.peak_mb / fewer_distinct.peak_mb / MOST_GROWTH,
    }
    return [name for name, share in shares.items() if share > 1]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        missed = main(Path(sys.argv[1] if len(sys.argv) > 1 else "."), Path(scratch))
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)
