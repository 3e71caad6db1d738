"""The ablation ladder (the paper's Table 3): every rung trained alike, and each compared with the one below it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import orjson
from rich.progress import Progress

from placewise.release.place_table import PlaceTable
from placewise.text import fold
from placewise_trainer.encoder.checkpoint import RunFolder
from placewise_trainer.encoder.corpus import Corpus
from placewise_trainer.encoder.ladder import REFERENCE, Rung
from placewise_trainer.encoder.probes import probe_queries
from placewise_trainer.encoder.train import train_encoder
from placewise_trainer.evaluation.bootstrap import Interval, clustered_bootstrap
from placewise_trainer.evaluation.known_target import METRICS, target_metrics
from placewise_trainer.evaluation.plots import Bars
from placewise_trainer.evaluation.report import Cell, Report, Table
from placewise_trainer.holdout import HeldOut


def run_ladder(corpus: Corpus, rungs: Sequence[Rung], out: Path, progress: Progress) -> Report:
    """Each rung is a run in a folder of its own. Finished ones are read, and an unfinished one resumes."""
    ranks = {}
    for rung in progress.track(rungs, description="Rungs"):
        folder = RunFolder(out / rung.name, rung.recipe, corpus.fingerprint())
        if not folder.probes.exists():
            train_encoder(corpus, rung.recipe, folder.path, progress)
        ranks[rung.name] = orjson.loads(folder.probes.read_bytes())

    probes = {
        name: cases for name, cases in probe_queries(corpus, rungs[0].recipe.family == "compact").items() if cases
    }
    compared = [rung for rung in rungs if rung.against]
    data: dict[str, dict[str, dict[str, object]]] = {rung.name: {} for rung in rungs}
    tables, bars = [], {}
    for probe, cases in probes.items():
        metrics = {name: target_metrics(own[probe]) for name, own in ranks.items()}
        differences = np.column_stack([(metrics[rung.name] - metrics[str(rung.against)])[:, 0] for rung in compared])
        changes = dict(
            zip(compared, clustered_bootstrap(differences, [fold(case.text) for case in cases]), strict=True)
        )
        rows: list[Sequence[Cell]] = []
        for rung in rungs:
            means: list[float] = metrics[rung.name].mean(axis=0).tolist()
            change: Interval | None = changes.get(rung)
            data[rung.name][probe] = {**dict(zip(METRICS, means, strict=True)), "change": change and change._asdict()}
            rows.append([rung.label, *means, change])
            bars[rung.label, probe] = means[0]
        columns = ["rung", "Recall@1", "Recall@5", "MRR@10", "change in Recall@1"]
        tables.append(Table(f"{probe.capitalize()} ({len(cases):,} queries)", columns, rows))
    plot = Bars("Recall@1", {rung.label: {probe: bars[rung.label, probe] for probe in probes} for rung in rungs})
    notes = [
        "A rung marked + is compared with the one before it, and the rest with the recipe.",
        "Intervals are 95% and paired over queries. They do not cover the variance between training seeds.",
    ]
    return Report("Ablation ladder", {"rungs": data}, tables, [plot], _lost(corpus, rungs, probes, ranks), notes)


def _lost(
    corpus: Corpus,
    rungs: Sequence[Rung],
    probes: Mapping[str, list[HeldOut]],
    ranks: Mapping[str, Mapping[str, list[int]]],
) -> Table:
    places = PlaceTable(corpus.arrays)
    rows = [
        [probe, case.text, places.place(case.place).display_name]
        for probe, cases in probes.items()
        for case, lowest, full in zip(cases, ranks[rungs[0].name][probe], ranks[REFERENCE][probe], strict=True)
        if lowest == 1 and not full
    ]
    return Table("First on the lowest rung, and missed by the recipe", ["probe", "query", "its place"], rows)
