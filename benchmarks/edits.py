"""An alias edit: until it is acknowledged, and until a gateway in another process answers with it."""

import string
import time
from random import Random

import numpy as np

from benchmarks.gazetteers import Bench, Gazetteer
from benchmarks.harness import PLACEWISE, Timing, gateway, measure, running, seconds, time_in_turns
from benchmarks.peers import NEURAL, NeuralPeer
from benchmarks.phrases import WARM_UP
from benchmarks.report import print_table
from placewise.admin import AdminClient
from placewise.client import Client
from placewise.places import AliasKind
from placewise.release.columns import Strings
from placewise.release.overlay import EditedPlace, Overlay
from placewise.settings import Settings
from placewise.vectors import PlaceVectors
from placewise_app.embedded import open_admin

EDITS, VISIBLE_MS, PATIENCE_S = 20, 1000, 10
EDITED, APPLY_MS = 100_000, 100


def run(bench: Bench) -> None:
    for gazetteer in bench.gazetteers:
        _live(bench, gazetteer)
        _piled_up(bench, gazetteer)


def _live(bench: Bench, gazetteer: Gazetteer) -> None:
    chance, places, home = Random(0), gazetteer.open().places, gazetteer.home

    def invent() -> tuple[str, str]:
        return places.ids[chance.randrange(len(places))], "".join(chance.choices(string.ascii_lowercase, k=12))

    with running([*PLACEWISE, "indexer", "--port", 0], home=home, refresh_interval_h=0) as indexer:
        with (
            gateway(home, indexer_address=indexer.address) as server,
            Client(server.address) as client,
            AdminClient(indexer.address) as admin,
        ):
            acknowledged, visible = zip(*(_edit(admin, client, *invent()) for _ in range(EDITS)), strict=True)
        times = {"`AddAlias`, acknowledged": acknowledged, "answered by a gateway in another process": visible}
        bench.report.at_most(
            f"the slowest edit to reach a gateway, {gazetteer.name}, ms", max(visible) * 1000, VISIBLE_MS
        )
        command = [*PLACEWISE, "alias", "add", "--server", indexer.address]
        times["`placewise alias add --server`"] = [measure([*command, *invent()]).seconds for _ in range(3)]
    with open_admin(Settings(home=home)) as admin:
        times["the library, acknowledged"] = [seconds(admin.add_alias, *invent()) for _ in range(EDITS)]
    peer = NeuralPeer(gazetteer.peer_index)
    peer.add(WARM_UP)
    times[f"{NEURAL}, in memory alone"] = [seconds(peer.add, invent()[1:]) for _ in range(EDITS)]
    rows = [[name, Timing.of(own).median_ms, max(own) * 1000] for name, own in times.items()]
    print_table(f"From the start of one edit, in ms, on {gazetteer}:", ["", "median", "slowest"], rows)


def _edit(admin: AdminClient, client: Client, place_id: str, alias: str) -> tuple[float, float]:
    """The gateway is not asked for the revision, which would make it look at once."""
    started = time.perf_counter()
    admin.add_alias(place_id, alias)
    acknowledged = time.perf_counter() - started
    while time.perf_counter() < started + PATIENCE_S:
        if place_id in client.standardize(alias).filter_ids:
            break
        time.sleep(0.002)
    return acknowledged, time.perf_counter() - started


def _piled_up(bench: Bench, gazetteer: Gazetteer) -> None:
    """Each edited place gets the vectors that it had, so that the searches are the same ones."""
    plain = gazetteer.open()
    arrays = plain.places.arrays
    keys, starts = Strings(arrays, "vector.key"), arrays["vector.starts"].data

    def edit(row: int) -> EditedPlace:
        own = range(starts[row], starts[row + 1])
        vectors = PlaceVectors([keys[at] for at in own], arrays["vector.float"][own].astype(np.float32))
        return EditedPlace({f"alias{row}": AliasKind.CURATED}, vectors)

    def overlay(rows: list[int]) -> Overlay:
        return Overlay(0, 1, {row: edit(row) for row in rows})

    rows = Random(0).sample(range(len(plain.places)), EDITED + EDITS)
    edited = gazetteer.open().with_overlay(overlay(rows[EDITS:]))
    more, phrases = [overlay([row]) for row in rows[:EDITS]], gazetteer.phrases["misspelt, bare"][:200]
    timings = time_in_turns(
        {
            "a misspelt phrase, with no edits": (plain.standardize, phrases),
            f"the same, with {EDITED:,} edited places": (edited.standardize, phrases),
            "applying one more edit": (edited.with_overlay, more),
        }
    )
    print_table("In the library, in ms:", ["", "median", "p95", "mean"], [[k, *v] for k, v in timings.items()])
    applying = timings["applying one more edit"].median_ms
    bench.report.at_most(f"one more edit after {EDITED:,}, {gazetteer.name}, ms", applying, APPLY_MS)
