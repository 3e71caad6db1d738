"""Which of the edits asked for are sound, and which of those are new."""

import unicodedata
from collections.abc import Sequence

from placewise.errors import InvalidArgumentError, NotFoundError, PlacewiseError
from placewise.release.snapshot import Snapshot
from placewise.standardize.mentions import LONGEST_NAME
from placewise.standardize.phrase import Phrase
from placewise.text import fold
from placewise_indexer.edit_log import EditLog
from placewise_indexer.edits import PATHS, Edit, alias_identity

MAX_LENGTHS = {"place_id": 1000, "alias": 100, "author": 200, "reason": 1000}


class BadEditError(PlacewiseError):
    def __init__(self, at: int, error: PlacewiseError) -> None:
        super().__init__(at, error)
        self.at, self.error = at, error


def new_edits(
    edits: Sequence[Edit], snapshot: Snapshot, log: EditLog, excused: frozenset[str] = frozenset()
) -> list[Edit]:
    """Those that change something. The release need not have the places in `excused`."""
    removed = {  # for each place, alias and path that has been edited
        (edit.place_id, alias_identity(edit.alias), path): edit.remove
        for *_, edit in log.read({edit.place_id for edit in edits})
        for path in PATHS
        if edit.paths & path
    }
    before, fresh = dict(removed), []
    for at, edit in enumerate(edits):
        identity = alias_identity(edit.alias[: MAX_LENGTHS["alias"] + 1])
        facts = [(edit.place_id, identity, path) for path in PATHS if edit.paths & path]
        was_edited = any(fact in removed for fact in facts)
        try:
            row = _checked(edit, snapshot, edit.place_id in excused or (edit.remove and was_edited))
        except (InvalidArgumentError, NotFoundError) as error:
            raise BadEditError(at, error) from error
        is_absent = row is not None and not was_edited and edit.remove and not _goes_by(row, identity, snapshot)
        if not is_absent and any(removed.get(fact) != edit.remove for fact in facts):
            removed |= dict.fromkeys(facts, edit.remove)
            fresh.append(edit)
    return fresh if removed != before else []  # a second import of "add, then remove" changes nothing either


def _checked(edit: Edit, snapshot: Snapshot, may_be_unknown: bool) -> int | None:
    """Returns the place's row."""
    for field, limit in MAX_LENGTHS.items():
        if len(getattr(edit, field)) > limit:
            raise InvalidArgumentError(field, f"is longer than {limit:,} characters")
    if any(unicodedata.category(character) == "Cc" for character in edit.place_id + edit.alias):
        raise InvalidArgumentError("alias", "has a line break or another control character")
    if "|" in edit.alias:
        raise InvalidArgumentError("alias", "has a |: give each alias in an edit of its own")
    if not fold(edit.alias).strip("0123456789"):
        raise InvalidArgumentError("alias", "needs at least one letter")
    if not edit.remove and Phrase(edit.alias, snapshot.vocabulary).count > LONGEST_NAME:
        raise InvalidArgumentError("alias", f"has more than {LONGEST_NAME} words, so it would never match")
    row = snapshot.places.find(edit.place_id) if may_be_unknown else snapshot.places.row_of(edit.place_id)
    if edit.remove and row is not None and alias_identity(edit.alias) == alias_identity(snapshot.places.names[row]):
        raise InvalidArgumentError("alias", "is the place's own name, which only its source can change")
    return row


def _goes_by(row: int, identity: str, snapshot: Snapshot) -> bool:
    texts = [alias.text for alias in snapshot.table.of_place(row)]
    return any(identity in (alias_identity(text), fold(text)) for text in texts)
