"""What the benchmarks share: real servers in their own processes, and timing."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

PLACEWISE = [sys.executable, "-m", "placewise_app"]


class Running(NamedTuple):
    address: str
    pid: int
    start_s: float


@contextmanager
def running(command: Sequence[str] = (*PLACEWISE, "serve", "--port", "0")) -> Iterator[Running]:
    """A server that logs its address as JSON on stderr once it is ready."""
    started = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stderr or ():
                if line.startswith("{") and (address := json.loads(line).get("address")):
                    yield Running(address, process.pid, time.perf_counter() - started)
                    return
                print(line, end="", file=sys.stderr)
            sys.exit(f"{' '.join(command)} did not start")
        finally:
            process.terminate()


class Timing(NamedTuple):
    median_ms: float
    p95_ms: float
    mean_ms: float


def time_in_turns(
    work: Mapping[str, tuple[Callable[[Any], object], Sequence[Any]]], turns: int = 10
) -> dict[str, Timing]:
    """Time each function on each of its inputs once. They take turns, so a slow moment of the machine hits them all."""
    samples: dict[str, list[float]] = {name: [] for name in work}
    for turn in range(turns):
        for name, (function, inputs) in work.items():
            for item in inputs[turn::turns]:
                started = time.perf_counter()
                function(item)
                samples[name].append((time.perf_counter() - started) * 1000)
    return {
        name: Timing(statistics.median(times), sorted(times)[int(len(times) * 0.95)], statistics.fmean(times))
        for name, times in samples.items()
    }


def resident_mb(pid: int) -> float:
    """Mapped files included."""
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024
