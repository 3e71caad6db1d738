"""The gate that a new release passes before it is served."""

from collections.abc import Sequence

import numpy as np

from placewise.cases import Case, read_cases
from placewise.errors import PlacewiseError
from placewise.release.place_table import NONE, PlaceTable
from placewise.settings import Settings
from placewise.standardize.query import Query
from placewise.standardize.standardizer import Standardizer
from placewise_indexer.changes import rows_in

_EXAMPLES = 5


def gate_cases(settings: Settings) -> list[Case]:
    return read_cases(settings.gate_phrases) if settings.gate_phrases else []


def check_size(live: PlaceTable, new: PlaceTable, most_change: float) -> None:
    """Callers store ids, so a release that swaps them for others has changed as much as one that drops them."""
    kept = np.count_nonzero(rows_in(live, new) != NONE)
    lost, gained = len(live) - kept, len(new) - kept
    if max(lost, gained) > most_change * len(live):
        raise _refusal(
            f"of {len(live):,} places it drops {lost:,} and adds {gained:,}, and the limit is {most_change:.0%}"
        )


def check_phrases(live: Standardizer, new: Standardizer, cases: Sequence[Case], most_drop: float) -> None:
    before, after = _right(live, cases), _right(new, cases)
    if sum(before) - sum(after) > most_drop * len(cases):
        # By position: the message is logged, and the phrases may be users'.
        broken = [str(at) for at, (was, now) in enumerate(zip(before, after, strict=True), start=1) if was and not now]
        raise _refusal(
            f"it gets {sum(after):,} of {len(cases):,} labelled phrases right and the current one {sum(before):,} "
            f"(newly wrong: case {', '.join(broken[:_EXAMPLES])})"
        )


def _right(standardizer: Standardizer, cases: Sequence[Case]) -> list[bool]:
    right = []
    answers = standardizer.standardize_batch([Query(case.query, refuse_degraded=True) for case in cases])
    for case, answer in zip(cases, answers, strict=True):
        if isinstance(answer, PlacewiseError):
            raise answer
        right.append(case.is_answered_by(answer))
    return right


def _refusal(reason: str) -> PlacewiseError:
    return PlacewiseError(
        f"The new release failed the gate: {reason}. Nothing changed. If that is meant, use --skip-gate."
    )
