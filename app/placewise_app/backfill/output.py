"""An output file that appears whole or not at all."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from placewise.errors import PlacewiseError


@contextmanager
def whole_file(path: Path, source: Path) -> Iterator[BinaryIO]:
    """It keeps the permissions of a file that it replaces. A new one is no more readable than `source`."""
    target = path.resolve()  # through a link, not over it
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise PlacewiseError(f"{path} is not a file that can be written")
    partial = target.with_name(f".placewise-{secrets.token_hex(4)}.partial")
    model = (target if target.exists() else source).stat()
    try:
        descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, model.st_mode & 0o666 | 0o600)
    except OSError as error:
        raise PlacewiseError(f"cannot write in {target.parent}: {error.strerror}") from error
    try:
        with os.fdopen(descriptor, "wb", buffering=1 << 20) as file:
            if target.exists():
                with suppress(PermissionError):
                    os.fchown(descriptor, model.st_uid if os.geteuid() == 0 else -1, model.st_gid)
                os.fchmod(descriptor, stat.S_IMODE(model.st_mode))
            yield file
            file.flush()
            os.fsync(descriptor)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
