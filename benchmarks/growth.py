"""Whether a process holds more and more, from samples of it over a run."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

import psutil


class Usage(NamedTuple):
    memory_mb: float  # anonymous: a release's mapped pages come and go with the page cache
    threads: float
    descriptors: float
    mapped_files: float  # a release that is never let go shows here
    children: float


ALLOWED = Usage(memory_mb=8, threads=4, descriptors=2, mapped_files=2, children=0)  # pools add threads as needed


def usage_of(process: psutil.Process, port: int = 0) -> Usage:
    """Open connections to `port` are left out: as they age, callers move from one worker to another."""
    callers = sum(
        each.laddr.port == port and each.status == psutil.CONN_ESTABLISHED for each in process.net_connections()
    )
    maps = process.memory_maps()
    memory = sum(each.anonymous + each.swap for each in maps) / 2**20
    return Usage(memory, process.num_threads(), process.num_fds() - callers, len(maps), len(process.children()))


def levels(samples: Sequence[Usage]) -> tuple[Usage, Usage]:
    """The lower quartiles of the run's middle third and of its last. The first third is warm-up.

    A build or a switch of release holds more for a while, which moves the upper samples. A leak moves them all: a
    steady one by a third of what it takes over the whole run.
    """
    third = len(samples) // 3
    middle, last = (
        Usage(*(statistics.quantiles(column, n=4)[0] for column in zip(*part, strict=True)))
        for part in (samples[third:-third], samples[-third:])
    )
    return middle, last


def grown(samples: Sequence[Usage]) -> list[str]:
    """The measures that rose by more than is allowed."""
    rows = zip(Usage._fields, *levels(samples), ALLOWED, strict=True)
    return [name for name, middle, last, allowed in rows if last - middle > allowed]
