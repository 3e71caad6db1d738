"""What changed between two releases, for callers that tag their documents with ids and ancestors."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from placewise.release.place_table import NONE, PlaceTable
from placewise.v1 import index_service_pb2 as pb


def compare_releases(old: PlaceTable, new: PlaceTable) -> Iterator[pb.PlaceChange]:
    """The removed places, then the added and the moved ones."""
    old_rows = rows_in(old, new)
    for row in np.flatnonzero(rows_in(new, old) == NONE).tolist():
        ancestors = _ancestor_ids(old, row)
        yield pb.PlaceChange(
            id=old.ids[row], name=old.names[row], kind=pb.CHANGE_KIND_REMOVED, old_ancestor_ids=ancestors
        )
    # Ancestors are only listed for the places whose containers differ.
    suspects = (old_rows == NONE) | (_signatures(old)[old_rows] != _signatures(new))
    for row, old_row in zip(np.flatnonzero(suspects).tolist(), old_rows[suspects].tolist(), strict=True):
        before, after = None if old_row == NONE else _ancestor_ids(old, old_row), _ancestor_ids(new, row)
        if before != after:
            kind = pb.CHANGE_KIND_ADDED if before is None else pb.CHANGE_KIND_MOVED
            yield pb.PlaceChange(
                id=new.ids[row], name=new.names[row], kind=kind, old_ancestor_ids=before, new_ancestor_ids=after
            )


def rows_in(table: PlaceTable, of: PlaceTable) -> NDArray[np.int32]:
    """For each place of `of`, the row that has its id in `table`, or NONE."""
    hashes, wanted = table.arrays["place.by_id.hashes"], of.arrays["place.by_id.hashes"]
    at = np.searchsorted(hashes, wanted).clip(max=len(hashes) - 1)
    rows = np.empty(len(of), np.int32)
    rows[of.arrays["place.by_id"]] = np.where(hashes[at] == wanted, table.arrays["place.by_id"][at], NONE)
    return rows


def _ancestor_ids(places: PlaceTable, row: int) -> list[str]:
    return [places.ids[outer] for outer in places.ancestors(row)]


def _signatures(places: PlaceTable) -> NDArray[np.uint64]:
    """For each place, the sum of the hashes of its ancestors' ids."""
    arrays = places.arrays
    hashes = np.zeros(len(places) + 1, np.uint64)  # the last is NONE's
    hashes[arrays["place.by_id"]] = arrays["place.by_id.hashes"]
    steps = hashes.copy()
    np.subtract.at(steps, arrays["place.end"], hashes[:-1])  # a place counts over its range of rows
    bounds, running = arrays["place.holders.offsets"], np.cumsum(hashes[np.append(NONE, arrays["place.holders"])])
    beside = np.where(np.diff(bounds) > 0, np.diff(running[bounds]), hashes[arrays["place.metro"]])
    return np.asarray(np.cumsum(steps[:-1]) + beside)
