"""Measuring rerankers on judged lists, each against the default one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from placewise.rerank.request import Pairwise, Request
from placewise.rerank.reranker import Reranker
from placewise_trainer.evaluation.bootstrap import Interval, bootstrap_mean, paired_bootstrap
from placewise_trainer.evaluation.rerank_baselines import ZERO_SHOT, Scores, bm25, xgboost_ltr, zero_shot
from placewise_trainer.evaluation.rerank_metrics import measure
from placewise_trainer.reranker.judged import JudgedList

HEADLINE = "NDCG@5"
# The paper's ablations that need no other weights (5.5, 5.6, 5.8).
STAGE_ABLATIONS: dict[str, dict[str, Any]] = {
    "pointwise only": {"pairwise": Pairwise.NONE},
    "K=5": {"pairwise_top_k": 5},
    "K=20": {"pairwise_top_k": 20},
    "joint pairs, half matrix": {"pairwise": Pairwise.JOINT},
    "joint pairs, full matrix": {"pairwise": Pairwise.JOINT, "full_matrix": True},
}

Orders = list[list[str]]  # each list's ids, best first
System = tuple[str, Orders]


@dataclass(frozen=True)
class Measurement:
    system: str
    metrics: dict[str, Interval]
    leads: dict[str, Interval]  # the first system's over this one, paired by list
    slices: dict[str, float]  # the headline metric


def reranked(reranker: Reranker, lists: Sequence[JudgedList], **options: Any) -> Orders:
    rankings = (reranker.rerank(Request(judged.query, judged.candidates, **options)) for judged in lists)
    return [[result.id for result in ranking.results] for ranking in rankings]


def ablations(folder: Path | None, lists: Sequence[JudgedList]) -> Iterator[System]:
    reranker = Reranker.open(folder)
    for name, options in STAGE_ABLATIONS.items():
        yield name, reranked(reranker, lists, **options)
    yield "not quantized", reranked(Reranker.open(folder, int8=False), lists)


def baselines(
    lists: Sequence[JudgedList], ltr_lists: Sequence[JudgedList] | None, cross_encoder: str | None
) -> Iterator[System]:
    yield "BM25", _ordered(lists, bm25(lists))
    yield "XGBoost LTR", _ordered(lists, xgboost_ltr(lists, ltr_lists))
    yield "zero-shot cross-encoder", _ordered(lists, zero_shot(lists, cross_encoder or ZERO_SHOT))


def compare(lists: Sequence[JudgedList], systems: Sequence[System]) -> list[Measurement]:
    slices = np.array([judged.slice for judged in lists])
    tables = [_by_metric(lists, orders) for _, orders in systems]
    return [
        Measurement(
            name,
            {metric: bootstrap_mean(values) for metric, values in table.items()},
            {metric: paired_bootstrap(tables[0][metric], values) for metric, values in table.items()},
            {str(each): float(np.mean(table[HEADLINE], where=slices == each)) for each in np.unique(slices) if each},
        )
        for (name, _), table in zip(systems, tables, strict=True)
    ]


def _by_metric(lists: Sequence[JudgedList], orders: Orders) -> dict[str, list[float]]:
    rows = [measure(judged, order) for judged, order in zip(lists, orders, strict=True)]
    return {metric: [row[metric] for row in rows] for metric in rows[0]}


def _ordered(lists: Sequence[JudgedList], scores: Scores) -> Orders:
    """Ties go to the lower id, so that a file sorted by grade gives nothing away."""
    return [
        [name for _, name in sorted(zip(-values, (each.id for each in judged.candidates), strict=True))]
        for judged, values in zip(lists, scores, strict=True)
    ]
