"""Scoring Standardize against labelled phrases."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from placewise.cases import Case
from placewise.standardize.query import Answer, Status
from placewise_trainer.evaluation.plots import Bars, Lines
from placewise_trainer.evaluation.report import Report, Table

CALIBRATION_BINS = 10


class Outcome(NamedTuple):
    case: Case
    answer: Answer

    @property
    def right(self) -> bool:
        return self.case.is_answered_by(self.answer)

    @property
    def confidence(self) -> float:
        return self.answer.matches[0].confidence if self.answer.matches else 0.0

    @property
    def got(self) -> str:
        return "".join(f"{match.place.id} ({match.place.display_name})" for match in self.answer.matches[:1])

    @property
    def expected(self) -> str:
        return " ".join(self.case.accept) or "no match"


def score_cases(cases: Iterable[Case], standardize: Callable[[str], Answer]) -> list[Outcome]:
    return [Outcome(case, standardize(case.query)) for case in cases]


def expected_calibration_error(predictions: Sequence[tuple[float, bool]]) -> float:
    """The mean gap between confidence and accuracy, over equal-width bins weighted by their size."""
    gaps = (sum(confidence - right for confidence, right in own) for own in _binned(predictions))
    return sum(map(abs, gaps)) / len(predictions)


def summarize(outcomes: Sequence[Outcome]) -> dict[str, float | None]:
    """A figure is None when no case bears on it."""
    real = [each for each in outcomes if each.case.accept]
    predictions = [(each.confidence, each.right) for each in outcomes if each.answer.matches]
    return {
        "cases": len(outcomes),
        "top_1": _mean([each.right for each in outcomes]),
        "matched_precision": _mean([each.right for each in outcomes if each.answer.status is Status.MATCHED]),
        "matched_coverage": _mean([each.answer.status is Status.MATCHED for each in real]),
        "filter_recall": _mean([any(map(each.case.accepts, each.answer.filter_ids)) for each in real]),
        "filter_precision": _mean([case.accepts(each) for case, answer in outcomes for each in answer.filter_ids]),
        "calibration_error": round(expected_calibration_error(predictions), 4) if predictions else None,
    }


def by_slice(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    slices = defaultdict(list)
    for outcome in outcomes:
        slices[outcome.case.slice].append(outcome)
    return dict(sorted(slices.items()))


def reliability(outcomes: Iterable[Outcome]) -> list[tuple[float, float]]:
    """Mean confidence and accuracy in each bin of confidence."""
    bins = _binned([(each.confidence, each.right) for each in outcomes if each.answer.matches])
    return [(fmean(confidence for confidence, _ in own), fmean(right for _, right in own)) for own in bins]


def report(outcomes: Mapping[str, Sequence[Outcome]], failures: bool) -> Report:
    """Figures for each file, each of its slices and all together."""
    everything = [outcome for own in outcomes.values() for outcome in own]
    files: dict[str, dict[str, Any]] = {
        name: {"all": summarize(own), "slices": {label: summarize(part) for label, part in by_slice(own).items()}}
        for name, own in outcomes.items()
    }
    data: dict[str, Any] = {"files": files, "all": summarize(everything)}
    rows = {}
    stems = {name: Path(name).stem for name in files}
    for name, scores in files.items():
        label = stems[name] if len(set(stems.values())) == len(stems) else name
        rows[label] = scores["all"]
        if len(scores["slices"]) > 1:
            rows |= {f"{label}: {part}": figures for part, figures in scores["slices"].items()}
    if len(files) > 1:
        rows["all files"] = data["all"]
    tables = [Table.of_figures("Scores", "file and slice", rows)]
    wrong = [each for each in everything if not each.right]
    worst = Table(
        "Wrong answers, most confident first",
        ["phrase", "got", "confidence", "expected"],
        [
            [each.case.query, each.got or "no match", each.confidence or None, each.expected]
            for each in sorted(wrong, key=lambda each: -each.confidence)
        ],
    )
    if failures:
        data["failures"] = [{"query": each.case.query, "accept": each.case.accept, "got": each.got} for each in wrong]
    curves = {"measured": reliability(everything), "ideal": [(0.0, 0.0), (1.0, 1.0)]}
    return Report(
        "Standardize on labelled phrases",
        data,
        [*tables, worst] if failures and wrong else tables,
        [
            Bars("Top-1 accuracy", {label: {"top-1": figures["top_1"]} for label, figures in rows.items()}),
            Lines("Calibration of the first match", "confidence", "accuracy", curves),
        ],
        None if failures else worst,
    )


def _binned(predictions: Iterable[tuple[float, bool]]) -> list[list[tuple[float, bool]]]:
    bins = defaultdict(list)
    for confidence, right in predictions:
        bins[min(int(confidence * CALIBRATION_BINS), CALIBRATION_BINS - 1)].append((confidence, right))
    return [bins[at] for at in sorted(bins)]


def _mean(values: Sequence[bool]) -> float | None:
    return round(fmean(values), 4) if values else None
