"""Steady calls from several threads, with every outcome kept."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from typing import Any, NamedTuple

from placewise.client import Client
from placewise.v1 import place_service_pb2 as pb
from tests.small_places import ANTWERP, CANDIDATES, CHARLEROI, GHENT
from tests.waiting import eventually

CALLS = {
    "exact": lambda client, **options: client.standardize("Ghent, Belgium", **options),
    "misspelt": lambda client, **options: client.standardize("Antwrepen", **options),
    "dense": lambda client, **options: client.standardize("charlerois", mode="dense", **options),
    "rerank": lambda client, **options: client.rerank("pizza", CANDIDATES, **options),
}
_PLACES = {"exact": GHENT, "misspelt": ANTWERP, "dense": CHARLEROI}


class Outcome(NamedTuple):
    kind: str
    response: Any


def check(kind, response):
    """An answer is right, or says that it is degraded. It is never a plain miss."""
    if kind == "rerank":
        order, given = [result.id for result in response.results], [candidate["id"] for candidate in CANDIDATES]
        assert order[0] == "pizzeria" or (response.degraded and order == given)
    elif response.degraded:
        assert (kind, response.status, response.matches) in [
            (each, pb.MATCH_STATUS_UNDETERMINED, []) for each in ("misspelt", "dense")
        ]
    else:
        assert [match.place.id for match in response.matches[:1]] == [_PLACES[kind]]


class Traffic:
    """Any failed call or wrong answer fails the test."""

    def __init__(self, address):
        self._client, self._pool = Client(address, timeout_s=60), ThreadPoolExecutor(len(CALLS))
        self._stopping, self.outcomes = False, []

    def __enter__(self):
        self._callers = [self._pool.submit(self._call, at) for at in range(len(CALLS))]
        return self

    def __exit__(self, *_):
        self._stopping = True
        self._pool.shutdown()
        self._client.close()
        self._raise_failures()

    def next(self, number=40):
        """Waits for that many more outcomes."""
        start = len(self.outcomes)
        eventually(lambda: self._raise_failures() or len(self.outcomes) >= start + number)
        return self.outcomes[start:]

    def until_degraded(self, *kinds):
        """Just these kinds of call. With none, until all is well."""
        eventually(lambda: {kind for kind, response in self.next() if response.degraded} == set(kinds))

    def _call(self, offset):
        for kind in cycle([*CALLS][offset:] + [*CALLS][:offset]):
            if self._stopping:
                return
            response = CALLS[kind](self._client)
            check(kind, response)
            self.outcomes.append(Outcome(kind, response))
            time.sleep(0.02)  # leaves the servers the processor to restart with

    def _raise_failures(self):
        for caller in self._callers:
            if caller.done():
                caller.result()
