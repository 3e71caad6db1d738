"""Prometheus metrics. No label holds anything that a caller wrote."""

from datetime import UTC, datetime
from functools import cache
from time import monotonic
from typing import Any

from prometheus_client import Counter, Gauge, Histogram

from placewise.call import current_call
from placewise.release.snapshot import Snapshot
from placewise.serving.statuses import Method, status_of
from placewise.v1.place_service_pb2 import MatchStatus

_BUCKETS = (0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5)
# `labels` takes a lock and builds a key each time.
_calls = cache(Counter("placewise_calls", "Calls answered.", ["method", "code"]).labels)
_call_s = cache(Histogram("placewise_call_seconds", "Time in a handler.", ["method"], buckets=_BUCKETS).labels)
_stage_s = cache(Histogram("placewise_stage_seconds", "Time in a stage of a call.", ["stage"], buckets=_BUCKETS).labels)
_phrases = cache(Counter("placewise_phrases", "Phrases answered.", ["status"]).labels)
_degraded = cache(Counter("placewise_degraded_answers", "Phrases and lists answered degraded.", ["method"]).labels)
_release_age = Gauge("placewise_release_age_seconds", "Since the release was built.", multiprocess_mode="livemax")
_revision = Gauge("placewise_edit_revision", "The last edit being served.", multiprocess_mode="livemin")
_STATUSES = {number: name.removeprefix("MATCH_STATUS_").lower() for name, number in MatchStatus.items() if number}


def measured(name: str, method: Method) -> Method:
    has_phrases = name.endswith("Standardize")
    can_degrade = has_phrases or name == "Rerank"
    # A rate needs a series to exist before its first event.
    if can_degrade:
        _degraded(name)
    for status in _STATUSES.values():
        _phrases(status)

    def call(request: Any) -> Any:
        start, code = monotonic(), "OK"
        try:
            response = method(request)
        except Exception as error:
            code = status_of(error)[0].name
            raise
        finally:
            _calls(name, code).inc()
            _call_s(name).observe(monotonic() - start)
            for stage in served.stages if (served := current_call.get()) else ():
                _stage_s(stage.name).observe(stage.end - stage.start)
        for answer in getattr(response, "responses", [response]) if can_degrade else ():
            if answer.degraded:
                _degraded(name).inc()
            if has_phrases and answer.status:
                _phrases(_STATUSES[answer.status]).inc()
        return response

    return call


def record_release(snapshot: Snapshot) -> None:
    _release_age.set((datetime.now(UTC) - datetime.fromisoformat(snapshot.manifest.create_time)).total_seconds())
    _revision.set(snapshot.revision)
