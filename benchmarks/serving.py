"""Standardize through a real gateway on loopback, beside an echo server: one caller's wait, then many callers' rate."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import cycle

from benchmarks import echo
from benchmarks.gazetteers import Bench, Gazetteer
from benchmarks.harness import Running, count_calls, family, gateway, running, time_in_turns
from benchmarks.peers import BATCH
from benchmarks.phrases import FILTERED, WARM_UP, in_batches, largest_country
from benchmarks.report import print_table
from placewise.channels import open_channel
from placewise.v1.place_service_pb2 import BatchStandardizeRequest, StandardizeRequest
from placewise.v1.place_service_pb2_grpc import PlaceServiceStub

WAIT_BARS = {"traffic": 4, "misspelt": 15, "misspelt, bare": 15}  # times the echo's median
RATE_BAR = 0.25  # of the echo's calls a second, for traffic with one worker
CALLERS, TURNS, TURN_S = 8, 3, 0.7
ECHO = "an echo call"
Requests = dict[str, list[StandardizeRequest]]


def run(bench: Bench) -> None:
    for gazetteer in bench.gazetteers:
        places = gazetteer.open().places
        within = {"within_place_id": places.ids[largest_country(places)]}
        requests = {
            name: [StandardizeRequest(phrase=phrase, filter=within if name == FILTERED else None) for phrase in phrases]
            for name, phrases in gazetteer.phrases.items()
        }
        with running(echo.COMMAND) as echoer, gateway(gazetteer.home) as one:
            _waits(bench, gazetteer, requests, echoer, one)
            with gateway(gazetteer.home, os.cpu_count() or 1) as many:
                _rates(bench, gazetteer, requests, echoer, {"one worker": one, "a worker for each core": many})


def _waits(bench: Bench, gazetteer: Gazetteer, requests: Requests, echoer: Running, server: Running) -> None:
    with open_channel(echoer.address) as to_echo, open_channel(server.address) as to_server:
        bounce, call = echo.caller(to_echo), PlaceServiceStub(to_server).Standardize
        for phrase in WARM_UP * 5:
            call(bounce(StandardizeRequest(phrase=phrase)))
        work = {name: (call, own) for name, own in requests.items()}
        timings = time_in_turns({ECHO: (bounce, requests[gazetteer.usual]), **work})
    ratios = {name: timing.median_ms / timings[ECHO].median_ms for name, timing in timings.items()}
    rows = [[name, *timing, ratios[name]] for name, timing in timings.items()]
    print_table(f"One caller, in ms, on {gazetteer}:", ["phrases", "median", "p95", "mean", "times the echo"], rows)
    for name in [name for name in WAIT_BARS if name in ratios and gazetteer is bench.default]:
        bench.report.at_most(f"{name} over gRPC: times the echo's median", ratios[name], WAIT_BARS[name])


def _rates(
    bench: Bench, gazetteer: Gazetteer, requests: Requests, echoer: Running, servers: dict[str, Running]
) -> None:
    usual = requests[gazetteer.usual]
    batches = [BatchStandardizeRequest(requests=each) for each in in_batches(usual, BATCH)]
    with ExitStack() as stack:

        def channels(server: Running) -> Sequence[object]:
            """Each is a connection of its own, which reaches one of the workers."""
            return [stack.enter_context(open_channel(server.address)) for _ in range(CALLERS)]

        loads = {(ECHO, ""): (echoer, list(map(echo.caller, channels(echoer))), cycle(usual), 1)}
        for workers, server in servers.items():
            stubs = list(map(PlaceServiceStub, channels(server)))
            for name in (gazetteer.usual, "misspelt, bare"):
                loads[name, workers] = server, [stub.Standardize for stub in stubs], cycle(requests[name]), 1
            in_bulk = [stub.BatchStandardize for stub in stubs]
            loads[f"{gazetteer.usual}, batches of {BATCH}", workers] = server, in_bulk, cycle(batches), BATCH
        totals = {key: [0.0, 0.0, 0.0] for key in loads}  # phrases, seconds, and the server's CPU seconds
        for turn in range(1 + TURNS):  # the first warms up
            for key, (server, callers, inputs, size) in loads.items():
                before = _cpu_s(server)
                calls, seconds = count_calls(callers, inputs, TURN_S)
                for at, figure in enumerate((calls * size, seconds, _cpu_s(server) - before) if turn else ()):
                    totals[key][at] += figure
    rates = {key: phrases / seconds for key, (phrases, seconds, _) in totals.items()}
    shares = {key: rate / rates[ECHO, ""] for key, rate in rates.items()}
    rows = [[*key, rates[key], shares[key], cpu_s / phrases * 1e6] for key, (phrases, _, cpu_s) in totals.items()]
    header = ["phrases", "gateway", "phrases a second", "times the echo", "the server's CPU for each, µs"]
    print_table(f"{CALLERS} callers, on {gazetteer}:", header, rows)
    if share := shares.get(("traffic", "one worker")):
        bench.report.at_least(f"traffic over gRPC, one worker, {gazetteer.name}: of the echo's rate", share, RATE_BAR)


def _cpu_s(server: Running) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in family(server.process))
