"""A query with graded candidates: what training and evaluation both read."""

from collections.abc import Sequence
from dataclasses import dataclass

from placewise.rerank.request import Candidate

TOP_GRADE = 3


@dataclass(frozen=True)
class JudgedList:
    query: str
    candidates: Sequence[Candidate]
    grades: Sequence[float]  # from 0 to TOP_GRADE
    slice: str = ""
    reference: Sequence[str] = ()  # ids in their ideal order, best first; it may leave candidates out
