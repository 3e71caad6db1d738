import threading
from concurrent.futures import ThreadPoolExecutor
from time import monotonic

import pytest

from placewise.call import Call, current_call, stage
from placewise.errors import UnavailableError
from placewise.pooling import ENOUGH, Pooled
from tests.calls import during
from tests.waiting import eventually


class Backend:
    """Doubles numbers. A run that holds 0 lasts until `release` is set, and one that holds -1 fails."""

    def __init__(self):
        self.runs, self.deadlines, self.release = [], [], threading.Event()
        self.pooled, self.threads = Pooled(self.work), ThreadPoolExecutor(16)

    def work(self, items):
        self.runs.append(sorted(items))
        self.deadlines.append(current_call.get().expires)
        with stage("search"):
            assert 0 not in items or self.release.wait(60)
        if -1 in items:
            raise UnavailableError("down")
        return [2 * item for item in items]

    def ask(self, *items, call=None):
        return self.threads.submit(during, call or Call(lambda: True), lambda: self.pooled(items))

    def await_waiting(self, count):
        eventually(lambda: len(self.pooled._waiting) == count)


@pytest.fixture
def busy():
    backend = Backend()
    first = backend.ask(0)
    eventually(lambda: backend.runs)
    yield backend
    backend.release.set()
    assert first.result(60) == [0]
    assert backend.ask(21).result(60) == [42]


def test_calls_that_wait_share_one_run_with_the_latest_deadline(busy):
    calls = {item: Call(lambda: True, monotonic() + 100 * item) for item in (1, 2)}
    asked = [busy.ask(item, call=call) for item, call in calls.items()]
    busy.await_waiting(2)
    busy.release.set()
    assert [each.result(60) for each in asked] == [[2], [4]]
    assert (busy.runs, busy.deadlines[1]) == ([[0], [1, 2]], calls[2].expires)
    assert [[each.name for each in call.stages] for call in calls.values()] == [["search"], ["search"]]


def test_enough_calls_or_a_batch_do_not_wait_for_a_slow_run(busy):
    items = range(1, ENOUGH + 1)
    assert [each.result(60) for each in [*map(busy.ask, items)]] == [[2 * item] for item in items]
    assert busy.ask(7, 8).result(60) == [14, 16]
    assert busy.runs == [[0], [*items], [7, 8]]


def test_a_waiting_call_leaves_at_its_deadline_and_is_not_run(busy):
    with pytest.raises(UnavailableError, match="deadline"):
        busy.ask(1, call=Call(lambda: True, monotonic() + 0.01)).result(60)
    later = busy.ask(2)
    busy.await_waiting(2)
    busy.release.set()
    assert (later.result(60), busy.runs) == ([4], [[0], [2]])


def test_a_failure_reaches_every_call_of_its_run(busy):
    asked = [busy.ask(-1), busy.ask(2)]
    busy.await_waiting(2)
    busy.release.set()
    assert [str(each.exception(60)) for each in asked] == ["down", "down"]
