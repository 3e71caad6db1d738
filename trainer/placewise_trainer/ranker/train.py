"""Training the ranker for an encoder, on phrases generated from the gazetteer."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from rich.progress import Progress

from placewise.cases import Case
from placewise.release.columns import Arrays
from placewise.release.folder import RANKER
from placewise.release.snapshot import Snapshot
from placewise.standardize.ranker import Ranker
from placewise.standardize.standardizer import Standardizer
from placewise_indexer.build import build_release
from placewise_indexer.inputs import MODEL
from placewise_trainer.evaluation.standardize import score_cases, summarize
from placewise_trainer.holdout import Holdout, Split
from placewise_trainer.ranker.fit import fit
from placewise_trainer.ranker.lists import ListMaker, TrainingList
from placewise_trainer.ranker.phrases import PhraseGenerator


@dataclass(frozen=True)
class RankerRecipe:
    """The defaults made the shipped ranker."""

    phrases: int = 300_000
    hidden: tuple[int, ...] = (96, 48)
    epochs: int = 10
    seed: int = 0


def train_ranker(tables: Arrays, models: Path, recipe: RankerRecipe, progress: Progress) -> dict[str, float | None]:
    """Write the ranker beside the encoder in `models`. Returns its figures on generated phrases that it did not see."""
    holdout = Holdout(tables)
    tables = holdout.tables(holdout.aliases(Split.DEVELOPMENT))  # phrases never use the test split
    with tempfile.TemporaryDirectory() as folder:
        snapshot = Snapshot(build_training_release(Path(folder), holdout, models, progress))
        fit_ranker(tables, snapshot, recipe, progress).save(models / RANKER)
        shutil.copyfile(models / RANKER, snapshot.folder / RANKER)
        generator, ids = PhraseGenerator(tables, snapshot.vocabulary, recipe.seed + 1), snapshot.places.ids
        examples = [generator.example() for _ in range(min(5000, recipe.phrases))]
        cases = [Case(text, [ids[row] for row in answers]) for text, answers in examples]
        return summarize(score_cases(cases, Standardizer(snapshot).standardize))


def build_training_release(parent: Path, holdout: Holdout, models: Path, progress: Progress) -> Path:
    """A release without the held-out aliases, so that the ranker meets real spellings which are not in the table."""
    return build_release(parent, holdout.tables(holdout.aliases()), models / MODEL, {}, progress)


def fit_ranker(tables: Arrays, snapshot: Snapshot, recipe: RankerRecipe, progress: Progress) -> Ranker:
    generator, maker = PhraseGenerator(tables, snapshot.vocabulary, recipe.seed), ListMaker(snapshot)
    examples = [generator.example() for _ in progress.track(range(recipe.phrases), description="Writing phrases")]
    cases = [(example, generator.bias(example)) for example in examples]
    advance = partial(progress.advance, progress.add_task("Fitting", total=3))

    def fitted(lists: Sequence[TrainingList], epochs: int) -> Ranker:
        return Ranker(*fit(lists, recipe.hidden, epochs, recipe.seed, advance))

    lists = [each for case in progress.track(cases, description="Reading them") for each in maker.exact(*case)]
    gate = fitted(lists, max(1, recipe.epochs // 3))
    lists += [each for case in progress.track(cases, description="Searching") for each in maker.searched(*case, gate)]
    [(weights, offsets)], _ = fit(maker.dense(examples[:4000]), (), 30, recipe.seed, advance, learning_rate=0.2)
    return replace(fitted(lists, recipe.epochs), dense_weights=[*weights[:, 0].tolist(), float(offsets[0])])
