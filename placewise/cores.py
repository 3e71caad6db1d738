"""How many cores to use."""

import os
import sys

MOST_BY_DEFAULT = 8  # a container sees its whole node's cores, and each thread or process of ours needs memory


def usable_cores() -> int:
    return min(MOST_BY_DEFAULT, len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)
