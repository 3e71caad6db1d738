"""What the benchmarks share: real servers and commands in their own processes, and timing."""

import json
import os
import resource
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import psutil

PLACEWISE = [sys.executable, "-m", "placewise_app"]
Work = Mapping[Any, tuple[Callable[[Any], object], Sequence[Any]]]  # by name: a function and its inputs


class Running(NamedTuple):
    address: str
    process: psutil.Process


@contextmanager
def running(command: Sequence[object], **settings: object) -> Iterator[Running]:
    """A server that logs the event "serving" with its address, as JSON on stderr."""
    environment = os.environ | {f"PLACEWISE_{name.upper()}": str(value) for name, value in settings.items()}
    with psutil.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            logged = ""
            for line in process.stderr:
                logged += line
                if line.startswith("{") and (event := json.loads(line)).get("event") == "serving":
                    threading.Thread(target=process.stderr.read, daemon=True).start()  # a full pipe would stall it
                    yield Running(event["address"], process)
                    return
            sys.exit(f"{logged}{command} did not start")
        finally:
            process.terminate()


def gateway(home: Path, workers: int = 1, **settings: object) -> AbstractContextManager[Running]:
    return running([*PLACEWISE, "gateway", "--port", 0], home=home, workers=workers, **settings)


def family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float  # of the largest process, mapped files included


def measure(command: Sequence[object], stdin: IO[bytes] | None = None) -> Cost:
    started, before, peak = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN), 0
    with psutil.Popen(list(map(str, command)), stdin=stdin, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, *(each.memory_info().rss for each in family(process)))
            time.sleep(min(0.1, 0.005 + (time.perf_counter() - started) / 50))
    if process.returncode:
        sys.exit(f"{command} failed")
    cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])
    return Cost(time.perf_counter() - started, cpu_seconds, peak / 2**20)


def seconds(function: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


class Timing(NamedTuple):
    median_ms: float
    p95_ms: float
    mean_ms: float

    @classmethod
    def of(cls, times_s: Sequence[float]) -> "Timing":
        times = sorted(each * 1000 for each in times_s)
        return cls(statistics.median(times), times[int(len(times) * 0.95)], statistics.fmean(times))


def time_in_turns(work: Work, turns: int = 10) -> dict[Any, Timing]:
    """Time each function on each of its inputs once. They take turns, so a slow moment of the machine hits them all."""
    samples: dict[Any, list[float]] = {name: [] for name in work}
    for turn in range(turns):
        for name, (function, inputs) in work.items():
            samples[name] += [seconds(function, item) for item in inputs[turn::turns]]
    return {name: Timing.of(times) for name, times in samples.items()}


def count_calls(callers: Sequence[Callable[[Any], object]], inputs: Iterator[Any], for_s: float) -> tuple[int, float]:
    """The calls that a thread for each caller makes back to back, and the seconds that they took."""
    started = time.perf_counter()

    def keep_calling(call: Callable[[Any], object]) -> int:
        made = 0
        while time.perf_counter() < started + for_s:
            call(next(inputs))
            made += 1
        return made

    with ThreadPoolExecutor(len(callers)) as pool:
        return sum(pool.map(keep_calling, callers)), time.perf_counter() - started
