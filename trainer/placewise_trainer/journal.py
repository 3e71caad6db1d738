"""An append-only file of JSON lines that keeps what a language model has been paid for."""

import json
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from placewise.errors import PlacewiseError

Entry = TypeVar("Entry", bound=BaseModel)


class Journal(Generic[Entry]):
    """Its first line names the format and its version. Each entry is one write, so threads may share a journal."""

    def __init__(self, path: Path, shape: type[Entry], kind: str, version: int) -> None:
        self._path, self._shape = path, shape
        header = json.dumps({"format": f"placewise {kind}", "version": version}).encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            file.seek(0)
            if not (first := file.readline()):
                file.write(header)
            elif first.strip() != header:
                raise PlacewiseError(f"{path} is not a version {version} {kind}; choose another name")

    def read(self) -> list[Entry]:
        entries = []
        for line in self._path.read_bytes().splitlines()[1:]:
            try:
                entries.append(self._shape.model_validate_json(line))
            except ValidationError:
                continue  # torn by a kill: it is asked for again
        return entries

    def append(self, entry: Entry) -> None:
        """The line break comes first, so that a torn line cannot swallow the next one."""
        with self._path.open("ab") as file:
            file.write(f"\n{entry.model_dump_json()}".encode())
