"""Alias transfer (the paper's section 6.4): each system looks for the place of aliases that it has never seen."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rich.progress import Progress

from placewise.encoder import Encoder
from placewise.encoder.documents import shown_aliases
from placewise.encoder.stored import open_encoder, read_card
from placewise.errors import PlacewiseError
from placewise.release.columns import Arrays
from placewise.release.folder import ENCODER, RANKER
from placewise.release.place_table import PlaceTable
from placewise.release.snapshot import Snapshot
from placewise.scope import Scope
from placewise.standardize.query import MAX_PHRASE_LENGTH, Query
from placewise.standardize.ranker import Scored
from placewise.standardize.standardizer import Standardizer
from placewise.vectors.faiss import FaissStore
from placewise_indexer.build import package_release
from placewise_indexer.embedding import Earlier, embed_tables
from placewise_trainer.evaluation.known_target import DEPTH
from placewise_trainer.evaluation.lexical import LexicalIndex, Rankings, transliterated_form
from placewise_trainer.holdout import HeldOut, Holdout, Split

NAMES_ONLY, REMAINING_ALIASES = "names_only", "remaining_aliases"
BASELINE, DEFAULT_MODE, ALWAYS_ANSWERING = "char_ngram", "default", "default_always_answering"
LEXICAL = ("exact", "prefix", "bm25", BASELINE, "char_ngram_transliterated")


class Condition(NamedTuple):
    rankings: dict[str, Rankings]  # by system
    overlaps: NDArray[np.float64]  # of each query with the nearest name that its place has here


class Transfer(NamedTuple):
    places: PlaceTable
    inventory: int  # places that can be found
    cases: Sequence[HeldOut]
    conditions: dict[str, Condition]


def measure_transfer(
    release: Snapshot, encoders: Mapping[str, Path], regions: Sequence[str], limit: int | None, progress: Progress
) -> Transfer:
    """On the test split of the release's gazetteer. Its own encoder goes by its family's name."""
    family = read_card(release.folder / ENCODER).family
    if taken := set(encoders) & {*LEXICAL, DEFAULT_MODE, ALWAYS_ANSWERING, family}:
        raise PlacewiseError(f"{min(taken)!r} already names a system; give the encoder another name")
    others = {name: open_encoder(path, release.places) for name, path in encoders.items()}
    task = progress.add_task("Holding out aliases", total=1 + 2 * (len(LEXICAL) + len(others) + 3))
    holdout = Holdout(release.places.arrays, regions)
    cases = [case for case in holdout.cases(Split.TEST) if len(case.text) <= MAX_PHRASE_LENGTH]
    if not cases:
        raise PlacewiseError("no alias is held out for testing: about one in 80 is, so this needs more places")
    cases = Random(0).sample(cases, limit) if limit and limit < len(cases) else cases
    queries, remaining = [case.text for case in cases], holdout.aliases()
    progress.advance(task)
    conditions = {}
    for condition, aliases in (
        (NAMES_ONLY, [shown_aliases(own, "none") for own in remaining]),
        (REMAINING_ALIASES, remaining),
    ):
        progress.update(task, description=f"Searching with {condition.replace('_', ' ')}")
        names, prominences = (
            [[alias.text for alias in own] for own in aliases],
            release.places.arrays["place.prominence"],
        )
        index, rankings = LexicalIndex(names, prominences), {}
        searches = index.exact, index.prefix, index.bm25, index.char_ngram
        for name, search in zip(
            LEXICAL, (*searches, LexicalIndex(names, prominences, transliterated_form).char_ngram), strict=True
        ):
            rankings[name] = search(queries)
            progress.advance(task)
        for name, found in _learned(release, family, others, holdout.tables(aliases), queries, progress):
            rankings[name] = found
            progress.advance(task)
        conditions[condition] = Condition(rankings, index.overlaps(queries, [case.place for case in cases]))
    return Transfer(release.places, sum(map(bool, remaining)), cases, conditions)


def _learned(
    release: Snapshot,
    family: str,
    others: Mapping[str, Encoder],
    tables: Arrays,
    queries: Sequence[str],
    progress: Progress,
) -> Iterator[tuple[str, Rankings]]:
    for name, encoder in others.items():
        yield name, _nearest(encoder, embed_tables(tables, encoder, progress).arrays, queries)
    stored = Earlier(release.places.arrays, read_card(release.folder / ENCODER))
    embedded = embed_tables(tables, release.encoder, progress, stored).arrays
    yield family, _nearest(release.encoder, embedded, queries)
    with tempfile.TemporaryDirectory() as folder:
        ranker = {RANKER: release.folder / RANKER}
        snapshot = Snapshot(package_release(Path(folder), embedded, release.folder / ENCODER, ranker))
        served, forced = Standardizer(snapshot), _AlwaysAnswering(snapshot)
        rankings = [_matches(served, text) for text in queries]
        yield DEFAULT_MODE, rankings
        yield ALWAYS_ANSWERING, [found or _matches(forced, text) for text, found in zip(queries, rankings, strict=True)]


class _AlwaysAnswering(Standardizer):
    """It ranks whatever it finds, as the systems that it is measured against do."""

    def _abstains(self, scored: Scored) -> bool:
        return not scored.probabilities


def _matches(standardizer: Standardizer, phrase: str) -> list[int]:
    matches = standardizer.standardize(Query(phrase, top_k=DEPTH)).matches
    return [standardizer.places.row_of(match.place.id) for match in matches]


def _nearest(encoder: Encoder, embedded: Arrays, queries: Sequence[str]) -> Rankings:
    """By cosine alone, through the scan that serves."""
    places = PlaceTable(embedded)
    store, everywhere = FaissStore(embedded, places), Scope([(0, len(places))])
    found = store.search(encoder.embed_phrases(queries), [everywhere] * len(queries), DEPTH)
    return [[hit.place for hit in hits] for hits in found]
