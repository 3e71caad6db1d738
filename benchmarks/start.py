"""Whole commands in fresh processes, beside the peers' own, and a gateway's start and memory."""

import sys
import tempfile
import time
from collections.abc import Sequence

from benchmarks.gazetteers import Bench, Gazetteer
from benchmarks.harness import PLACEWISE, Cost, family, gateway, measure
from benchmarks.peers import GEOCODERS, NEURAL, NeuralPeer
from benchmarks.report import Cell, print_table
from placewise.client import Client

PHRASE = "Bostonn, MA"  # it needs the encoder and the vectors too
START_S, MEMORY_MB = 2, 700
LIBRARY = """import pathlib, sys
from placewise.release.home import Home
from placewise.standardize.standardizer import Standardizer
print(Standardizer.open(Home(pathlib.Path(sys.argv[1])).current()).standardize_batch(sys.stdin.read().splitlines()))"""


def run(bench: Bench) -> None:
    NeuralPeer(bench.default.peer_index)  # downloads its model now, so that no timed start waits for the network
    for gazetteer in bench.gazetteers:
        phrases = gazetteer.phrases[gazetteer.usual]
        commands = {
            "`placewise standardize`": [*PLACEWISE, "standardize", "--home", gazetteer.home, "--input", "-", "--json"],
            "the library": [sys.executable, "-c", LIBRARY, gazetteer.home],
        }
        for peer in (NEURAL, *(GEOCODERS if gazetteer is bench.default else ())):
            commands[peer] = [sys.executable, "-m", "benchmarks.peers", peer, gazetteer.peer_index]
        rows = []
        for name, command in commands.items():
            one, many = _given(command, [PHRASE]), _given(command, phrases)
            rows.append([name, one.seconds, many.seconds, many.peak_mb])
        header = ["", "one phrase, s", f"{len(phrases):,} of {gazetteer.usual}, s", "peak MB"]
        print_table(f"From a fresh process to its exit, on {gazetteer}:", header, rows)
    header = ["gazetteer", "first answer, s", "a worker's resident MB", "its own MB, without the mapped release"]
    print_table("A gateway with one worker:", header, [_gateway(bench, each) for each in bench.gazetteers])


def _given(command: Sequence[object], phrases: Sequence[str]) -> Cost:
    with tempfile.TemporaryFile() as file:
        file.write("\n".join(phrases).encode())
        file.seek(0)
        return measure(command, file)


def _gateway(bench: Bench, gazetteer: Gazetteer) -> list[Cell]:
    home, started = gazetteer.home, time.perf_counter()
    with gateway(home) as server, Client(server.address) as client:
        client.standardize(PHRASE)
        start_s = time.perf_counter() - started
        client.batch_standardize(gazetteer.phrases[gazetteer.usual] + gazetteer.phrases["misspelt, bare"])
        memory = max((each.memory_info() for each in family(server.process)), key=lambda memory: memory.rss)
    if gazetteer is bench.default:
        bench.report.at_most("a gateway's first answer, s", start_s, START_S)
        bench.report.at_most("a worker's resident MB", memory.rss / 2**20, MEMORY_MB)
    return [gazetteer.name, start_s, memory.rss / 2**20, (memory.rss - memory.shared) / 2**20]
