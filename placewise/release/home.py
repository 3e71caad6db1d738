"""The home folder: releases, their overlays, and the pointer to the one being served."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from placewise.release.folder import MANIFEST, sync


class Door(NamedTuple):
    """Where the indexer listens for the programs that can read its home."""

    address: str
    token: str


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` at once and durably if the block succeeds."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        yield partial
        sync(partial)
        partial.replace(path)
        sync(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def built_at(release: Path) -> datetime:
    """To the second, from its id, so that a damaged release has a time too."""
    return datetime.strptime(release.name[:15], "%Y%m%d-%H%M%S").replace(tzinfo=UTC)


class Home:
    """Only the holder of the lock may change it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.releases = path / "releases"
        self.overlays = path / "overlays"
        self.pointer = path / "current"
        self.staging = path / "staging"
        self.log_file = path / "edits.sqlite"
        self.lock_file = path / "indexer.lock"
        self.outlets_file = path / "indexer.outlets"
        self.door_file = path / "indexer.address"

    def current(self) -> Path | None:
        if not self.pointer.exists():
            return None
        return self.releases / self.pointer.read_text(encoding="utf-8", errors="replace").strip()

    def switch(self, release: Path) -> None:
        with replacing(self.pointer) as pointer:
            pointer.write_text(f"{release.name}\n", encoding="utf-8")

    def stored(self) -> list[Path]:
        """The releases, oldest first."""
        manifests = self.releases.glob(f"{'[0-9]' * 8}-*/{MANIFEST}")
        return [path.parent for path in sorted(manifests, key=lambda at: (built_at(at.parent), at.stat().st_mtime_ns))]

    def overlay_of(self, release_id: str) -> Path:
        return self.overlays / release_id

    def door(self) -> Door | None:
        try:
            return Door(*self.door_file.read_text(encoding="utf-8").split())
        except FileNotFoundError:
            return None

    def open_door(self, door: Door) -> None:
        with replacing(self.door_file) as file:
            file.touch(0o600)
            file.write_text(" ".join(door), encoding="utf-8")
