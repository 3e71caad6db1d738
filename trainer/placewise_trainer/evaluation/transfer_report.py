"""The tables of alias transfer: overall and by slice, with each learned system's lead over character n-grams."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from placewise.places import PlaceType
from placewise.text import Script, fold, script_of
from placewise_trainer.evaluation.bootstrap import RESAMPLES, Interval, clustered_bootstrap
from placewise_trainer.evaluation.known_target import METRICS, rank_of, target_metrics
from placewise_trainer.evaluation.plots import Bars
from placewise_trainer.evaluation.report import Cell, Report, Table
from placewise_trainer.evaluation.transfer import (
    ALWAYS_ANSWERING,
    BASELINE,
    DEFAULT_MODE,
    LEXICAL,
    NAMES_ONLY,
    Condition,
    Transfer,
)

# Each by its upper bound. The paper's prose gives 0 and 0.5; the bound between is ours.
OVERLAP_BANDS = {"J = 0": 0.0, "0 < J <= 0.25": 0.25, "0.25 < J <= 0.5": 0.5, "J > 0.5": 1.0}
POPULATIONS = {"under 1,000": 999, "1,000 to 9,999": 9999, "10,000 to 99,999": 99_999, "100,000 and over": np.inf}
_HEADINGS = dict(zip(METRICS, ("Recall@1", "Recall@5", "MRR@10"), strict=True))

Slices = dict[str, NDArray[np.bool_]]
Figures = dict[str, Any]


def report(transfer: Transfer) -> Report:
    """The top level of its data is the names-only condition."""
    clusters = np.unique([fold(case.text) for case in transfer.cases], return_inverse=True)[1]
    conditions = {name: _condition(transfer, each, clusters) for name, each in transfer.conditions.items()}
    data = {
        **{metric: conditions[NAMES_ONLY][metric] for metric in METRICS},
        "cases": len(transfer.cases),
        "places": transfer.inventory,
        "conditions": conditions,
    }
    tables: list[Table] = []
    plots = []
    for name, figures in conditions.items():
        title = name.replace("_", " ").capitalize()
        tables.append(_overall_table(title, figures))
        for dimension, slices in figures["slices"].items():
            tables.append(_slice_table(f"{title}, by {dimension}", slices))
            plots.append(
                Bars(f"{title}: Recall@1 by {dimension}", {label: own[METRICS[0]] for label, own in slices.items()})
            )
    notes = [
        f"{len(transfer.cases):,} held-out aliases, each scored against its own place among {transfer.inventory:,}.",
        f"A lead is over {BASELINE}, with its 95% interval from {RESAMPLES:,} paired resamples of folded forms.",
        f"{DEFAULT_MODE} counts no match as a miss; {ALWAYS_ANSWERING} ranks its candidates regardless.",
        "J is the Jaccard similarity of the query's character grams with those of its place's nearest name.",
    ]
    return Report("Alias transfer", data, tables, plots, _worst(transfer), notes)


def band_of(values: NDArray[Any], bounds: Mapping[str, float]) -> Slices:
    bands = np.searchsorted(list(bounds.values()), values)
    return {label: bands == at for at, label in enumerate(bounds)}


def _condition(transfer: Transfer, condition: Condition, clusters: NDArray[np.intp]) -> Figures:
    places, rows = transfer.places, [case.place for case in transfer.cases]
    metrics = {name: target_metrics([*map(rank_of, rows, found)]) for name, found in condition.rankings.items()}
    scripts = np.array([script_of(case.text) for case in transfer.cases])
    outermost = [[row, *places.ancestors(row)][-1] for row in rows]
    regions = np.array([places.names[row] if places.types[row] <= PlaceType.COUNTRY else "other" for row in outermost])
    dimensions: dict[str, Slices] = {
        "overlap": band_of(condition.overlaps, OVERLAP_BANDS),
        "script": {script.name.lower(): scripts == script for script in Script},
        "region": {region: regions == region for region in sorted(set(regions.tolist()))},
        "population": band_of(places.arrays["place.population"][rows], POPULATIONS),
    }

    def figures(chosen: NDArray[np.bool_]) -> Figures:
        return _figures({name: own[chosen] for name, own in metrics.items()}, clusters[chosen])

    slices = {
        dimension: {label: figures(chosen) for label, chosen in own.items() if chosen.any()}
        for dimension, own in dimensions.items()
    }
    return {**figures(np.ones(len(rows), bool)), "slices": slices}


def _figures(metrics: Mapping[str, NDArray[np.float64]], clusters: NDArray[np.intp]) -> Figures:
    learned = [name for name in metrics if name not in LEXICAL]
    leads = iter(clustered_bootstrap(np.hstack([metrics[name] - metrics[BASELINE] for name in learned]), clusters))
    return {
        "cases": len(clusters),
        **{
            metric: {name: float(own[:, at].mean()) for name, own in metrics.items()}
            for at, metric in enumerate(METRICS)
        },
        "lead": {name: {metric: next(leads)._asdict() for metric in METRICS} for name in learned},
    }


def _overall_table(title: str, figures: Figures) -> Table:
    rows: dict[str, dict[str, Cell]] = {}
    for name in figures[METRICS[0]]:
        rows[name] = {heading: figures[metric][name] for metric, heading in _HEADINGS.items()}
        leads = figures["lead"].get(name, {})
        rows[name] |= {f"{_HEADINGS[metric]} lead": Interval(**lead) for metric, lead in leads.items()}
    return Table.of_figures(title, "system", rows)


def _slice_table(title: str, slices: Mapping[str, Figures]) -> Table:
    rows: list[Sequence[Cell]] = []
    for label, figures in slices.items():
        for name in (BASELINE, *figures["lead"]):
            leads = [Interval(**figures["lead"][name][metric]) if name != BASELINE else None for metric in METRICS[:2]]
            opening = (label, figures["cases"]) if name == BASELINE else ("", None)
            rows.append([*opening, name, *(figures[metric][name] for metric in METRICS), *leads])
    return Table(title, ["slice", "cases", "system", *_HEADINGS.values(), "Recall@1 lead", "Recall@5 lead"], rows)


def _worst(transfer: Transfer) -> Table:
    """The default mode's misses with every remaining alias, those most like a name of their place first."""
    places, condition = transfer.places, list(transfer.conditions.values())[-1]
    rows: list[Sequence[Cell]] = []
    for at in np.argsort(-condition.overlaps, kind="stable").tolist():
        (text, row), found = transfer.cases[at], condition.rankings[DEFAULT_MODE][at]
        if not rank_of(row, found):
            answer = places.place(found[0]).display_name if found else "no match"
            rows.append([text, places.place(row).display_name, answer, float(condition.overlaps[at])])
    return Table("The default mode's misses", ["alias", "its place", "first answer", "J"], rows)
