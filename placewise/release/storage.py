"""A copy of the home's releases and overlays at an fsspec URL, through which gateways get them from the indexer."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

import fsspec
from filelock import FileLock

from placewise.errors import PlacewiseError, UnavailableError
from placewise.release.home import Home, replacing
from placewise.release.overlay import last_revision, segments

_SECRETS = re.compile(r"(?<=://)\S*(?=@)|(?<=\?)\S+")  # of a URL that a driver quotes


class Storage:
    """`home` is the indexer's own, to send from, or a gateway's copy, to fetch into."""

    def __init__(self, url: str, home: Home) -> None:
        try:
            self._files, self._root = fsspec.url_to_fs(url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise PlacewiseError(f"PLACEWISE_STORAGE: {error}") from error
        self._home = home

    def current(self) -> str | None:
        with _reaching(), suppress(FileNotFoundError):
            return str(self._files.cat_file(self._remote(self._home.pointer)).decode().strip())
        return None

    def revision(self, release_id: str) -> int:
        with _reaching():
            return last_revision(self._segments(release_id))

    def send_release(self, release: Path) -> None:
        with _reaching():
            sent = self._sizes(release)
            for path in release.rglob("*"):
                if path.is_file() and sent.get(path.relative_to(release).as_posix()) != path.stat().st_size:
                    self._send(path)

    def send_overlay(self, release_id: str) -> None:
        folder = self._home.overlay_of(release_id)
        with _reaching():
            sent = self._segments(release_id)
            for path in segments(folder):
                if sent.pop(path.name, None) != path.stat().st_size:
                    self._send(path)
            for name in sorted(sent, reverse=True):
                self._files.rm_file(self._remote(folder / name))

    def send_pointer(self) -> None:
        with _reaching():
            self._send(self._home.pointer)

    def delete(self, release: Path) -> None:
        with _reaching():
            for folder in (release, self._home.overlay_of(release.name)):
                with suppress(FileNotFoundError):
                    self._files.rm(self._remote(folder), recursive=True)

    def fetch(self) -> None:
        """The current release and its overlay, and nothing else. A gateway's workers take turns."""
        home = self._home
        home.releases.mkdir(parents=True, exist_ok=True)
        with FileLock(home.lock_file):
            if (release_id := self.current()) is None:
                return
            release = home.releases / Path(release_id).name
            with _reaching():
                if not release.exists():
                    shutil.rmtree(home.staging, ignore_errors=True)
                    self._files.get(self._remote(release), str(home.staging), recursive=True)
                    home.staging.rename(release)
                while not self._fetch_overlay(release.name):
                    continue
            if (previous := home.current()) != release:
                home.switch(release)
                for old in {*home.stored()} - {release, previous}:  # another worker may be opening the previous one
                    shutil.rmtree(old)
                    shutil.rmtree(home.overlay_of(old.name), ignore_errors=True)

    def _fetch_overlay(self, release_id: str) -> bool:
        """False if the indexer merged the segments meanwhile."""
        folder, wanted = self._home.overlay_of(release_id), self._segments(release_id)
        folder.mkdir(parents=True, exist_ok=True)
        held = {path.name: path.stat().st_size for path in segments(folder)}
        for name, size in sorted(wanted.items()):
            if held.pop(name, None) != size:
                try:
                    with replacing(folder / name) as partial:
                        self._files.get_file(self._remote(folder / name), str(partial))
                except FileNotFoundError:
                    return False
        for name in sorted(held, reverse=True):
            (folder / name).unlink()
        return True

    def _send(self, path: Path) -> None:
        """Under another name first: only object stores show a file whole or not at all."""
        remote = self._remote(path)
        self._files.makedirs(str(PurePosixPath(remote).parent), exist_ok=True)
        self._files.put_file(str(path), f"{remote}.partial")
        self._files.mv(f"{remote}.partial", remote)

    def _segments(self, release_id: str) -> dict[str, int]:
        return {
            name: size for name, size in self._sizes(self._home.overlay_of(release_id)).items() if name.endswith(".npz")
        }

    def _sizes(self, folder: Path) -> dict[str, int]:
        remote = self._remote(folder)
        found = self._files.find(remote, detail=True)
        return {name.removeprefix(f"{remote}/"): facts["size"] for name, facts in found.items()}

    def _remote(self, path: Path) -> str:
        return f"{self._root.rstrip('/')}/{path.relative_to(self._home.path).as_posix()}"


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each of fsspec's drivers raises its own classes
        reason = _SECRETS.sub("***", f"{type(error).__name__}: {error}")
        raise UnavailableError(f"PLACEWISE_STORAGE cannot be used: {reason}") from None
