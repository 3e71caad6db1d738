"""The engine that works in this process."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from placewise.errors import PlacewiseError
from placewise.release.overlay import Overlay
from placewise.release.snapshot import Snapshot
from placewise.settings import Settings
from placewise.standardize.standardizer import Standardizer
from placewise.v1.place_service_pb2 import StandardizeRequest, StandardizeResponse
from placewise.wire.standardize import from_answer, to_query


class LocalEngine:
    def __init__(self, standardizer: Standardizer, settings: Settings, template: StandardizeRequest) -> None:
        if (revision := standardizer.snapshot.revision) < template.min_edit_revision:
            raise PlacewiseError(
                f"{settings.home} has the edits up to revision {revision}, not {template.min_edit_revision}; "
                "check --home, or give --server"
            )
        self._standardizer, self._settings, self._template = standardizer, settings, template
        self._query = to_query(template)

    def answer(self, phrases: Sequence[str]) -> list[StandardizeResponse]:
        answers = self._standardizer.standardize_batch([replace(self._query, phrase=phrase) for phrase in phrases])
        return [_failure(each) if isinstance(each, PlacewiseError) else from_answer(each) for each in answers]

    def close(self) -> None:
        """The release is unmapped with its last reference."""

    def __reduce__(self) -> tuple[object, ...]:
        """A copy maps the same release with the same edits, whatever the home folder has moved on to."""
        snapshot = self._standardizer.snapshot
        edits = Overlay(0, snapshot.revision, snapshot.edited)
        return _reopen, (snapshot.folder, edits, self._settings, self._template)


def _reopen(release: Path, edits: Overlay, settings: Settings, template: StandardizeRequest) -> LocalEngine:
    return LocalEngine(Standardizer(Snapshot(release, settings)).with_overlay(edits), settings, template)


def _failure(error: PlacewiseError) -> StandardizeResponse:
    from placewise.serving.statuses import item_error  # loads gRPC, which a run without errors does not need

    return StandardizeResponse(error=item_error(error))
