"""The systems that the paper compares with (5.1). Each scores every candidate of every list."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from placewise.errors import PlacewiseError
from placewise.rerank.descriptors import plain_text
from placewise.rerank.features import spelling_matches
from placewise_trainer.evaluation.bm25 import bm25_weight
from placewise_trainer.reranker.judged import JudgedList

ZERO_SHOT = "cross-encoder/ms-marco-MiniLM-L6-v2"
FOLDS = 5

Scores = list[NDArray[np.float64]]


def bm25(lists: Sequence[JudgedList]) -> Scores:
    """Over names and categories, with the document frequencies of all the lists' candidates."""
    documents = [[Counter(_words(plain_text(each))) for each in judged.candidates] for judged in lists]
    corpus = [document for group in documents for document in group]
    frequencies = Counter(word for document in corpus for word in document)
    mean_length = max(1.0, sum(document.total() for document in corpus) / len(corpus))

    def score(words: set[str], document: Counter[str]) -> float:
        counts, found_in = [document[word] for word in words], [frequencies[word] for word in words]
        return math.fsum(bm25_weight(counts, document.total() / mean_length, found_in, len(corpus)))

    queries = [set(_words(judged.query)) for judged in lists]
    return [np.array([score(words, each) for each in group]) for words, group in zip(queries, documents, strict=True)]


def xgboost_ltr(lists: Sequence[JudgedList], training: Sequence[JudgedList] | None) -> Scores:
    """LambdaMART over five features. Without training lists, each list is scored by a model of the other folds."""
    features = _five_features(lists)
    if training:
        return _fit_and_score(training, _five_features(training), features)
    if len(lists) < 2:
        raise PlacewiseError("the XGBoost baseline is cross-validated, which takes at least two lists")
    scores = [np.empty(0)] * len(lists)
    for fold in range(min(FOLDS, len(lists))):
        rest = [at for at in range(len(lists)) if at % FOLDS != fold]
        fitted_on = [lists[at] for at in rest], [features[at] for at in rest]
        scores[fold::FOLDS] = _fit_and_score(*fitted_on, features[fold::FOLDS])
    return scores


def zero_shot(lists: Sequence[JudgedList], name: str) -> Scores:
    """A general cross-encoder over names and categories."""
    from sentence_transformers import CrossEncoder  # takes seconds to import

    try:
        model = CrossEncoder(name)
    except (OSError, ValueError) as error:
        raise PlacewiseError(f"cannot load the zero-shot baseline {name!r}: {error}") from error
    pairs = ([(judged.query, plain_text(each)) for each in judged.candidates] for judged in lists)
    return [np.asarray(model.predict(each, show_progress_bar=False), dtype=np.float64) for each in pairs]


def _five_features(lists: Sequence[JudgedList]) -> Scores:
    """BM25, the name's likeness to the query, distance, rating and review count."""
    return [
        np.column_stack(
            [
                lexical,
                spelling_matches(judged.query, judged.candidates)[:, 0],
                np.array([(each.distance_m, each.rating, each.review_count) for each in judged.candidates], float),
            ]
        )
        for judged, lexical in zip(lists, bm25(lists), strict=True)
    ]


def _fit_and_score(training: Sequence[JudgedList], seen: Scores, unseen: Scores) -> Scores:
    from xgboost import XGBRanker

    ranker = XGBRanker(objective="rank:ndcg", n_estimators=200, max_depth=4, learning_rate=0.05, n_jobs=1)
    grades = np.concatenate([judged.grades for judged in training]).round()
    ranker.fit(np.concatenate(seen), grades, group=[len(rows) for rows in seen])
    return [ranker.predict(rows).astype(np.float64) for rows in unseen]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
