"""The Standardize pipeline."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from placewise.errors import InvalidArgumentError, PlacewiseError, UnavailableError
from placewise.release.folder import RANKER
from placewise.release.overlay import Overlay
from placewise.release.place_table import check_language
from placewise.release.snapshot import Snapshot
from placewise.scope import Scope
from placewise.standardize.bias import Bias
from placewise.standardize.candidates import WIDTH, CandidateFinder
from placewise.standardize.decision import Choice, biased, by_place, decide, further_places, names_no_place
from placewise.standardize.explanation import explain_candidate, explain_hit
from placewise.standardize.mentions import exact_mentions
from placewise.standardize.phrase import Phrase
from placewise.standardize.query import MAX_PHRASE_LENGTH, MAX_TOP_K, Answer, Explanation, Match, Mode, Query, Status
from placewise.standardize.ranker import Ranker
from placewise.standardize.similar import needs_encoder, similar_mentions, whole_phrase_hits


class Standardizer:
    """Safe across threads."""

    def __init__(self, snapshot: Snapshot, *, abstains: bool = True) -> None:
        """Unless it `abstains`, the default mode ranks whatever it finds, as the systems it is measured against do."""
        self._abstains = abstains
        self.snapshot = snapshot
        self.places = snapshot.places
        self._ranker = Ranker.load(snapshot.folder / RANKER)
        self._finder = CandidateFinder(snapshot.places)

    @classmethod
    def open(cls, release: Path) -> "Standardizer":
        return cls(Snapshot(release))

    def with_overlay(self, overlay: Overlay) -> "Standardizer":
        later = copy.copy(self)
        later.snapshot = self.snapshot.with_overlay(overlay)
        return later

    def standardize_batch(self, queries: Sequence[Query | str]) -> list[Answer | PlacewiseError]:
        """In order, with its error in place of a bad query's answer."""
        answers: list[Answer | PlacewiseError] = []
        for query in queries:
            try:
                answers.append(self.standardize(query))
            except PlacewiseError as error:
                answers.append(error)
        return answers

    def standardize(self, query: Query | str) -> Answer:
        query = _checked(query)
        try:
            return self._ranked(query)
        except UnavailableError:
            if query.refuse_degraded:
                raise
            answer = self._ranked(replace(query, mode=Mode.LEXICAL))
            return answer._replace(status=answer.status if answer.matches else Status.UNDETERMINED, degraded=True)

    def _ranked(self, query: Query) -> Answer:
        answer = self._resolve(query, WIDTH)
        if query.top_k > max(WIDTH, len(answer.matches)) and answer.matches:
            # A long list gets its tail from a second, wider pass, so that top_k never changes a confidence or status.
            shown, least = {match.place.id for match in answer.matches}, answer.matches[-1].confidence
            tail = [match for match in self._resolve(query, query.top_k).matches if match.place.id not in shown]
            tail = [match._replace(confidence=min(match.confidence, least)) for match in tail]
            answer.matches.extend(tail[: query.top_k - len(shown)])
        return answer

    def _resolve(self, query: Query, width: int) -> Answer:
        scope = self._scope(query)
        phrase = Phrase(query.phrase, self.snapshot.vocabulary)
        bias = self._bias(query, phrase)
        if query.mode is Mode.DENSE:
            return self._dense(query, phrase, scope, bias, width)

        find = partial(self._finder.find, phrase, scope=scope, bias=bias, width=width)
        mentions = exact_mentions(phrase, self.snapshot)
        scored = self._ranker.score(find(mentions, searched=False))
        if query.mode is Mode.HYBRID and needs_encoder(phrase, scored):
            mentions += similar_mentions(phrase, mentions, scored.none, self.snapshot, scope)
            scored = self._ranker.score(find(mentions, searched=True))
        if names_no_place(scored.probabilities, scored.none) and (self._abstains or not scored.probabilities):
            return self._no_match()
        ranked = self._rank(scored.candidates.places, scored.probabilities, bias)
        further = further_places(ranked[0], scored, self.places)
        return self._answer(query, ranked, further, partial(explain_candidate, phrase, scored.candidates))

    def _dense(self, query: Query, phrase: Phrase, scope: Scope, bias: Bias | None, width: int) -> Answer:
        hits = whole_phrase_hits(phrase, self.snapshot, scope, width)
        rows = [hit.place for hit in hits]
        probabilities, none = self._ranker.score_dense(hits, self.places)
        if names_no_place(probabilities, none):
            return self._no_match()
        ranked = self._rank(rows, probabilities, bias)
        return self._answer(query, ranked, [], lambda at: explain_hit(phrase, hits[at]))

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
