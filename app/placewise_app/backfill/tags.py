"""What a backfill adds to a row."""

from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

from placewise.errors import UnavailableError
from placewise.v1 import place_service_pb2 as pb
from placewise_app.answering.engine import Engine


class Tags(NamedTuple):
    """The added columns, in order. docs/backfill.md describes each."""

    id: str | None = None
    name: str | None = None
    display_name: str | None = None
    ancestor_ids: Sequence[str] = ()
    status: str = ""
    confidence: float | None = None
    other_ids: Sequence[str] = ()
    other_ancestor_ids: Sequence[str] = ()


class Tagged(NamedTuple):
    phrase: str
    tags: Tags
    release_id: str
    edit_revision: int


def tag_phrases(engine: Engine, phrases: Sequence[str]) -> list[Tagged]:
    tagged = []
    for phrase, response in zip(phrases, engine.answer(phrases), strict=True):
        # The options and the phrase's length were checked before, so an error here is a refused degraded answer.
        if response.degraded or response.HasField("error"):
            raise UnavailableError(response.error.message or "the answers are degraded")
        tagged.append(Tagged(phrase, _tags(phrase, response), response.release_id, response.edit_revision))
    return tagged


def _tags(phrase: str, response: pb.StandardizeResponse) -> Tags:
    if not response.matches:
        return Tags(status="numeric" if _is_number(phrase) else "no_match")
    first, *others = (match.place for match in response.matches[: len(response.filter_ids)])
    ancestor_ids = [ancestor.id for ancestor in first.ancestors]
    around_others = dict.fromkeys(ancestor.id for other in others for ancestor in other.ancestors)
    return Tags(
        first.id,
        first.name,
        first.display_name,
        ancestor_ids,
        pb.MatchStatus.Name(response.status).removeprefix("MATCH_STATUS_").lower(),
        round(response.matches[0].confidence, 4),
        [other.id for other in others],
        [each for each in around_others if each not in ancestor_ids],
    )


def _is_number(phrase: str) -> bool:
    """Digits, and no letter but an exponent's."""
    return any(map(str.isdigit, phrase)) and not any(each.isalpha() and each not in "eE" for each in phrase)


def free_headings(prefix: str, taken: Iterable[str]) -> list[str]:
    """place_id and the rest; place2_id and the rest if the table has any of those, in any case; and so on."""
    used = {heading.strip().casefold() for heading in taken}
    choices = ([f"{prefix}{number}_{field}" for field in Tags._fields] for number in chain([""], count(2)))
    return next(headings for headings in choices if used.isdisjoint(map(str.casefold, headings)))
