"""The soak's criterion, on a real process."""

import subprocess
import sys

import psutil
import pytest

from benchmarks.growth import grown, usage_of

HOLDER = """
import mmap, sys, tempfile, threading
def hold():
    file, over = tempfile.TemporaryFile(), threading.Event()
    file.truncate(1)
    thread = threading.Thread(target=over.wait, daemon=True)
    thread.start()
    return over, thread, b"x" * 2**22, mmap.mmap(file.fileno(), 1)
held = []
for count in map(int, sys.stdin):
    held += [hold() for _ in range(count - len(held))]
    while len(held) > count:
        over, thread = held.pop()[:2]
        over.set(), thread.join()
    print(flush=True)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the soak reads /proc")
@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        (range(18), ["memory_mb", "threads", "descriptors", "mapped_files"]),
        ([0, 2, 4, 6, *[8] * 7, 16, *[8, 16] * 3], []),
    ],
    ids=["a leak", "warm-up and peaks"],
)
def test_growth(counts, expected):
    samples = []
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as holder:
        for count in counts:
            print(count, file=holder.stdin, flush=True)
            holder.stdout.readline()
            samples.append(usage_of(psutil.Process(holder.pid)))
    assert grown(samples) == expected
