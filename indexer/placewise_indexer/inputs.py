"""A user's own inputs to a build. A release keeps them, sources by reference, so that a refresh does not lose them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import orjson

from placewise.errors import PlacewiseError
from placewise.inference import shipped_model
from placewise.release.folder import RANKER
from placewise_indexer.sources.fetching import reference

MODEL = "model.onnx"
_FOLDER, _METROS, _SOURCES = "inputs", "metros.csv", "sources.json"


class Inputs(NamedTuple):
    metros: Path | None = None
    aliases: Sequence[Path] = ()
    models: Path | None = None  # a folder with an encoder and the ranker fitted to it
    sources: Sequence[str] = ()  # "default", paths and URLs; none means the default gazetteer

    def or_kept_in(self, release: Path) -> "Inputs":
        kept = release / _FOLDER
        return Inputs(
            self.metros or next(kept.glob(_METROS), None),
            self.aliases or sorted(kept.glob("aliases-*.tsv")),
            self.models or (kept if (kept / MODEL).exists() else None),
            self.sources or [source for path in kept.glob(_SOURCES) for source in orjson.loads(path.read_bytes())],
        )

    def encoder_and_ranker(self) -> tuple[Path, Path]:
        folder = self.models or shipped_model("encoder")
        for name, command in ((MODEL, "encoder"), (RANKER, "ranker")):
            if not (folder / name).exists():
                raise PlacewiseError(f"{folder} has no {name}: run `placewise train {command} {folder}`")
        return folder / MODEL, folder / RANKER

    def to_keep(self) -> dict[str, Path | bytes]:
        """By their paths inside the release."""
        files: dict[str, Path | bytes] = {f"aliases-{at:03}.tsv": path for at, path in enumerate(self.aliases)}
        files |= {_METROS: self.metros} if self.metros else {}
        files |= {name: self.models / name for name in (MODEL, RANKER)} if self.models else {}
        files |= {_SOURCES: orjson.dumps([*map(reference, self.sources)])} if self.sources else {}
        return {f"{_FOLDER}/{name}": path for name, path in files.items()}
