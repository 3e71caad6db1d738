"""Incremental alias acquisition (the paper's section 6.3 and Table 4), through the code that serves edits."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from rich.progress import Progress

from placewise.errors import PlacewiseError
from placewise.places import AliasKind
from placewise.release.overlay import Overlay
from placewise.standardize.query import MAX_PHRASE_LENGTH, Answer, Mode, Query
from placewise.standardize.standardizer import Standardizer
from placewise.text import fold
from placewise_indexer.edits import Edit, Paths, alias_identity, edited_places
from placewise_trainer.evaluation.bootstrap import Interval, clustered_bootstrap
from placewise_trainer.evaluation.known_target import DEPTH, rank_of, target_metrics
from placewise_trainer.evaluation.report import Cell, Report, Table
from placewise_trainer.holdout import HeldOut, Holdout, Split


def measure_edits(release: Standardizer, limit: int, mode: Mode, progress: Progress) -> Report:
    """`release` has no edits. The held-out aliases are taken out of it, and a sample is put back by each path."""
    snapshot, chance = release.snapshot, random.Random(0)
    held_out = Holdout(snapshot.places.arrays)
    cases = held_out.cases(Split.TEST)
    if not (added := chance.sample(cases, min(limit, len(cases)))):
        raise PlacewiseError("The release has no alternate names to hold out.")
    edited = {case.place for case in added}
    others = [row for row in chance.sample(range(len(snapshot.places)), len(snapshot.places)) if row not in edited]
    controls = [HeldOut(_any_name(release, row, held_out, chance), row) for row in others[:limit]]
    asked = added, [HeldOut(snapshot.places.names[row], row) for row in sorted(edited)], controls
    removals = [
        (row, Edit("", alias.text, remove=True))
        for row in range(len(snapshot.places))
        for alias in snapshot.table.of_place(row)
        if held_out.splits.get(fold(alias.text)) is Split.TEST
    ]
    unknowing = _with(release, removals)
    task = progress.add_task("Asking", total=len(Paths.__members__) + 1)
    before = [_ranks(unknowing, own, mode) for own in asked]
    figures, failures = {}, list[list[Cell]]()
    for name, paths in Paths.__members__.items():
        progress.advance(task)
        additions = [(case.place, Edit("", case.text, paths=paths)) for case in added]
        state = _with(unknowing, [*(pair for pair in removals if pair[0] in edited), *additions])
        after = [_ranks(state, own, mode) for own in asked]
        figures[name.lower()] = _figures(asked, before, after)
        failures = [
            [case.text, snapshot.places.ids[case.place], rank or None]
            for case, rank in zip(added, after[0], strict=True)
            if rank != 1
        ]
    progress.advance(task)
    start = target_metrics(before[0]).mean(axis=0).tolist()
    ceiling = _ceiling(added)
    note = (
        f"{len(added):,} aliases of {len(edited):,} places, which no model has seen; {len(controls):,} controls. "
        f"Before the edits, Recall@1 is {start[0]:.3f} and Recall@5 {start[1]:.3f}. Intervals are paired, by place. "
        f"Some aliases go to several places, and only one can be first, so Recall@1 can reach about {ceiling:.3f}. "
        "By alias, any place that was given it counts."
    )
    plain = {
        path: {name: cell._asdict() if isinstance(cell, Interval) else cell for name, cell in row.items()}
        for path, row in figures.items()
    }
    data = {
        "aliases": len(added),
        "ceiling": ceiling,
        "before": {"recall_at_1": start[0], "recall_at_5": start[1]},
        "paths": plain,
    }
    worst = Table("Not first with both paths", ["alias", "place", "rank"], failures)
    return Report(
        "Alias edits", data, [Table.of_figures("After the edits", "path", figures)], worst=worst, notes=[note]
    )


def _with(standardizer: Standardizer, edits: Iterable[tuple[int, Edit]]) -> Standardizer:
    by_row = defaultdict(list)
    for row, edit in edits:
        by_row[row].append(edit)
    return standardizer.with_overlay(Overlay(0, 0, edited_places(standardizer.snapshot, by_row)))


def _any_name(release: Standardizer, row: int, held_out: Holdout, chance: random.Random) -> str:
    aliases = release.snapshot.table.of_place(row)
    known = (each for each in aliases if each.kind < AliasKind.RARE_CODE and fold(each.text) not in held_out.splits)
    return chance.choice([alias.text for alias in known])


def _ranks(standardizer: Standardizer, cases: Sequence[HeldOut], mode: Mode) -> list[int]:
    answers = standardizer.standardize_batch([Query(case.text[:MAX_PHRASE_LENGTH], DEPTH, mode=mode) for case in cases])
    found = ([match.place.id for match in answer.matches] if isinstance(answer, Answer) else [] for answer in answers)
    return [
        rank_of(case.place, [*map(standardizer.places.row_of, ids)]) for case, ids in zip(cases, found, strict=True)
    ]


def _ceiling(cases: Sequence[HeldOut]) -> float:
    """The Recall@1 of a system that answers each alias with the place that has it most often."""
    owners = defaultdict[str, Counter[int]](Counter)
    for case in cases:
        owners[alias_identity(case.text)][case.place] += 1
    return sum(max(counts.values()) for counts in owners.values()) / len(cases)


def _best_ranks(cases: Sequence[HeldOut], ranks: Sequence[int]) -> list[float]:
    """For each distinct alias, of all the places that were given it."""
    best = defaultdict[str, float](lambda: math.inf)
    for case, rank in zip(cases, ranks, strict=True):
        best[alias_identity(case.text)] = min(best[alias_identity(case.text)], rank or math.inf)
    return list(best.values())


def _figures(
    asked: Sequence[Sequence[HeldOut]], before: Sequence[list[int]], after: Sequence[list[int]]
) -> dict[str, Cell]:
    def change(part: int, metric: Callable[[list[int]], NDArray[np.float64]]) -> Interval:
        differences = metric(after[part]) - metric(before[part])
        return clustered_bootstrap(differences[:, None], [case.place for case in asked[part]])[0]

    recall_at_1, recall_at_5, _ = target_metrics(after[0]).mean(axis=0).tolist()
    return {
        "recall_at_1": recall_at_1,
        "recall_at_1_by_alias": fmean(best == 1 for best in _best_ranks(asked[0], after[0])),
        "recall_at_5": recall_at_5,
        "canonical_recall_at_5_change": change(1, lambda ranks: target_metrics(ranks)[:, 1]),
        "control_ndcg_at_10_change": change(
            2, lambda ranks: np.array([1 / np.log2(at + 1) if at else 0 for at in ranks])
        ),
    }
