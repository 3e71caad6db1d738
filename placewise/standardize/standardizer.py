"""The Standardize pipeline."""

import copy
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from placewise.call import stage, while_awaited
from placewise.errors import InvalidArgumentError, NotFoundError, PlacewiseError, UnavailableError
from placewise.pooling import Pooled
from placewise.release.folder import RANKER
from placewise.release.overlay import Overlay
from placewise.release.place_table import check_language
from placewise.release.snapshot import Snapshot
from placewise.scope import Scope
from placewise.standardize.bias import Bias
from placewise.standardize.candidates import NO_CANDIDATES, WIDTH, CandidateFinder, Candidates
from placewise.standardize.decision import Choice, biased, by_place, decide, further_places, names_no_place
from placewise.standardize.degraded import could_mislead
from placewise.standardize.explanation import explain_candidate, explain_hit
from placewise.standardize.mentions import Mention, exact_mentions
from placewise.standardize.phrase import Phrase
from placewise.standardize.query import MAX_PHRASE_LENGTH, MAX_TOP_K, Answer, Explanation, Match, Mode, Query, Status
from placewise.standardize.ranker import Ranker, Scored
from placewise.standardize.similar import HITS, Doubt, needs_encoder, similar_mentions, whole_phrase_hits
from placewise.standardize.vouched import trusting_vouched
from placewise.vectors import Hit

TOGETHER = 1024  # phrases of a batch that go through the stages at once, which bounds its memory
_HYBRID, _DENSE = Mode.HYBRID, Mode.DENSE
_UNSCORED = Scored(NO_CANDIDATES, [], 1.0, [])


@dataclass(slots=True, eq=False)
class _Task:
    """One query on its way through the stages."""

    query: Query
    phrase: Phrase
    scope: Scope
    bias: Bias | None
    mentions: list[Mention] = field(default_factory=list)
    scored: Scored = _UNSCORED
    searched: bool = False
    hits: list[Hit] | None = None  # in DENSE mode
    outage: UnavailableError | None = None  # why it was not searched


class Standardizer:
    """Safe across threads."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._serve(snapshot)
        self.places = snapshot.places
        self._ranker = Ranker.load(snapshot.folder / RANKER)
        self._finder = CandidateFinder(snapshot.places)

    @classmethod
    def open(cls, release: Path) -> "Standardizer":
        return cls(Snapshot(release))

    def with_overlay(self, overlay: Overlay) -> "Standardizer":
        later = copy.copy(self)
        later._serve(self.snapshot.with_overlay(overlay))
        return later

    def _serve(self, snapshot: Snapshot) -> None:
        self.snapshot, similar = snapshot, partial(similar_mentions, snapshot=snapshot)
        self._similar = Pooled(similar) if snapshot.is_remote else similar

    def standardize(self, query: Query | str) -> Answer:
        [answer] = self._resolve([self._read(query)])
        if isinstance(answer, PlacewiseError):
            raise answer
        return answer

    def standardize_batch(self, queries: Sequence[Query | str]) -> list[Answer | PlacewiseError]:
        """In order, with its error in place of a bad query's answer. Equal queries share one answer.

        It stops short if the call being served is no longer awaited.
        """
        answers: list[Answer | PlacewiseError] = []
        with suppress(UnavailableError):
            for start in range(0, len(queries), TOGETHER):
                answers += self._resolve_distinct(queries[start : start + TOGETHER])
        return answers

    def _resolve_distinct(self, queries: Sequence[Query | str]) -> list[Answer | PlacewiseError]:
        tasks, each_query = list[_Task](), list[int | PlacewiseError]()
        latest: dict[str, tuple[Query | str, int]] = {}  # by phrase
        for query in queries:
            phrase = query if isinstance(query, str) else query.phrase
            try:
                if phrase not in latest or latest[phrase][0] != query:
                    tasks.append(self._read(query))
                    latest[phrase] = query, len(tasks) - 1
                each_query.append(latest[phrase][1])
            except PlacewiseError as error:
                each_query.append(error)
        answers = self._resolve(tasks)
        return [answers[each] if isinstance(each, int) else each for each in each_query]

    def _resolve(self, tasks: Sequence[_Task]) -> list[Answer | PlacewiseError]:
        """Each stage takes all the phrases that need it at once."""
        with stage("lexical"):
            self._look_up([task for task in tasks if task.query.mode is not _DENSE])
        dense, doubts = list[_Task](), dict[_Task, Doubt]()
        for task in tasks:
            if task.query.mode is _DENSE and any(task.phrase.keys):
                dense.append(task)
            elif task.query.mode is _HYBRID and needs_encoder(task.phrase, task.scored):
                doubts[task] = Doubt(task.phrase, task.mentions, task.scored.none, task.scope, self.places)
                task.searched = not doubts[task].spans  # with no word to search for, an outage changes nothing
        if dense or doubts:
            try:
                self._search_whole(dense)
                self._search_spans(doubts)
            except UnavailableError as outage:
                for task in (*dense, *doubts):
                    task.outage = None if task.searched else outage
                self._look_up([task for task in dense if task.outage])
            self._score([task for task in doubts if task.searched])
        return list(map(self._conclude, tasks))

    def _read(self, query: Query | str) -> _Task:
        query = _checked(query)
        phrase = Phrase(query.phrase, self.snapshot.vocabulary)
        return _Task(query, phrase, self._scope(query), self._bias(query, phrase))

    def _look_up(self, tasks: Sequence[_Task]) -> None:
        for task in tasks:
            task.mentions = exact_mentions(task.phrase, self.snapshot)
        self._score(tasks)

    def _score(self, tasks: Sequence[_Task]) -> None:
        lists = [self._find(task, WIDTH) for task in while_awaited(tasks)]
        if len(lists) < len(tasks):
            raise UnavailableError("the call was cancelled or passed its deadline")
        has_own_names = bool(self.snapshot.edited or self.places.own)
        for task, scored in zip(tasks, self._ranker.score(lists), strict=True):
            task.scored = trusting_vouched(scored, task.phrase, self.snapshot) if has_own_names else scored

    def _find(self, task: _Task, width: int) -> Candidates:
        return self._finder.find(task.phrase, task.mentions, task.scope, task.bias, task.searched, width)

    def _search_whole(self, tasks: Sequence[_Task]) -> None:
        if not tasks:
            return
        count = max(HITS, *(task.query.top_k for task in tasks))
        found = whole_phrase_hits([task.phrase for task in tasks], [task.scope for task in tasks], self.snapshot, count)
        for task, hits in zip(tasks, found, strict=True):
            task.hits, task.searched = hits, True

    def _search_spans(self, doubts: Mapping[_Task, Doubt]) -> None:
        for task, mentions in zip(doubts, self._similar(list(doubts.values())), strict=True):
            task.mentions, task.searched = task.mentions + mentions, True

    def _conclude(self, task: _Task) -> Answer | PlacewiseError:
        query = task.query
        if task.outage and query.refuse_degraded:
            return task.outage
        answer = self._decide(task, WIDTH)
        if query.top_k > max(WIDTH, len(answer.matches)) and answer.matches:
            # A long list gets its tail from a second, wider pass, so that top_k never changes a confidence or status.
            shown, least = {match.place.id for match in answer.matches}, answer.matches[-1].confidence
            tail = [match for match in self._decide(task, query.top_k).matches if match.place.id not in shown]
            tail = [match._replace(confidence=min(match.confidence, least)) for match in tail]
            answer.matches.extend(tail[: query.top_k - len(shown)])
        if task.outage:
            return answer._replace(status=answer.status if answer.matches else Status.UNDETERMINED, degraded=True)
        return answer

    def _decide(self, task: _Task, width: int) -> Answer:
        if task.hits is not None:
            return self._dense(task, task.hits[: max(width, HITS)])
        scored = task.scored if width == WIDTH else self._ranker.score([self._find(task, width)])[0]
        if self._abstains(scored):
            return self._no_match()
        ranked = self._rank(scored.candidates.places, scored.probabilities, task.bias)
        further = further_places(ranked[0], scored, self.places)
        if task.outage:
            chosen = [(each.place, scored.candidates.readings[each.candidate]) for each in (ranked[0], *further)]
            if could_mislead(task.phrase, task.mentions, chosen, self.places):
                return self._no_match()
        return self._answer(task.query, ranked, further, partial(explain_candidate, task.phrase, scored.candidates))

    def _abstains(self, scored: Scored) -> bool:
        return names_no_place(scored.probabilities, scored.none)

    def _dense(self, task: _Task, hits: Sequence[Hit]) -> Answer:
        probabilities, none = self._ranker.score_dense(hits, self.places)
        if names_no_place(probabilities, none):
            return self._no_match()
        ranked = self._rank([hit.place for hit in hits], probabilities, task.bias)
        return self._answer(task.query, ranked, [], lambda at: explain_hit(task.phrase, hits[at]))

    def _rank(self, rows: Sequence[int], probabilities: list[float], bias: Bias | None) -> list[Choice]:
        if bias:
            probabilities = biased(probabilities, (bias.features(rows) @ self._ranker.bias_weights).tolist())
        return by_place(rows, probabilities)

    def _answer(
        self, query: Query, ranked: list[Choice], further: list[Choice], explain: Callable[[int], Explanation]
    ) -> Answer:
        status, shown, filtered = decide(ranked, further, query.top_k)
        place, language = self.places.place, query.language_code
        matches = [
            Match(place(row, language), confidence, explain(at) if query.explain else None)
            for row, confidence, at in shown
        ]
        filter_ids = [match.place.id for match in matches[: len(filtered)]]
        return Answer(status, matches, filter_ids, self.snapshot.manifest.id, self.snapshot.revision)

    def _no_match(self) -> Answer:
        return Answer(Status.NO_MATCH, [], [], self.snapshot.manifest.id, self.snapshot.revision)

    def _scope(self, query: Query) -> Scope:
        scope = self._finder.everywhere
        if query.types:
            scope = scope._replace(types=frozenset(query.types))
        if query.region_codes:
            countries = [self._country(code, "filter.region_codes") for code in set(query.region_codes)]
            scope = scope.narrowed(countries, self.places)
        if query.within_place_id:
            if (within := self.places.find(query.within_place_id)) is None:
                if tombstone := self.places.tombstones.find(query.within_place_id):
                    raise NotFoundError(str(tombstone))
                raise InvalidArgumentError(
                    "filter.within_place_id", f"no place has the id {query.within_place_id[:80]!r}"
                )
            scope = scope.narrowed([within], self.places)
        return scope

    def _bias(self, query: Query, phrase: Phrase) -> Bias | None:
        """A flag in the phrase counts as a bias towards its country."""
        if not (query.bias_region_code or query.bias_point or phrase.flags):
            return None
        countries = [row for row in map(self.places.find_country, phrase.flags) if row is not None]
        if query.bias_region_code:
            countries.append(self._country(query.bias_region_code, "bias.region_code"))
        if query.bias_point:
            query.bias_point.check("bias.point")
        return Bias(self.places, countries, query.bias_point)

    def _country(self, code: str, field: str) -> int:
        if (row := self.places.find_country(code)) is None:
            raise InvalidArgumentError(field, f"{code[:80]!r} is not an ISO 3166-1 alpha-2 country code, such as GB")
        return row


def _checked(query: Query | str) -> Query:
    query = Query(query) if isinstance(query, str) else query
    if len(query.phrase) > MAX_PHRASE_LENGTH:
        raise InvalidArgumentError("phrase", f"is longer than {MAX_PHRASE_LENGTH} characters")
    if not 1 <= query.top_k <= MAX_TOP_K:
        raise InvalidArgumentError("top_k", f"must be from 1 to {MAX_TOP_K}")
    check_language(query.language_code)
    return query
