"""A user's own inputs to a build. A release keeps a copy of them, so that the next refresh does not lose them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from placewise.errors import PlacewiseError
from placewise.inference import shipped_model
from placewise.release.folder import RANKER

MODEL = "model.onnx"
_FOLDER, _METROS = "inputs", "metros.csv"


class Inputs(NamedTuple):
    metros: Path | None = None
    aliases: Sequence[Path] = ()
    models: Path | None = None  # a folder with an encoder and the ranker fitted to it
    sources: Sequence[str] = ()

    def or_kept_in(self, release: Path) -> "Inputs":
        kept = release / _FOLDER
        return Inputs(
            self.metros or next(kept.glob(_METROS), None),
            self.aliases or sorted(kept.glob("aliases-*.tsv")),
            self.models or (kept if (kept / MODEL).exists() else None),
        )

    def encoder_and_ranker(self) -> tuple[Path, Path]:
        folder = self.models or shipped_model("encoder")
        for name, command in ((MODEL, "encoder"), (RANKER, "ranker")):
            if not (folder / name).exists():
                raise PlacewiseError(f"{folder} has no {name}: run `placewise train {command} {folder}`")
        return folder / MODEL, folder / RANKER

    def to_keep(self) -> dict[str, Path]:
        """By their paths inside the release."""
        files = {f"aliases-{at:03}.tsv": path for at, path in enumerate(self.aliases)}
        files |= {_METROS: self.metros} if self.metros else {}
        files |= {name: self.models / name for name in (MODEL, RANKER)} if self.models else {}
        return {f"{_FOLDER}/{name}": path for name, path in files.items()}
