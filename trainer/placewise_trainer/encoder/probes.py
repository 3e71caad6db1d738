"""How well a network retrieves by cosine alone, on development queries. The test split is left for `eval transfer`."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from placewise.encoder import DIMENSIONS
from placewise.release.columns import Strings
from placewise.release.place_table import NONE
from placewise.text import script_of
from placewise_trainer.encoder.corpus import Corpus
from placewise_trainer.encoder.family import Family, Texts, by_length
from placewise_trainer.encoder.loss import leading
from placewise_trainer.encoder.negatives import dominance_limit
from placewise_trainer.encoder.objective import encode
from placewise_trainer.encoder.positives import misspelt
from placewise_trainer.encoder.recipe import EncoderRecipe
from placewise_trainer.evaluation.known_target import DEPTH, rank_of
from placewise_trainer.holdout import HeldOut

CASES = 6000  # of each probe, at most
_DOMINANCE = 10.0  # fixed, like all else here, so that every recipe meets the same queries
_DOCUMENTS_AT_ONCE = 32_768


def probe_queries(corpus: Corpus, folded: bool) -> dict[str, list[HeldOut]]:
    """`aliases` are real and held out. The others are generated from canonical names that training has seen."""
    random, text = Random(0), corpus.folded if folded else corpus.written
    texts, places = Strings(corpus.arrays, "corpus.development"), corpus.arrays["corpus.development.places"].tolist()
    aliases = [HeldOut(texts[at], row) for at, row in enumerate(places)]
    named = np.diff(corpus.form_starts) > 0
    rows = np.flatnonzero(named)
    keys, prominences, divisions = (
        corpus.form_keys[corpus.form_starts[rows]],
        corpus.prominences,
        corpus.containers[:, 0],
    )
    rivals = corpus.bearers[keys].tocoo()
    others = rivals.col != rows[rivals.row]
    strongest = np.full(len(rows), -np.inf)
    np.maximum.at(strongest, rivals.row[others], prominences[rivals.col[others]])
    shared = np.isfinite(strongest)

    def some(among: NDArray[np.intp]) -> list[tuple[str, int]]:
        """Without replacement, by the square root of prominence."""
        lots = np.random.default_rng(0).exponential(size=len(among)) / 10 ** (prominences[among] / 2)
        return [(text(corpus.form_starts[row]), row) for row in among[np.argsort(lots)[:CASES]].tolist()]

    qualifiable = shared & (divisions[rows] != NONE) & named[divisions[rows]]
    dominant = shared & (strongest <= dominance_limit(prominences[rows], _DOMINANCE))
    return {
        "aliases": random.sample(aliases, min(CASES, len(aliases))),
        "misspelt": [
            HeldOut(typo, row) for name, row in some(rows) if (typo := misspelt(name, corpus, random)) != name
        ],
        "qualified": [
            HeldOut(f"{name}, {text(corpus.form_starts[divisions[row]])}", row) for name, row in some(rows[qualifiable])
        ],
        "dominant": [HeldOut(*case) for case in some(rows[dominant])],
    }


@torch.no_grad()
def probe_ranks(family: Family, corpus: Corpus, recipe: EncoderRecipe) -> dict[str, list[int]]:
    """For each probe, the rank of each query's place."""
    family.network.eval()
    counts = corpus.name_counts(recipe.document_aliases if family.per_name else "none")
    owners = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    within = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
    names = corpus.names[corpus.name_starts[owners] + within]

    def embed(texts: Texts) -> Tensor:
        groups = list(by_length(texts.lengths, recipe.cache_chunk or recipe.batch_size))
        vectors = torch.cat([encode(family.network, texts.take(group), recipe.bfloat16) for group in groups])
        return leading(vectors, DIMENSIONS)[np.argsort(np.concatenate(groups))]

    parts = (slice(start, start + _DOCUMENTS_AT_ONCE) for start in range(0, len(owners), _DOCUMENTS_AT_ONCE))
    vectors = torch.cat([embed(family.texts([], [], owners[part], names[part])) for part in parts])
    ranks = {}
    for probe, cases in probe_queries(corpus, family.per_name).items():
        if cases:
            phrases, targets = [case.text for case in cases], [case.place for case in cases]
            queries = embed(family.texts(phrases, [*map(script_of, phrases)], owners[:0], names[:0]))
            ranks[probe] = _ranks(queries, targets, vectors, owners)
            if probe == "aliases" and family.per_name:
                ranks["aliases_names_only"] = _ranks(queries, targets, vectors[within == 0], owners[within == 0])
    return ranks


def _ranks(queries: Tensor, targets: Sequence[int], vectors: Tensor, owners: NDArray[np.int32]) -> list[int]:
    depth = min(10 * DEPTH, len(vectors))
    nearest = torch.cat([(part @ vectors.T).topk(depth).indices for part in queries.split(256)]).cpu().numpy()
    return [*map(rank_of, targets, ([*dict.fromkeys(rows)] for rows in owners[nearest].tolist()))]
