"""Replacing the release that a home serves."""

from pathlib import Path

from filelock import FileLock

from placewise.progress import progress_bars
from placewise.release.folder import RANKER
from placewise.release.home import Home
from placewise_indexer.build import build_release, default_tables
from placewise_indexer.inputs import Inputs


def refresh(home: Home, inputs: Inputs, *, reset: bool = False, only_if_missing: bool = False) -> Path:
    """Build a release beside the current one, then switch to it. A failure changes nothing."""
    home.path.mkdir(parents=True, exist_ok=True)
    with progress_bars() as progress, FileLock(home.lock_file):
        if current := home.current():
            if only_if_missing:  # another process built it while this one waited for the lock
                return current
            inputs = inputs if reset else inputs.or_kept_in(current)
        encoder, ranker = inputs.encoder_and_ranker()
        tables = default_tables(inputs, progress)
        release = build_release(home.releases, tables, encoder, {RANKER: ranker, **inputs.to_keep()}, progress)
        home.switch(release)
        return release
