"""Platform mode on the default gazetteer beside embedded mode: agreement, speed, Triton's batching and memory.

Usage: python -m benchmarks.platform [DATA]. Exits non-zero when a bar is missed.
"""

import os
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from pathlib import Path
from random import Random
from time import perf_counter

import psutil

from benchmarks.gazetteers import Gazetteer
from benchmarks.harness import Work, count_calls, family, gateway, seconds, time_in_turns
from benchmarks.report import Cell, Report, print_table
from benchmarks.rerank import invent_request
from deploy.local.milvus import milvus_server
from deploy.local.server import Server
from deploy.local.stack import running_stack
from placewise.cases import read_cases
from placewise.client import Client
from placewise.inference.triton import read_statistics
from placewise.release.snapshot import Snapshot
from placewise.settings import Settings
from placewise.tables import read_rows
from placewise.vectors.milvus_writer import MilvusWriter
from placewise_trainer.reranker.synthetic.kinds import written_kinds

AGREEMENT, MEAN_BATCH = 99.5, 4
CALLERS, LOAD_S, TIMED = 32, 5, 300
PATIENCE_S = 120  # a slow answer is measured; a degraded one is refused, which ends the run


def shared_phrases(data: Path) -> list[str]:
    labelled = [case.query for path in sorted(data.glob("standardize/*.jsonl")) for case in read_cases(path)]
    traffic = [phrase for path in data.glob("standardize/traffic.tsv") for _, phrase in list(read_rows(path))[1:]]
    return list(dict.fromkeys([*labelled, *traffic]))


def first_ids(client: Client, phrases: Sequence[str]) -> list[str | None]:
    with ThreadPoolExecutor(8) as pool:
        responses = pool.map(partial(client.standardize, refuse_degraded=True), phrases)
        return [response.matches[0].place.id if response.matches else None for response in responses]


def calls(client: Client, gazetteer: Gazetteer) -> Work:
    phrases, kinds, random = gazetteer.phrases, list(written_kinds().values()), Random(0)
    names = gazetteer.usual, "misspelt" if "misspelt" in phrases else "misspelt, bare"
    lists = [invent_request(50, kinds, random) for _ in range(20)]
    work = {name: (partial(client.standardize, refuse_degraded=True), phrases[name]) for name in names}
    return work | {"Rerank, 50 candidates": (partial(client.rerank, refuse_degraded=True), lists)}


def speeds(work: Work, triton: Settings | None = None) -> dict[str, list[float]]:
    """Each one's median, 95th percentile and rate and, with `triton`, the mean encoder batch at that rate."""
    timings, figures = time_in_turns({name: (call, own[:TIMED]) for name, (call, own) in work.items()}), {}
    for name, (call, inputs) in work.items():
        before = read_statistics(triton) if triton else None
        made, took_s = count_calls([call] * CALLERS, cycle(inputs), LOAD_S)
        batch = [read_statistics(triton).mean_batch(before)] if triton else []
        figures[name] = [*timings[name][:2], made / took_s, *batch]
    return figures


def fill_s(folder: Path, snapshot: Snapshot) -> float:
    """The platform then starts on this collection."""
    with milvus_server(folder) as milvus:
        return seconds(MilvusWriter(Settings(milvus_uri=f"http://{milvus.address}")).ensure, snapshot)


def memory(server: Server) -> list[Cell]:
    """Resident, and without the pages that are shared or mapped from files."""
    each = [process.memory_info() for process in family(psutil.Process(server.process.pid))]
    return [server.name, sum(own.rss for own in each) >> 20, sum(own.rss - own.shared for own in each) >> 20]


def main(data: Path, folder: Path) -> list[str]:
    """Returns the bars missed."""
    gazetteer, report = Gazetteer(data, folder, os.environ.get("BENCH_HOME")), Report()
    compared = shared_phrases(data) or gazetteer.phrases["generated"]
    with gateway(gazetteer.home, 2) as server, Client(server.address, PATIENCE_S, connections=16) as client:
        expected, embedded = first_ids(client, compared), speeds(calls(client, gazetteer))

    filled_s, started = fill_s(folder, gazetteer.open().snapshot), perf_counter()
    settings = {"home": gazetteer.home, "backend_timeout_s": PATIENCE_S, "refresh_interval_h": 0}
    with running_stack(folder, **settings) as stack, Client(stack.address, PATIENCE_S) as client:
        start_s = perf_counter() - started
        found, platform = first_ids(client, compared), speeds(calls(client, gazetteer), stack.settings)
        sizes = list(map(memory, stack.servers))

    header = ["calls", "mode", "median ms", "p95 ms", f"calls/s, {CALLERS} callers", "mean encoder batch"]
    rows = [[name, "embedded", *own, ""] for name, own in embedded.items()]
    rows += [[name, "platform", *own[:3], own[3] or ""] for name, own in platform.items()]
    print_table(f"Two gateway processes on {gazetteer}", header, rows)
    print_table("Memory after those calls", ["server", "resident MB", "private MB"], sizes)
    print(f"\nFilling the collection took {filled_s:.0f} s, and starting the platform on it {start_s:.0f} s.")
    differing = [
        [repr(each) for each in row] for row in zip(compared, expected, found, strict=True) if row[1] != row[2]
    ]
    title = f"The first match differs for {len(differing)} of {len(compared):,} phrases"
    print_table(title, ["phrase", "embedded", "platform"], differing[:10])

    report.at_least("top-1 agreement, %", 100 - 100 * len(differing) / len(compared), AGREEMENT)
    misspelt = next(name for name in platform if name.startswith("misspelt"))
    report.at_least(f"mean encoder batch, {misspelt}", platform[misspelt][3], MEAN_BATCH + 0.01)
    return report.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        missed = main(Path(sys.argv[1] if len(sys.argv) > 1 else "."), Path(scratch))
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)
