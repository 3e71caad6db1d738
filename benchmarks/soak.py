"""A real `placewise serve` under mixed load, edits and changes of release: python -m benchmarks.soak [--minutes 10]

It serves a copy of the home BENCH_HOME, or else builds one. It fails on any failed call, wrong answer or logged error,
and if a server process ends or grows, as `benchmarks.growth` defines it. Linux only.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.growth import ALLOWED, Usage, grown, levels, usage_of
from benchmarks.harness import PLACEWISE
from benchmarks.soak_load import Changes, Reads
from placewise.admin import AdminClient
from placewise.client import Client
from placewise.release.home import Home

REFRESH_S = 900
LEAST_ROUNDS = 3  # of each kind of work: one in each third of the run
Work = Mapping[str, tuple[Callable[[random.Random], object], float]]  # by name: one round, and the pause after it


@contextmanager
def serving(home: Path, log: Path) -> Iterator[tuple[str, psutil.Process]]:
    """The user's own storage and backends are left out, since the soak edits and prunes."""
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith("PLACEWISE_")}
    environment |= {"PLACEWISE_INDEXER_PORT": "0", "PLACEWISE_PRUNE_GRACE_H": "0", "PLACEWISE_WORKERS": "2"}
    command = [*PLACEWISE, "serve", "--port", "0", "--home", str(home)]
    with log.open("w") as stderr, subprocess.Popen(command, stderr=stderr, env=environment) as process:
        try:
            while not (ready := [event for event in events(log) if event["event"] == "serving" and "workers" in event]):
                if process.poll() is not None:
                    sys.exit(f"The server did not start:\n{log.read_text()}")
                time.sleep(0.2)
            yield ready[0]["address"], psutil.Process(process.pid)
        finally:
            process.terminate()


def events(log: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in log.read_text().splitlines() if line.startswith("{") and line.endswith("}")]


def repeat(work: Work, seconds: float) -> dict[str, int]:
    """Each kind on a thread of its own, until the time is up or one fails. Returns how many rounds each made."""
    over = threading.Event()

    def rounds(name: str) -> int:
        (step, pause_s), rng, count = work[name], random.Random(name), 0
        while not over.wait(pause_s):
            step(rng)
            count += 1
        return count

    with ThreadPoolExecutor(len(work)) as pool:
        running = {name: pool.submit(rounds, name) for name in work}
        try:
            wait(running.values(), seconds, FIRST_EXCEPTION)
        finally:
            over.set()
    return {name: future.result() for name, future in running.items()}


def soak(home: Path, address: str, server: psutil.Process, seconds: float) -> list[str]:
    """Returns what failed."""
    samples: dict[psutil.Process, list[Usage]] = {each: [] for each in (server, *server.children(recursive=True))}
    port = int(address.rpartition(":")[2])
    with Client(address, connections=8) as client, AdminClient(address, timeout_s=REFRESH_S) as admin:
        changes = Changes(client, admin, Home(home))
        changes.refresh()  # so that every release of the run is built alike, whatever built the home
        reads = Reads(client, Home(home))
        reads.fill_caches()
        # The pauses leave processor time for the builds, which give way to calls.
        work: Work = {
            "single": (reads.single, 0.002),
            "new phrase": (reads.new_phrase, 0.01),
            "batch": (reads.batch, 0.5),
            "look-up": (reads.look_up, 0.02),
            "rerank": (reads.rerank, 0.2),
            "edit": (changes.edit, 0.5),
            "refresh, rollback, prune": (changes.change_release, 2),
            "sample": (lambda _: [taken.append(usage_of(each, port)) for each, taken in samples.items()], 0.5),
        }
        counts = repeat(work, seconds)
    print(*(f"{count:>9,} x {name}" for name, count in counts.items()), sep="\n")
    if few := [name for name, count in counts.items() if count < LEAST_ROUNDS]:
        return [f"too short a run to judge: under {LEAST_ROUNDS} rounds of {name}" for name in few]

    print(f"\n{'middle third -> last':<20}", *(f"{name:>16}" for name in Usage._fields))
    print(f"{'allowed':<20}", *(f"{allowed:>+16}" for allowed in ALLOWED))
    failures = []
    for process, taken in samples.items():
        name = f"{'serve' if process is server else 'worker'} {process.pid}"
        print(f"{name:<20}", *(f"{middle:>8.0f} -> {last:<4.0f}" for middle, last in zip(*levels(taken), strict=True)))
        failures += [f"{name} grew in {measure}" for measure in grown(taken)]
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    seconds = parser.parse_args().minutes * 60
    with TemporaryDirectory(prefix="placewise-soak-") as folder:
        home, log = Path(folder, "home"), Path(folder, "log")
        if original := os.environ.get("BENCH_HOME"):
            # With the address of a server that runs on the original, admin calls could reach that one.
            shutil.copytree(original, home, ignore=shutil.ignore_patterns(Home(home).door_file.name))
        with serving(home, log) as (address, server):
            try:
                failures = soak(home, address, server, seconds)
            finally:
                logged = [event for event in events(log) if event["level"] == "error"]
                print(*logged, sep="\n", file=sys.stderr)
    failures += ["the server logged errors"] if logged else []
    print(*(f"FAILED: {failure}" for failure in failures) if failures else ["passed"], sep="\n")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
