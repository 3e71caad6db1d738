"""The call being served, for the code that works on it: its deadline, its trace, and the time that its stages take."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import takewhile
from time import monotonic
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")


class Stage(NamedTuple):
    name: str
    start: float
    end: float


@dataclass(slots=True)
class Call:
    is_awaited: Callable[[], bool]  # false once it is cancelled or past its deadline
    expires: float = math.inf  # by `monotonic`: backends must answer by then, to leave time for a degraded answer
    headers: Mapping[str, str] = field(default_factory=dict)  # of its trace, to pass on
    stages: list[Stage] = field(default_factory=list)


# None outside a server. A thread that helps with a call must run in a copy of the context.
current_call: ContextVar[Call | None] = ContextVar("call", default=None)


def while_awaited(items: Iterable[Item]) -> Iterator[Item]:
    """The items, until the call is cancelled or passes its deadline: nobody would receive the rest."""
    call = current_call.get()
    return takewhile(lambda _: call is None or call.is_awaited(), items)


def trace_headers() -> Mapping[str, str]:
    return call.headers if (call := current_call.get()) else {}


@contextmanager
def stage(name: str) -> Iterator[None]:
    start = monotonic()
    try:
        yield
    finally:
        if call := current_call.get():
            call.stages.append(Stage(name, start, monotonic()))
