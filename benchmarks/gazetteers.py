"""What the parts run on: the two gazetteers, each in a home of its own that is built or copied when first needed."""

import os
import shutil
import sys
from functools import cached_property
from pathlib import Path

from benchmarks import peers
from benchmarks.harness import PLACEWISE, Cost, measure
from benchmarks.phrases import drawn_from, workloads
from benchmarks.report import Report
from placewise.release.home import Home
from placewise.standardize.standardizer import Standardizer

LARGE = 3_000_000  # places


class Gazetteer:
    name = "default"

    def __init__(self, data: Path, scratch: Path, prebuilt: str | None) -> None:
        self._data, self._folder, self.prebuilt = data, scratch / self.name, prebuilt
        self.built_home = self._folder / "built"
        self._folder.mkdir()

    def _source(self) -> Path | str:
        return "default"

    @cached_property
    def phrases(self) -> dict[str, list[str]]:
        return workloads(self._data, self.open())

    @property
    def usual(self) -> str:
        """The name of the most lifelike phrases."""
        return next(iter(self.phrases))

    @cached_property
    def build_cost(self) -> Cost:
        return measure([*PLACEWISE, "index", "refresh", "--home", self.built_home, "--source", self._source()])

    @cached_property
    def home(self) -> Path:
        if not self.prebuilt:
            _ = self.build_cost
            return self.built_home
        copy, release = Home(self._folder / "copied"), Home(Path(self.prebuilt)).current()
        if not release:
            sys.exit(f"{self.prebuilt} holds no release")
        copy.switch(shutil.copytree(release, copy.releases / release.name))
        return copy.path

    def open(self) -> Standardizer:
        """Anew, with no place decoded yet."""
        return Standardizer.open(Home(self.home).current())

    @cached_property
    def size(self) -> int:
        return len(self.open().places)

    @cached_property
    def peer_index(self) -> Path:
        peers.write_index(self._folder / "peer.faiss", self.size)
        return self._folder / "peer.faiss"

    def __str__(self) -> str:
        return f"the {self.name} gazetteer, {self.size:,} places"


class LargeGazetteer(Gazetteer):
    """Made up, so real phrases name nothing in it."""

    name = "large"

    def _source(self) -> Path:
        measure([sys.executable, "-m", "benchmarks.generated_places", self._folder / "places.parquet", LARGE])
        return self._folder / "places.parquet"

    @cached_property
    def phrases(self) -> dict[str, list[str]]:
        return drawn_from(self.open().places)


class Bench:
    def __init__(self, data: Path, scratch: Path, with_large: bool) -> None:
        self.data, self.report = data, Report()
        self.default = Gazetteer(data, scratch, os.environ.get("BENCH_HOME"))
        large = [LargeGazetteer(data, scratch, os.environ.get("BENCH_LARGE_HOME"))] if with_large else []
        self.gazetteers = [self.default, *large]
