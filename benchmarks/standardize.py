"""Standardize through gRPC, the library and the command line, beside an echo call. There is no result cache.

Usage: python -m benchmarks.standardize [DATA]. Exits non-zero when a bar is missed.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import grpc
from rich.console import Console
from rich.table import Table

from benchmarks import echo
from benchmarks.harness import PLACEWISE, resident_mb, running, time_in_turns
from placewise.cases import read_cases
from placewise.client import Client
from placewise.standardize.standardizer import Standardizer
from placewise.tables import read_rows
from placewise.v1.place_service_pb2 import StandardizeRequest
from placewise.v1.place_service_pb2_grpc import PlaceServiceStub
from placewise_app.embedded import open_standardizer
from placewise_trainer.ranker.phrases import PhraseGenerator
from placewise_trainer.typos import misspell

CALLS = 2000
BARS = {"traffic": 4, "misspelt": 15, "misspelt, bare": 15}  # times the echo's median
BUILD_S, START_S, MEMORY_MB = 120, 2, 700


def workloads(data: Path, standardizer: Standardizer) -> dict[str, list[str]]:
    chance = random.Random(0)
    generator = PhraseGenerator(standardizer.places.arrays, standardizer.snapshot.vocabulary, seed=99)
    generated = [generator.example().text for _ in range(CALLS)]
    if not (data / "standardize").is_dir():
        print(f"No {data}/standardize: timing generated phrases only.", file=sys.stderr)
        return {"generated": generated}
    counts, phrases = zip(*list(read_rows(data / "standardize/traffic.tsv"))[1:], strict=True)
    traffic = chance.choices(phrases, [int(count) for count in counts], k=CALLS)
    names = [phrase.lower() for phrase in phrases if phrase.isalpha() and len(phrase) > 5]
    return {
        "traffic": traffic,
        "traffic, distinct": chance.sample(phrases, CALLS),
        "misspelt": [case.query for case in read_cases(data / "standardize/misspellings.jsonl")],
        "misspelt, bare": [misspell(name, chance) for name in names],
        "generated": generated,
        "long": [" / ".join(chance.sample(phrases, 20))[:256] for _ in range(100)],
    }


def main(data: Path) -> list[str]:
    """Returns the bars missed."""
    console = Console(width=120)
    with running() as server:
        build_s = server.start_s
    standardizer = open_standardizer()
    phrases = workloads(data, standardizer)
    with running() as server, running([sys.executable, "-m", "benchmarks.echo"]) as echoer:
        call = PlaceServiceStub(grpc.insecure_channel(server.address)).Standardize
        bounce = grpc.insecure_channel(echoer.address).unary_unary(echo.METHOD, *reversed(echo.CODEC))
        requests = {name: [StandardizeRequest(phrase=text) for text in own] for name, own in phrases.items()}
        for warm in (call, bounce) * 50:
            warm(StandardizeRequest(phrase="warm up"))
        served = time_in_turns({"echo": (bounce, requests["generated"])} | {k: (call, v) for k, v in requests.items()})
        first = next(iter(phrases.values()))
        with Client(server.address) as client:
            batch_s = _seconds(client.batch_standardize, first)
        memory_mb = resident_mb(server.pid)
    library = time_in_turns({name: (standardizer.standardize, own) for name, own in phrases.items()})

    table = Table("phrases", "gRPC median ms", "p95 ms", "x echo", "bar", "library median ms")
    ratios = {name: timing.median_ms / served["echo"].median_ms for name, timing in served.items()}
    for name, timing in served.items():
        in_process = f"{library[name].median_ms:.3f}" if name in library else ""
        times = f"{timing.median_ms:.3f}", f"{timing.p95_ms:.3f}", f"{ratios[name]:.1f}"
        table.add_row(name, *times, str(BARS.get(name, "")), in_process)
    console.print(table)
    console.print(f"BatchStandardize: {len(first) / batch_s:,.0f} phrases/s")
    one_s, many_s = _seconds(_command, first[:1]), _seconds(_command, first * 10)
    console.print(f"Command line: {one_s:.2f} s for one phrase, {many_s:.1f} s for {len(first) * 10:,}")
    console.print(f"First start {build_s:.0f} s, later start {server.start_s:.2f} s, memory {memory_mb:.0f} MB")
    limits = {"first start": build_s / BUILD_S, "start": server.start_s / START_S, "memory": memory_mb / MEMORY_MB}
    limits |= {name: ratios[name] / bar for name, bar in BARS.items() if name in ratios}
    return [name for name, share in limits.items() if share > 1]


def _command(phrases: list[str]) -> None:
    command = [*PLACEWISE, "standardize", "--input", "-", "--json"]
    subprocess.run(command, input="\n".join(phrases).encode(), stdout=subprocess.DEVNULL, check=True)


def _seconds(function, argument) -> float:
    started = time.perf_counter()
    function(argument)
    return time.perf_counter() - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["PLACEWISE_HOME"] = os.environ.get("BENCH_HOME") or home
        missed = main(Path(sys.argv[1] if len(sys.argv) > 1 else "."))
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)
