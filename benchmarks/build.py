"""Time and memory of a first build: the default gazetteer's, then that of generated places.

`python -m benchmarks.build [COUNT [HOME]]` fails if the second takes more than twelve times the first's.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from rich.progress import Progress

from benchmarks.generated_places import write_places
from placewise.release.home import Home
from placewise.settings import Settings
from placewise.standardize.standardizer import Standardizer
from placewise_indexer.build import build_from
from placewise_indexer.inputs import Inputs

BAR = 12


def measure(home: Home, source: str) -> tuple[float, float, float]:
    """Seconds, CPU seconds and the peak of resident megabytes."""
    started = time.perf_counter()
    built = build_from(Inputs(sources=[source]), home.releases, None, Settings(), Progress(disable=True))
    figures = (
        time.perf_counter() - started,
        time.process_time(),
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    )
    home.switch(built.folder)
    standardizer = Standardizer.open(built.folder)
    place = standardizer.places.place(len(standardizer.places) // 2)
    if place.id not in [match.place.id for match in standardizer.standardize(place.display_name).matches]:
        raise SystemExit(f"The release does not find {place.display_name}")
    print("{:>9,} places: {:.0f} s, {:.0f} CPU s, {:,.0f} MB".format(len(standardizer.places), *figures), flush=True)
    return figures


def main(count: int, home: Path | None) -> None:
    # Each step has a new process, so that its peak is its own.
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with pool, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pool.submit(write_places, folder / "places.parquet", count).result()
        default = pool.submit(measure, Home(folder / "default"), "default").result()
        generated = pool.submit(measure, Home(home or folder / "generated"), str(folder / "places.parquet")).result()
    ratios = [large / small for small, large in zip(default, generated, strict=True)]
    print("Against the default: {:.1f} times the time, {:.1f} the CPU time, {:.1f} the memory".format(*ratios))
    sys.exit(max(ratios) > BAR)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3_000_000, Path(sys.argv[2]) if sys.argv[2:] else None)
