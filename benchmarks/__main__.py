"""python -m benchmarks [DATA] [--only PART]: prints Markdown, and exits non-zero if a bar is missed."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks import build, edits, lookups, rerank, serving, standardize, start
from benchmarks.gazetteers import Bench


def apart(module: str) -> Callable[[Bench], None]:
    """A benchmark with a command of its own."""

    def run(bench: Bench) -> None:
        environment = os.environ | dict.fromkeys(("PLACEWISE_HOME", "BENCH_HOME"), str(bench.default.home))
        status = subprocess.run([sys.executable, "-m", module, bench.data], env=environment, check=False).returncode
        bench.report.at_most(f"{module}'s exit status", status, 0)

    return run


PARTS = {
    "build": build.run,
    "standardize": standardize.run,
    "grpc": serving.run,
    "start": start.run,
    "lookups": lookups.run,
    "rerank": rerank.run,
    "edits": edits.run,
    "backfill": apart("benchmarks.backfill"),
    "platform": apart("benchmarks.platform"),
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description="See docs/speed.md.")
    parser.add_argument("data", nargs="?", type=Path, default=Path(), help="holds standardize/traffic.tsv")
    parser.add_argument("--only", nargs="+", action="extend", choices=PARTS, metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--no-large", action="store_true", help="leave out the gazetteer of ten times the size")
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("PLACEWISE_")]:
        del os.environ[name]  # the defaults are measured, and the user's own home and servers are left alone
    print(f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.data, Path(scratch), with_large=not arguments.no_large)
        for name in arguments.only or PARTS:
            started = time.perf_counter()
            print(f"\n## {name}", flush=True)
            PARTS[name](bench)
            print(f"({name} took {time.perf_counter() - started:.0f} s)", file=sys.stderr)
    missed = bench.report.finish()
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
