"""Judged lists, and the batches that training reads."""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from placewise.rerank.features import FEATURE_WIDTH, candidate_features
from placewise.rerank.request import Candidate
from placewise.rerank.tokens import ListTokenizer, Row, TokenizedList
from placewise_trainer.reranker.judged import TOP_GRADE, JudgedList
from placewise_trainer.reranker.recipe import RerankerRecipe

POSITIVE_GRADE = 0.75
LENGTH_GROUPS = (0.0, 0.6, 0.9, 1.0)  # quantiles of length between which rows are padded together

ListSource = Callable[[int], JudgedList]  # the nth list of a run


class Batch(NamedTuple):
    groups: list[dict[str, Tensor]]  # the encoder's inputs, shortest rows first
    rows: Tensor  # [lists, slots]: each candidate's row among the groups', or -1 in an empty slot
    features: Tensor  # [lists, slots, features]
    targets: Tensor  # [lists, slots], from 0 to 1
    joint: list[TokenizedList]  # of the first lists, whose pairs are encoded jointly


class Batches(Dataset[Batch]):
    """A batch depends on its number alone, so a run is the same with any number of workers."""

    def __init__(self, source: ListSource, steps: int, tokenizer: ListTokenizer, recipe: RerankerRecipe) -> None:
        self.source, self.steps, self.tokenizer, self.recipe = source, steps, tokenizer, recipe

    def __len__(self) -> int:
        return self.steps

    def __getitem__(self, step: int) -> Batch:
        size, random = self.recipe.batch_lists, Random(f"batch {self.recipe.seed} {step}")
        lists = [self.source(step * size + at) for at in range(size)]
        samples = [sample_candidates(judged, self.recipe, random) for judged in lists]
        shape = (size, max(len(grades) for _, grades in samples))
        features, targets = np.zeros((*shape, FEATURE_WIDTH), np.float32), np.zeros(shape, np.float32)
        filled, tokenized = np.zeros(shape, bool), []
        for at, (judged, (candidates, grades)) in enumerate(zip(lists, samples, strict=True)):
            features[at, : len(grades)] = candidate_features(judged.query, candidates)
            targets[at, : len(grades)] = np.divide(grades, TOP_GRADE)
            filled[at, : len(grades)] = True
            tokenized.append(self.tokenizer.tokenize(judged.query, candidates))
        groups, positions = self._group([each.row(at) for each in tokenized for at in range(len(each.candidates))])
        rows = np.full(shape, -1)
        rows[filled] = positions
        tensors = torch.from_numpy(rows), torch.from_numpy(features), torch.from_numpy(targets)
        return Batch(groups, *tensors, tokenized[: self.recipe.joint_lists])

    def _group(self, rows: list[Row]) -> tuple[list[dict[str, Tensor]], list[int]]:
        order = np.argsort([len(row.ids) for row in rows], kind="stable")
        parts = np.split(order, [int(share * len(rows)) for share in LENGTH_GROUPS[1:-1]])
        groups = [encoder_inputs(self.tokenizer, [rows[at] for at in part]) for part in parts if len(part)]
        return groups, np.argsort(order).tolist()


def encoder_inputs(tokenizer: ListTokenizer, rows: Sequence[Row]) -> dict[str, Tensor]:
    padded = tokenizer.pad(rows, max(len(row.ids) for row in rows))
    return {name: torch.from_numpy(array) for name, array in padded.items()}


def sample_candidates(
    judged: JudgedList, recipe: RerankerRecipe, random: Random
) -> tuple[list[Candidate], list[float]]:
    """Multi-pair sampling (paper, 5.4): up to 16 positives and 16 negatives of a query."""
    chosen: list[int] = []
    for positive, most in ((True, recipe.positives), (False, recipe.negatives)):
        pool = [at for at, grade in enumerate(judged.grades) if (grade >= POSITIVE_GRADE) == positive]
        chosen += random.sample(pool, min(most, len(pool)))
    return [judged.candidates[at] for at in chosen], [judged.grades[at] for at in chosen]


def in_epochs(lists: Sequence[JudgedList], recipe: RerankerRecipe) -> tuple[ListSource, int]:
    """The lists, reshuffled each epoch, and the number of steps that takes."""
    random = Random(recipe.seed)
    order = [judged for _ in range(recipe.epochs) for judged in random.sample(lists, len(lists))]
    return partial(_cycling, order), -(-len(order) // recipe.batch_lists)


def _cycling(lists: Sequence[JudgedList], number: int) -> JudgedList:
    return lists[number % len(lists)]
