"""Building a release and refreshing it, through the command, beside the neural peer's embedding of every place."""

from random import Random

from benchmarks.gazetteers import Bench
from benchmarks.harness import PLACEWISE, measure, seconds
from benchmarks.peers import NEURAL, NeuralPeer
from benchmarks.phrases import WARM_UP
from benchmarks.report import print_table

SAMPLE = 4000  # places that the peer embeds
SPEED_UP, GROWTH, FIRST_S = 5, 12, 120


def run(bench: Bench) -> None:
    """A prebuilt large gazetteer is not built again, since that takes minutes."""
    for gazetteer in [each for each in bench.gazetteers if each is bench.default or not each.prebuilt]:
        cost, places, peer = gazetteer.build_cost, gazetteer.open().places, NeuralPeer(bench.default.peer_index)
        texts = [places.place(row).display_name for row in Random(0).sample(range(len(places)), SAMPLE)]
        peer.add(WARM_UP)
        peer_s = seconds(peer.add, texts) * len(places) / SAMPLE
        refresh = [*PLACEWISE, "index", "refresh", "--home", gazetteer.built_home]
        rows = [
            ["the first build", *cost, peer_s / cost.seconds],
            ["a refresh that reuses every vector", *(again := measure(refresh)), peer_s / again.seconds],
            ["a refresh that finds no source changed", *measure([*refresh, "--if-changed"]), ""],
            [f"{NEURAL}, scaled from {SAMPLE:,} random places", peer_s, "", "", ""],
        ]
        print_table(f"Building {gazetteer}:", ["", "seconds", "CPU seconds", "peak MB", "speed-up"], rows)
        bench.report.at_least(f"build, {gazetteer.name}: speed-up", peer_s / cost.seconds, SPEED_UP)
        if gazetteer is bench.default:
            bench.report.at_most("build, default: seconds", cost.seconds, FIRST_S)
        else:
            usual = bench.default.build_cost
            bench.report.at_most("build, large: times the default's seconds", cost.seconds / usual.seconds, GROWTH)
            bench.report.at_most("build, large: times the default's peak memory", cost.peak_mb / usual.peak_mb, GROWTH)
