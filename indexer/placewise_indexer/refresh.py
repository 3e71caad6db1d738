"""Replacing the release that a home serves. A failure changes nothing."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from placewise.cases import Case
from placewise.children import Child
from placewise.errors import PlacewiseError, ReleaseError
from placewise.release.folder import sync
from placewise_indexer.gate import check_phrases, check_size, gate_cases
from placewise_indexer.indexer import Indexer
from placewise_indexer.inputs import Inputs

if TYPE_CHECKING:
    from placewise_indexer.build import Built

REFRESHED = "refresh"  # an event of the log


def refresh(
    indexer: Indexer,
    inputs: Inputs,
    *,
    reset: bool = False,
    only_if_changed: bool = False,
    gated: bool = True,
    watched: bool = False,
) -> "Built | None":
    """None if nothing had changed. Progress is shown for a first build, or if someone has it `watched`."""
    home, settings = indexer.home, indexer.settings
    home.staging.mkdir(exist_ok=True)
    with indexer.switching, TemporaryDirectory(dir=home.staging) as staging:
        current = home.current()
        cases = gate_cases(settings) if gated else []  # a bad file fails before the long build
        # Unless it is asked for by name, what has just been rolled back is not built again.
        alike = [current, *(() if any(inputs) or reset else home.stored()[-1:])] if current and only_if_changed else []
        inputs = inputs._replace(sources=inputs.sources or settings.sources)
        arguments = {
            "inputs": inputs.or_kept_in(current) if current and not reset else inputs,
            "parent": Path(staging),
            "previous": current,
            "settings": settings,
            "unless_like": alike,
        }
        if built := _build(arguments, watched or not current, indexer.closing):
            if gated and current:
                _pass_gate(indexer, built.folder, cases)
            built = built._replace(folder=built.folder.rename(home.releases / built.folder.name))
            _serve(indexer, built.folder)
        with suppress(OSError):  # the refresh has happened, and at worst the schedule looks again too soon
            indexer.log.note(REFRESHED)
        return built


def _build(arguments: dict[str, Any], shows_progress: bool, closing: threading.Event) -> "Built | None":
    child = Child("placewise_indexer.builder", "The build")
    try:
        child.send((arguments, shows_progress))
        while not child.has_replied(0.1):
            if closing.is_set():
                raise PlacewiseError("The indexer was stopped during the build.")
        built: Built | None = child.result()
        return built
    finally:
        child.close()


def _pass_gate(indexer: Indexer, release: Path, cases: Sequence[Case]) -> None:
    try:
        live = indexer.live()
    except ReleaseError:  # anything is better than a damaged release
        return
    new, settings = indexer.publisher.open(release), indexer.settings
    check_size(live.places, new.places, settings.gate_size_change)
    if cases:
        check_phrases(
            live, new.with_overlay(indexer.publisher.replay(new.snapshot)), cases, settings.gate_accuracy_drop
        )


def _serve(indexer: Indexer, release: Path) -> None:
    try:
        sync(release.parent)
        indexer.switch(release)
    except BaseException:
        if indexer.home.current() != release:
            indexer.publisher.delete(release, despite_outages=True)
        raise
