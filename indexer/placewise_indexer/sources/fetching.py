"""From a source's path or URL to files on this machine. A URL's secrets go no further than the request."""

import gzip
import logging
import re
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from placewise.errors import PlacewiseError

DEFAULT = "default"
HIDDEN = "***"
# A password may hold a slash, and fsspec chains URLs with two colons.
_CREDENTIALS = re.compile(r"(?<=://)(?![^/@]*::\w+://)(?:[^/@]*:.*|[^/]*)@")
_PARAMETER = re.compile(r"(?<=[?&#])(?!(?:format|output|gid|download|dl|raw|ref)=[\w.-]*(?:[&#]|$))[^&#]+")
_TIMEOUT_S = 60  # of silence

logging.getLogger("httpx").setLevel(logging.WARNING)  # below that, it logs whole URLs


class SourceFile(NamedTuple):
    label: str  # for messages
    path: Path
    named: bool = True  # by the user, rather than found in a folder or an archive

    def head(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(1 << 16)


def reference(source: str) -> str:
    """How messages name a source and a release keeps it: an absolute path, or a URL without what may be a secret."""
    if "://" not in source:
        return source if source == DEFAULT else str(Path(source).expanduser().absolute())
    if (found := _CREDENTIALS.search(source)) and {*"?#"} & {*found[0]}:  # the @ may as well be inside the query
        return source[: found.start()] + HIDDEN
    address, query = re.split(r"(?=[?#])|$", _CREDENTIALS.sub(f"{HIDDEN}@", source), maxsplit=1)
    return address + _PARAMETER.sub(HIDDEN, query)


def fetch(source: str, scratch: Path) -> list[SourceFile]:
    """The source's file, or all those in its folder."""
    label = reference(source)
    if "://" in source and HIDDEN in source:
        raise PlacewiseError(
            f"{label} lacks its secret, which a release never keeps. Give the whole URL again with --source, "
            "or set PLACEWISE_SOURCES for the indexer so that every refresh has it."
        )
    path = _download(source, label, Path(mkdtemp(dir=scratch)) / "fetched") if "://" in source else Path(label)
    if not path.exists():
        raise PlacewiseError(f"{label} does not exist on the indexer's machine")
    if not (files := list(_files_in(path, label)) if path.is_dir() else [SourceFile(label, path)]):
        raise PlacewiseError(f"{label} is an empty folder")
    return files


def unpack(file: SourceFile, scratch: Path) -> list[SourceFile]:
    """What a zip or gzip file holds, or else the file itself."""
    head = file.head()
    if not head.startswith((b"PK\x03\x04", b"\x1f\x8b")):
        return [file]
    target = Path(mkdtemp(dir=scratch)) / "unpacked"
    try:
        if head.startswith(b"PK"):
            with ZipFile(file.path) as archive:
                if "[Content_Types].xml" in archive.namelist():
                    raise PlacewiseError(f"{file.label} is a workbook; save it as UTF-8 CSV")
                archive.extractall(target)
            return list(_files_in(target, file.label))
        with gzip.open(file.path) as packed, target.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        return [file._replace(path=target)]
    except (BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        raise PlacewiseError(f"{file.label} cannot be unpacked: {error}") from error


def _files_in(folder: Path, label: str) -> Iterator[SourceFile]:
    for path in sorted(folder.rglob("*")):
        inner = path.relative_to(folder)
        if path.is_file() and not any(part.startswith((".", "_")) for part in inner.parts):  # .DS_Store, _SUCCESS
            yield SourceFile(f"{label.rstrip('/')}/{inner}", path, named=False)


def _download(url: str, label: str, target: Path) -> Path:
    import fsspec
    import httpx

    try:
        if url.lower().startswith(("http://", "https://")):
            with (
                httpx.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT_S) as reply,
                target.open("wb") as file,
            ):
                file.writelines(reply.raise_for_status().iter_bytes())
        else:
            system, path = fsspec.url_to_fs(url)
            system.get(path, str(target), recursive=True)
    except httpx.HTTPStatusError as error:
        raise PlacewiseError(f"{label} could not be fetched: HTTP {error.response.status_code}") from None
    except Exception as error:  # each of fsspec's backends has its own, and their messages may quote the URL
        detail = f": {error}" if url == label or isinstance(error, ImportError) else ""
        raise PlacewiseError(f"{label} could not be fetched ({type(error).__name__}{detail})") from None
    return target
