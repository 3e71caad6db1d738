"""Callers store ids. So a metro keeps its id from one release to the next, and a removed place leaves a tombstone."""

from collections import Counter
from collections.abc import Callable, Container, Sequence
from datetime import UTC, datetime
from itertools import count

import numpy as np

from placewise.places import PlaceType
from placewise.release.columns import Arrays
from placewise.release.place_table import NONE, PlaceTable
from placewise.release.tombstones import Tombstone, Tombstones
from placewise_indexer.changes import rows_in
from placewise_indexer.metros import METRO_PREFIX
from placewise_indexer.records import PlaceRecord


def settle_metro_ids(metros: Sequence[PlaceRecord], taken: Container[str], previous: PlaceTable | None) -> None:
    """An earlier metro's id goes to the metro that shares the most people with it. Others keep their core's number."""
    settled = _inherited(metros, taken, previous) if previous else {}
    used = set(settled.values())
    for metro in metros:
        if metro not in settled:
            ids = (metro.id if at == 1 else f"{metro.id}-{at}" for at in count(1))
            settled[metro] = next(each for each in ids if each not in used and each not in taken)
            used.add(settled[metro])
        metro.id = settled[metro]


def _inherited(metros: Sequence[PlaceRecord], taken: Container[str], previous: PlaceTable) -> dict[PlaceRecord, str]:
    people = previous.arrays["place.population"].data
    earlier: dict[int, int] = {}  # from a city's row to its metro's
    for row in np.flatnonzero(previous.arrays["place.type"] == PlaceType.METRO).tolist():
        if previous.ids[row].startswith(METRO_PREFIX) and previous.ids[row] not in taken:
            earlier |= dict.fromkeys(previous.members[row], row)
    claims = []
    for metro in metros:
        shared = Counter[int]()
        for member in metro.members:
            if (city := previous.find(member.id)) is not None:
                shared[earlier.get(city, NONE)] += people[city] + 1
        for old, share in shared.items():
            # A suburb that changes sides does not take the id of a vanished metro along.
            if old != NONE and (2 * share > min(shared.total(), people[old]) or previous.ids[old] == metro.id):
                claims.append((share, previous.ids[old], metro))
    inherited: dict[PlaceRecord, str] = {}
    given = set()
    for _, old_id, metro in sorted(claims, key=lambda claim: -claim[0]):
        if metro not in inherited and old_id not in given:
            inherited[metro] = old_id
            given.add(old_id)
    return inherited


def was_in(previous: PlaceTable | None) -> Callable[[str], bool]:
    """Whether an id was ever served. A kept file that names a place since removed must not stop every refresh."""
    return lambda place_id: bool(
        previous and (previous.find(place_id) is not None or previous.tombstones.find(place_id))
    )


def tombstone_arrays(previous: PlaceTable, places: PlaceTable) -> Arrays:
    """Of the places that this release drops, and those dropped earlier that have not come back."""
    today = datetime.now(UTC).date().isoformat()
    kept = [tombstone for tombstone in previous.tombstones if places.find(tombstone.id) is None]
    dropped = np.flatnonzero(rows_in(places, previous) == NONE).tolist()
    ids, names = previous.ids, previous.names
    new = (Tombstone(ids[row], names[row], today, [ids[outer] for outer in previous.ancestors(row)]) for row in dropped)
    return Tombstones.pack([*kept, *new])
