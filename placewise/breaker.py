"""Bounding the wait for a remote backend, and not waiting at all for one that is known to be down."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from placewise.call import current_call
from placewise.errors import UnavailableError

FAILURES = 3  # in a row
REST_S = 0.5
FAIR_S = 0.05  # a request with less time may fail on a healthy backend


class Breaker:
    """Safe across threads: a race costs at most one more attempt."""

    def __init__(self, backend: str, timeout_s: float) -> None:
        self._backend, self._timeout_s = backend, timeout_s
        self._failures, self._resting_until = 0, 0.0
        self._silent_s = 0.0  # waited in vain since the last answer

    @contextmanager
    def attempt(self) -> Iterator[float]:
        """Yields the seconds that one request may take. The block raises UnavailableError if it fails."""
        now, call = monotonic(), current_call.get()
        timeout_s = min(self._timeout_s, call.expires - now) if call else self._timeout_s
        if timeout_s <= 0:
            raise UnavailableError(f"the deadline leaves no time to ask {self._backend}")
        if self._failures >= FAILURES:
            if now < self._resting_until:
                raise UnavailableError(f"{self._backend} is not answering")
            self._resting_until = now + timeout_s  # one call tries it while the others go on without
        try:
            yield timeout_s
        except UnavailableError:
            # One caller's short deadline says nothing about the backend, and must not degrade the others.
            # Many do: a frozen backend would otherwise hold every thread of a gateway whose callers are all hasty.
            self._silent_s += monotonic() - now if timeout_s >= FAIR_S else 0
            if not call or monotonic() < call.expires or (timeout_s >= FAIR_S and self._silent_s > self._timeout_s):
                self._failures += 1
                self._resting_until = monotonic() + REST_S
            raise
        self._failures, self._silent_s = 0, 0.0
