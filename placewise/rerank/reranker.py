"""The Rerank pipeline (paper, 4.1)."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from placewise.call import current_call, stage
from placewise.errors import UnavailableError
from placewise.inference import Model, shipped_model
from placewise.rerank.copeland import comparisons, copeland_scores, preference_matrix, sigmoid
from placewise.rerank.descriptors import descriptors
from placewise.rerank.distances import OriginResolver, resolve_origin, with_distances
from placewise.rerank.network import Network, StageOne
from placewise.rerank.request import Candidate, Explanation, Pairwise, Ranking, Request, Result, check_request

SHIPPED_MODEL = "rerank"
COPELAND_DECIMALS = 5  # smaller differences are rounding noise, and stage one's order settles them


class Standing(NamedTuple):
    """How a candidate did in stage two."""

    copeland_score: float
    beaten: list[int]


class _Fallback:
    """Whether a request went on without something that it needed."""

    def __init__(self, request: Request) -> None:
        self._refused, self.taken = request.refuse_degraded, False

    @contextmanager
    def if_unavailable(self) -> Iterator[None]:
        try:
            yield
        except UnavailableError:
            call = current_call.get()
            if self._refused or (call and not call.is_awaited()):
                raise
            self.taken = True


class Reranker:
    """Safe across threads."""

    def __init__(self, network: Network, origin_resolver: OriginResolver | None = None) -> None:
        self._network = network
        self._origin_resolver = origin_resolver

    @classmethod
    def open(
        cls,
        folder: Path | None = None,
        origin_resolver: OriginResolver | None = None,
        *,
        int8: bool = True,
        threads: int | None = None,
        remote: Callable[[Path], Model] | None = None,
    ) -> "Reranker":
        """The shipped model, or the one in `folder`."""
        network = Network(folder or shipped_model(SHIPPED_MODEL), int8=int8, threads=threads, remote=remote)
        return cls(network, origin_resolver)

    def rerank(self, request: Request) -> Ranking:
        check_request(request)
        fallback, origin, stage_one, standings = _Fallback(request), None, None, {}
        with fallback.if_unavailable():
            origin = resolve_origin(request.origin, self._origin_resolver)
        if not request.candidates:
            return Ranking([], origin, fallback.taken)
        given = with_distances(request.candidates, origin)
        # From here on the caller's order is gone, and the stable sorts break ties by id.
        candidates = sorted(given, key=attrgetter("id"))
        with fallback.if_unavailable():
            stage_one = self._network.pointwise(request.query, candidates)
        if stage_one is None:
            unscored = [Result(each.id, 0, 0, None, each.distance_m) for each in given[: request.top_n or None]]
            return Ranking(unscored, origin, degraded=True)
        order: list[int] = np.argsort(-stage_one.logits, kind="stable").tolist()
        with fallback.if_unavailable(), stage("pairwise"):
            standings = self._compare(stage_one, order[: request.pairwise_top_k], request)
        return Ranking(_results(request, candidates, stage_one, order, standings), origin, fallback.taken)

    def _compare(self, stage_one: StageOne, finalists: list[int], request: Request) -> dict[int, Standing]:
        if request.pairwise == Pairwise.NONE or len(finalists) < 2:
            return {}
        positions, pairs = np.array(finalists), comparisons(len(finalists), request.full_matrix)
        logits = self._network.pairwise(stage_one, positions[pairs], joint=request.pairwise == Pairwise.JOINT)
        preferences = preference_matrix(len(finalists), pairs, logits)
        scores = copeland_scores(preferences).round(COPELAND_DECIMALS).tolist()
        wins = (preferences - preferences.T).round(COPELAND_DECIMALS) > 0
        return {at: Standing(scores[row], positions[wins[row]].tolist()) for row, at in enumerate(finalists)}


def _results(
    request: Request,
    candidates: Sequence[Candidate],
    stage_one: StageOne,
    order: list[int],
    standings: dict[int, Standing],
) -> list[Result]:
    """The finalists by Copeland score, then the rest in stage one's order."""
    final = sorted(standings, key=lambda at: -standings[at].copeland_score) + order[len(standings) :]
    logits, chances = stage_one.logits.tolist(), sigmoid(stage_one.logits).tolist()
    ranks = {at: rank for rank, at in enumerate(order, start=1)}
    results = []
    for at in final[: request.top_n or None]:
        candidate, explanation = candidates[at], None
        copeland, beaten = standings.get(at, (None, []))
        if request.explain:
            wins_over = tuple(candidates[other].id for other in beaten)
            explanation = Explanation(descriptors(candidate), ranks[at], wins_over)
        score = chances[at] if copeland is None else 1.5 + copeland / (2 * (len(standings) - 1))
        results.append(Result(candidate.id, score, logits[at], copeland, candidate.distance_m, explanation))
    return results
