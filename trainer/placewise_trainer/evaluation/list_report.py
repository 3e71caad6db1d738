"""The report of an evaluation of rerankers."""

from collections.abc import Sequence

from placewise_trainer.evaluation.plots import Bars
from placewise_trainer.evaluation.report import Report, Table
from placewise_trainer.evaluation.rerank import HEADLINE, Measurement
from placewise_trainer.evaluation.rerank_metrics import measure
from placewise_trainer.reranker.judged import JudgedList


def list_report(
    lists: Sequence[JudgedList], orders: Sequence[list[str]], measurements: Sequence[Measurement]
) -> Report:
    """`orders` are the first system's."""
    first = measurements[0]
    means = {each.system: {name: value.mean for name, value in each.metrics.items()} for each in measurements}
    leads = [
        [each.system, each.metrics[HEADLINE], None if each is first else each.leads[HEADLINE]] for each in measurements
    ]
    tables = [
        Table.of_figures("Scores", "system", means),
        Table(HEADLINE, ["system", f"{HEADLINE} (95%)", f"{first.system}'s lead (paired 95%)"], leads),
    ]
    if len(first.slices) > 1:
        tables.append(Table.of_figures(f"{HEADLINE} by slice", "system", {m.system: m.slices for m in measurements}))
    rows: list[tuple[str, float, str, str]] = []
    for judged, order in zip(lists, orders, strict=True):
        graded = {each.id: (grade, each.name) for each, grade in zip(judged.candidates, judged.grades, strict=True)}
        shown = [graded[key] for key in order[:3]], sorted(graded.values(), reverse=True)[:3]
        if (score := measure(judged, order)[HEADLINE]) < 1 and any(judged.grades):
            got, best = ("; ".join(f"{name} ({grade:.2g})" for grade, name in own) for own in shown)
            rows.append((judged.query, score, got, best))
    rows.sort(key=lambda row: row[1])
    return Report(
        "Rerank on judged lists",
        means,
        tables,
        [Bars(f"{HEADLINE}, with 95% intervals", {m.system: {HEADLINE: m.metrics[HEADLINE]} for m in measurements})],
        Table(f"Lowest {HEADLINE} of {first.system}", ["query", HEADLINE, "first (grade)", "best (grade)"], rows),
    )
