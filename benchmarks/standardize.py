"""Standardize in this process, one phrase at a time and in batches, beside its peers."""

from functools import partial

from benchmarks.gazetteers import Bench, Gazetteer
from benchmarks.harness import Timing, time_in_turns
from benchmarks.peers import BATCH, GEOCODERS, NEURAL, NeuralPeer
from benchmarks.phrases import FILTERED, WARM_UP, in_batches, largest_country
from benchmarks.report import print_table
from placewise.standardize.query import Query

SINGLE_BARS = {"traffic": 10, "misspelt": 2, "misspelt, bare": 2}  # times faster than the neural peer
BATCH_BARS = {"traffic": 5}
PEER_CALLS = 50  # the slow peers get only the first phrases, since their time hardly varies
OURS = "Placewise"


def run(bench: Bench) -> None:
    for gazetteer in bench.gazetteers:
        places, peer = gazetteer.open().places, NeuralPeer(gazetteer.peer_index)
        country = largest_country(places)
        queries = {
            name: [Query(phrase, within_place_id=places.ids[country] if name == FILTERED else "") for phrase in phrases]
            for name, phrases in gazetteer.phrases.items()
        }
        neural = dict.fromkeys(queries, peer.answer)
        neural[FILTERED] = partial(peer.answer, rows=(country, places.ends[country]))
        for how, compare, bars, size in (
            ("one at a time", _singly, SINGLE_BARS, 1),
            ("in batches", _in_batches, BATCH_BARS, BATCH),
        ):
            with peer.at_its_best(gazetteer.phrases[gazetteer.usual][:size]):
                speed_ups = compare(gazetteer, queries, neural)
            for name in [name for name in bars if name in speed_ups]:
                bench.report.at_least(f"{name}, {how}, {gazetteer.name}: speed-up", speed_ups[name], bars[name])


def _singly(gazetteer: Gazetteer, queries: dict[str, list[Query]], neural: dict) -> dict[str, float]:
    standardizer, work = gazetteer.open(), {}
    geocoders = {peer: load() for peer, load in GEOCODERS.items()} if gazetteer.name == "default" else {}
    for answer in (standardizer.standardize, *geocoders.values()):
        list(map(answer, WARM_UP))
    for name, phrases in gazetteer.phrases.items():
        work[name, OURS] = standardizer.standardize, queries[name]
        work[name, NEURAL] = neural[name], [[phrase] for phrase in phrases[:PEER_CALLS]]
        if name != FILTERED:  # they have no filter
            work |= {(name, peer): (answer, phrases[:PEER_CALLS]) for peer, answer in geocoders.items()}
    timings = time_in_turns(work)
    speed_ups = _speed_ups(timings)
    rows = [
        [name, *timings[name, OURS], timings[name, NEURAL].mean_ms, speed_up]
        + [timings[name, peer].mean_ms if (name, peer) in timings else "" for peer in geocoders]
        for name, speed_up in speed_ups.items()
    ]
    header = [
        "phrases",
        "median",
        "p95",
        "mean",
        f"{NEURAL}, mean",
        "speed-up",
        *(f"{each}, mean" for each in geocoders),
    ]
    print_table(f"One phrase at a time, in ms, on {gazetteer}:", header, rows)
    return speed_ups


def _in_batches(gazetteer: Gazetteer, queries: dict[str, list[Query]], neural: dict) -> dict[str, float]:
    standardizer, work = gazetteer.open(), {}
    standardizer.standardize_batch(WARM_UP)
    for name, phrases in gazetteer.phrases.items():
        work[name, OURS] = standardizer.standardize_batch, in_batches(queries[name], BATCH)
        work[name, NEURAL] = neural[name], in_batches(phrases, BATCH)[: None if name in BATCH_BARS else 2]
    timings = time_in_turns(work)
    speed_ups, rows = _speed_ups(timings), []
    for name, speed_up in speed_ups.items():
        size = min(BATCH, len(queries[name]))
        rows.append([name, *(size * 1000 / timings[name, system].mean_ms for system in (OURS, NEURAL)), speed_up])
    print_table(
        f"Batches of {BATCH}, in phrases a second, on {gazetteer}:", ["phrases", OURS, NEURAL, "speed-up"], rows
    )
    return speed_ups


def _speed_ups(timings: dict[tuple[str, str], Timing]) -> dict[str, float]:
    """By the means, so that the slow phrases count in full."""
    return {name: timings[name, NEURAL].mean_ms / timings[name, OURS].mean_ms for name, _ in timings}
