"""What a release remembers of the places that earlier ones had."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import orjson

from placewise.release.columns import Arrays, Index, Strings


class Tombstone(NamedTuple):
    id: str
    name: str
    removed_on: str  # an ISO 8601 date
    ancestor_ids: list[str]  # smallest first

    def __str__(self) -> str:
        inside = f"; it was in {', '.join(self.ancestor_ids)}" if self.ancestor_ids else ""
        return f"the place {self.id!r} ({self.name}) was removed on {self.removed_on}{inside}"


class Tombstones:
    def __init__(self, arrays: Arrays) -> None:
        arrays = arrays if "tombstone" in arrays else self.pack([])
        self._stored, self._by_id = Strings(arrays, "tombstone"), Index(arrays, "tombstone.by_id")

    def __iter__(self) -> Iterator[Tombstone]:
        return map(self._decode, range(len(self._stored)))

    def find(self, place_id: str) -> Tombstone | None:
        return next(map(self._decode, self._by_id.get(place_id)), None)

    def _decode(self, at: int) -> Tombstone:
        return Tombstone(*orjson.loads(self._stored[at]))

    @staticmethod
    def pack(tombstones: Sequence[Tombstone]) -> Arrays:
        return {
            **Strings.pack("tombstone", (orjson.dumps([*each]).decode() for each in tombstones)),
            **Index.pack("tombstone.by_id", (each.id for each in tombstones), range(len(tombstones))),
        }
