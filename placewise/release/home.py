"""The home folder: releases, and the pointer to the one being served."""

from pathlib import Path

from placewise.release.folder import sync


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.releases = path / "releases"
        self.lock_file = path / "indexer.lock"
        self._pointer = path / "current"

    def current(self) -> Path | None:
        if not self._pointer.exists():
            return None
        return self.releases / self._pointer.read_text(encoding="utf-8", errors="replace").strip()

    def switch(self, release: Path) -> None:
        """Atomic. Only the holder of the lock may call it."""
        staged = self._pointer.with_suffix(".partial")
        staged.write_text(f"{release.name}\n", encoding="utf-8")
        sync(staged)
        staged.replace(self._pointer)
        sync(self.path)
