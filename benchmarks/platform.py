"""Platform mode on the full gazetteer beside embedded mode: agreement, speed, Triton's batching and memory.

Usage: python -m benchmarks.platform [DATA]. Exits non-zero when a bar is missed.
"""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from random import Random
from typing import Any

import psutil
from rich.console import Console
from rich.table import Table

from benchmarks.harness import time_in_turns
from benchmarks.rerank import invent_request
from benchmarks.standardize import workloads
from deploy.local.milvus import milvus_server
from deploy.local.server import Server, free_port
from deploy.local.stack import placewise_server, running_stack
from placewise.client import Client
from placewise.inference.triton import read_statistics
from placewise.release.snapshot import Snapshot
from placewise.settings import Settings
from placewise.vectors.milvus_writer import MilvusWriter
from placewise_app.embedded import open_standardizer
from placewise_trainer.evaluation.standardize import read_cases
from placewise_trainer.reranker.synthetic.kinds import written_kinds

AGREEMENT, MEAN_BATCH = 0.995, 4
CALLERS, LOAD_S, TIMED = 32, 5, 300
# A slow answer is measured, never degraded or refused.
SETTINGS = {"backend_timeout_s": 60, "refresh_interval_h": 0}
Work = Mapping[str, tuple[str, Sequence[Any]]]  # by name: the client's method and its inputs


def caller(client: Client, method: str) -> Callable[[Any], Any]:
    return lambda request: getattr(client, method)(request, refuse_degraded=True)


def first_ids(client: Client, phrases: Sequence[str]) -> list[str | None]:
    with ThreadPoolExecutor(8) as pool:
        responses = pool.map(caller(client, "standardize"), phrases)
        return [response.matches[0].place.id if response.matches else None for response in responses]


def calls_per_s(call: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    remaining, started = cycle(inputs), time.perf_counter()

    def keep_calling(_: int) -> int:
        made = 0
        while time.perf_counter() < started + LOAD_S:
            call(next(remaining))
            made += 1
        return made

    with ThreadPoolExecutor(CALLERS) as pool:
        return sum(pool.map(keep_calling, range(CALLERS))) / (time.perf_counter() - started)


def time_calls(client: Client, work: Work, mode: str, table: Table, triton: Settings | None = None) -> dict[str, float]:
    """Returns the mean encoder batch under each load."""
    timings = time_in_turns({name: (caller(client, method), own[:TIMED]) for name, (method, own) in work.items()})
    batches = {}
    for name, (method, inputs) in work.items():
        before = triton and read_statistics(triton)
        rate = calls_per_s(caller(client, method), inputs)
        if triton and before and method == "standardize":
            batches[name] = read_statistics(triton).mean_batch(before)
        median, p95, _ = timings[name]
        batch = f"{batches[name]:.1f}" if name in batches else ""
        table.add_row(name, mode, f"{median:.2f}", f"{p95:.1f}", f"{rate:,.0f}", batch)
    return batches


def fill_s(folder: Path, snapshot: Snapshot) -> float:
    """The platform then starts on this collection."""
    milvus = milvus_server(folder)
    milvus.start()
    try:
        milvus.wait_until_ready()
        started = time.perf_counter()
        MilvusWriter(Settings(milvus_uri=f"http://{milvus.address}")).ensure(snapshot)
        return time.perf_counter() - started
    finally:
        milvus.stop()


def memory(server: Server) -> str:
    process = psutil.Process(server.process.pid)
    resident = sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    return f"{server.name} {resident / 2**20:,.0f}"


def main(data: Path, folder: Path) -> list[str]:
    """Returns the bars missed."""
    if prebuilt := os.environ.get("BENCH_HOME"):
        shutil.copytree(prebuilt, folder / "home")
    standardizer = open_standardizer(Settings(home=folder / "home"))
    phrases, kinds, random = workloads(data, standardizer), list(written_kinds().values()), Random(0)
    shared = [case.query for path in sorted(data.glob("standardize/*.jsonl")) for case in read_cases(path)]
    compared = list(dict.fromkeys([*shared, *phrases["traffic, distinct"]] if shared else phrases["generated"]))
    names = ("traffic", "misspelt") if shared else ("generated",)
    work = {name: ("standardize", phrases[name]) for name in names}
    work["Rerank, 50 candidates"] = "rerank", [invent_request(50, kinds, random) for _ in range(20)]
    table = Table("calls", "mode", "median ms", "p95 ms", f"calls/s at {CALLERS} callers", "mean encoder batch")

    own = {**SETTINGS, "home": folder / "home", "indexer_port": free_port()}
    embedded = placewise_server("embedded", "serve", free_port(), folder, own)
    embedded.start()
    embedded.wait_until_ready()
    with Client(embedded.address, timeout_s=120, connections=8) as client:
        expected = first_ids(client, compared)
        time_calls(client, work, "embedded", table)
    embedded.stop()

    filled_s, started = fill_s(folder, standardizer.snapshot), time.perf_counter()
    with running_stack(folder, **SETTINGS) as stack, Client(stack.address, timeout_s=120) as client:
        start_s = time.perf_counter() - started
        found = first_ids(client, compared)
        batch = time_calls(client, work, "platform", table, stack.settings)[names[-1]]
        resident = ", ".join(map(memory, stack.servers))

    differing = [each for each in zip(compared, expected, found, strict=True) if each[1] != each[2]]
    agreement = 1 - len(differing) / len(compared)
    Console(width=120).print(table)
    print(f"Top-1 agreement: {agreement:.2%} of {len(compared):,} phrases, none degraded (bar {AGREEMENT:.1%})")
    for phrase, in_process, remote in differing[:10]:
        print(f"  {phrase!r}: embedded {in_process}, platform {remote}")
    print(f"Mean encoder batch for {names[-1]} phrases: {batch:.1f} (bar: above {MEAN_BATCH})")
    print(f"Filling the collection: {filled_s:.0f} s. Starting the platform on it: {start_s:.0f} s")
    print(f"Resident MB, with child processes and mapped files: {resident}")
    return [
        name for name, met in (("agreement", agreement >= AGREEMENT), ("mean batch", batch > MEAN_BATCH)) if not met
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        missed = main(Path(sys.argv[1] if len(sys.argv) > 1 else "."), Path(scratch))
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)
