"""Keeping a long-running server's memory level across changes of release."""

import ctypes
import gc
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX, _ARENAS = -8, 2


def share_arenas() -> None:
    """Before any thread starts. With an arena for each, what one thread frees is of no use to the others."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, _ARENAS)


def free_old_releases() -> None:
    """A table's cache refers to it, so only a collection unmaps its files. glibc then keeps the heap unless asked."""
    gc.collect()
    if _GLIBC:
        _GLIBC.malloc_trim(0)
