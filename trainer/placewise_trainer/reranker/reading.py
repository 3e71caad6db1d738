"""Reading a user's judged or ranked lists: a RerankRequest a line, with grades or a reference order added."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from placewise.errors import InvalidArgumentError, PlacewiseError
from placewise.rerank.distances import OriginResolver, resolve_origin, with_distances
from placewise.rerank.request import Candidate, check_request
from placewise.wire.rerank import parse_object, parse_request, to_request
from placewise_trainer.reranker.judged import TOP_GRADE, JudgedList


def read_lists(lines: Iterable[str], resolver: OriginResolver | None = None) -> list[JudgedList]:
    """Grades may use any scale from 0: the file's highest becomes TOP_GRADE."""
    lists = []
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                lists.append(_judged(parse_object(line), resolver))
        except PlacewiseError as error:
            raise PlacewiseError(f"line {number}: {error}") from error
    if not any(len(set(judged.grades)) > 1 for judged, _ in lists):
        raise PlacewiseError("there is no list in which one candidate is better than another")
    highest = max((max(judged.grades) for judged, graded in lists if graded), default=0) or TOP_GRADE
    return [
        replace(judged, grades=[grade * TOP_GRADE / highest for grade in judged.grades]) if graded else judged
        for judged, graded in lists
    ]


def read_request(fields: dict[str, Any], resolver: OriginResolver | None) -> tuple[str, Sequence[Candidate]]:
    """The query and its candidates with their distances, whatever labels the line has."""
    entries = fields.get("candidates")
    if not isinstance(entries, list) or not entries:
        raise InvalidArgumentError("candidates", "must be a list that is not empty")
    entries = [_without(entry, "grade") if isinstance(entry, dict) else entry for entry in entries]
    request = to_request(parse_request({**_without(fields, "slice", "reference"), "candidates": entries}))
    check_request(request)
    return request.query, with_distances(request.candidates, resolve_origin(request.origin, resolver))


def _without(fields: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in names}


def _judged(fields: dict[str, Any], resolver: OriginResolver | None) -> tuple[JudgedList, bool]:
    """The list, and whether it came with grades."""
    query, candidates = read_request(fields, resolver)
    slice_name, reference = fields.get("slice") or "", fields.get("reference") or []
    grades = [entry.get("grade") for entry in fields["candidates"]]
    ids = [candidate.id for candidate in candidates]
    if not isinstance(reference, list) or any(each not in ids for each in reference) or _repeats(reference):
        raise InvalidArgumentError("reference", "must list ids of this line's candidates, each once")
    graded = not reference or any(grade is not None for grade in grades)
    if graded:
        for at, grade in enumerate(grades):
            if not isinstance(grade, int | float) or not 0 <= grade < math.inf:
                problem = f"must be a number from 0 up, got {grade!r}; grade every candidate, or give only `reference`"
                raise InvalidArgumentError(f"candidates[{at}].grade", problem)
    else:
        grades = _grades_from_order(ids, reference)
    return JudgedList(query, candidates, grades, str(slice_name), reference), graded


def _grades_from_order(ids: list[str], reference: list[str]) -> list[float]:
    """Evenly from TOP_GRADE down towards 1 along the reference, and 0 outside it."""
    grade_of = {name: TOP_GRADE - (TOP_GRADE - 1) * at / len(reference) for at, name in enumerate(reference)}
    return [grade_of.get(name, 0.0) for name in ids]


def _repeats(ids: list[str]) -> bool:
    return len(set(ids)) < len(ids)
