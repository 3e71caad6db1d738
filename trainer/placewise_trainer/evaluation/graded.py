"""Comparing systems on unlabelled phrases through a pool of judged places (the paper's sections 3 and 6.1)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from placewise.cases import PhraseText, read_json_lines
from placewise.errors import PlacewiseError
from placewise.places import Place
from placewise.standardize.query import DEFAULT_TOP_K, MAX_PHRASE_LENGTH, Answer
from placewise_trainer.evaluation.bootstrap import bootstrap_mean, paired_bootstrap
from placewise_trainer.evaluation.judge import RELEVANT, TOP_GRADE, Judge
from placewise_trainer.evaluation.plots import Bars
from placewise_trainer.evaluation.report import Report, Table
from placewise_trainer.evaluation.rerank_metrics import dcg

POOL_DEPTH = 10
HEADLINE = "ndcg_at_10"

Systems = Mapping[str, Callable[[str], Answer]]


@dataclass(frozen=True)
class Phrase:
    query: PhraseText
    slice: str = "all"


class Pool(NamedTuple):
    phrase: Phrase
    answers: dict[str, Answer]  # by system
    grades: dict[str, int]  # by place id

    def ranked(self, system: str) -> list[Place]:
        return [match.place for match in self.answers[system].matches[:POOL_DEPTH]]


def read_phrases(path: Path) -> list[Phrase]:
    """A .txt file has a phrase a line. Any other is JSON Lines of {"query", and optionally "slice"}."""
    if path.suffix.lower() != ".txt":
        return read_json_lines(path, Phrase)
    lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").split("\n")]
    for number, line in enumerate(lines, start=1):
        if len(line) > MAX_PHRASE_LENGTH:
            raise PlacewiseError(f"{path}, line {number}: a phrase has at most {MAX_PHRASE_LENGTH} characters")
    if not any(lines):
        raise PlacewiseError(f"{path} has no phrases")
    return [Phrase(line) for line in lines if line]


def pooled_ndcg(grades: Sequence[int], pool: Sequence[int], k: int = POOL_DEPTH) -> float:
    """Equation 1 over the shared ideal: the DCG of the k highest grades that any system found."""
    ideal = dcg(sorted(pool, reverse=True)[:k])
    return dcg(grades[:k]) / ideal if ideal else 0.0


def success(grades: Sequence[int], threshold: int, k: int = DEFAULT_TOP_K) -> bool:
    return any(grade >= threshold for grade in grades[:k])


def false_broadening(filtered: Sequence[Place], grades: Mapping[str, int]) -> bool:
    """Whether an OR filter lets in an irrelevant place that none of its relevant places already holds.

    The paper names this rate without defining it.
    """
    relevant = {place.id for place in filtered if grades[place.id] >= RELEVANT}
    return any(relevant.isdisjoint([place.id, *(outer.id for outer in place.ancestors)]) for place in filtered)


def judge_pools(phrases: Sequence[Phrase], systems: Systems, judge: Judge) -> list[Pool]:
    """Each pair is judged once. A phrase with an unjudged place is left out for every system."""
    pools = [Pool(each, {name: system(each.query) for name, system in systems.items()}, {}) for each in phrases]
    places = [{place.id: place for name in systems for place in pool.ranked(name)} for pool in pools]
    pairs = {(each.query, key): place for each, own in zip(phrases, places, strict=True) for key, place in own.items()}
    grades = dict(zip(pairs, judge.grade_places([(query, pairs[query, key]) for query, key in pairs]), strict=True))
    for pool, own in zip(pools, places, strict=True):
        pool.grades.update({key: grade for key in own if (grade := grades[pool.phrase.query, key]) is not None})
    if not (complete := [pool for pool, own in zip(pools, places, strict=True) if len(pool.grades) == len(own)]):
        raise PlacewiseError("no phrase has a verdict on all its places; run again to ask for the missing ones")
    return complete


def measure(pool: Pool, system: str) -> dict[str, float]:
    ranked = pool.ranked(system)
    grades, top = [pool.grades[place.id] for place in ranked], ranked[:DEFAULT_TOP_K]
    filtered = [place for place in top if place.id in pool.answers[system].filter_ids]
    return {
        HEADLINE: pooled_ndcg(grades, list(pool.grades.values())),
        "success_at_5": success(grades, RELEVANT),
        "success_at_5_grade_4": success(grades, TOP_GRADE),
        "precision_at_1": success(grades, RELEVANT, 1),
        "false_broadening": false_broadening(filtered, pool.grades),
        "false_broadening_top_5": false_broadening(top, pool.grades),
    }


def report(pools: Sequence[Pool], judge_name: str, left_out: int) -> Report:
    first, *others = names = list(pools[0].answers)
    rows = {name: [measure(pool, name) for pool in pools] for name in names}
    values = {name: {metric: [row[metric] for row in own] for metric in own[0]} for name, own in rows.items()}
    means = {name: {metric: bootstrap_mean(each) for metric, each in own.items()} for name, own in values.items()}
    leads = {
        name: {metric: paired_bootstrap(values[first][metric], each) for metric, each in values[name].items()}
        for name in others
    }
    slices = {
        label: {
            name: fmean(row[HEADLINE] for row, pool in zip(own, pools, strict=True) if pool.phrase.slice == label)
            for name, own in rows.items()
        }
        for label in sorted({pool.phrase.slice for pool in pools})
    }
    by_metric = _transposed(means)
    tables = [Table.of_figures("Scores (95% interval)", "metric", by_metric)]
    if others:
        tables.append(Table.of_figures(f"{first} minus each other system (paired 95%)", "metric", _transposed(leads)))
    if len(slices) > 1:
        tables.append(Table.of_figures("nDCG@10 by slice", "slice", slices))
    given = [grade for pool in pools for grade in pool.grades.values()]
    histogram = [given.count(grade) for grade in range(TOP_GRADE + 1)]
    counts = {"phrases": len(pools), "left_out": left_out, "pairs": len(given), "grades": histogram}
    notes = [f"{len(pools)} phrases and {len(given)} places, model-labelled by {judge_name}; by grade, {histogram}."]
    if len(set(given)) == 1:
        notes.append("The judge gave every place the same grade. Check it with `placewise eval agreement`.")
    if left_out:
        notes.append(f"{left_out} more phrases lack a verdict and are left out; run again to ask for it.")
    data = {"judge": judge_name, **counts, "systems": _plain(means), "leads": _plain(leads), "slices": slices}
    plots = [Bars("Scores, with 95% intervals", by_metric)]
    return Report("Graded evaluation", data, tables, plots, _worst(pools, first, values[first][HEADLINE]), notes)


def _worst(pools: Sequence[Pool], system: str, scores: Sequence[float]) -> Table:
    def shown(pool: Pool, places: Sequence[Place]) -> str:
        return "; ".join(f"{place.display_name} ({pool.grades[place.id]})" for place in places) or "no match"

    rows = []
    for score, pool in sorted(zip(scores, pools, strict=True), key=lambda pair: pair[0]):
        pooled = sorted((p for name in pool.answers for p in pool.ranked(name)), key=lambda p: -pool.grades[p.id])
        if pooled and score < 1:
            rows.append((pool.phrase.query, score, shown(pool, pool.ranked(system)[:3]), shown(pool, pooled[:1])))
    return Table(f"Lowest nDCG@10 of {system}", ["phrase", "nDCG@10", "first places (grade)", "best in the pool"], rows)


def _transposed(figures: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    return {metric: {name: own[metric] for name, own in figures.items()} for metric in next(iter(figures.values()))}


def _plain(figures: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    return {name: {metric: interval._asdict() for metric, interval in own.items()} for name, own in figures.items()}
