"""Dense retrieval: choosing the spans of a phrase that may be misspelt names, and finding what they are near."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA, JaroWinkler

from placewise.places import AliasKind, PlaceType
from placewise.release.alias_table import KIND_BITS, KIND_MASK
from placewise.release.place_table import PlaceTable
from placewise.release.snapshot import Snapshot
from placewise.scope import Scope
from placewise.standardize.mentions import SIMILAR, Likeness, Mention
from placewise.standardize.phrase import Gap, Phrase, runs, span_mask
from placewise.standardize.ranker import Scored
from placewise.standardize.vocabulary import Role
from placewise.text import fold
from placewise.vectors import Hit

DOUBT = 0.03
# Bounds on the work for one phrase.
MOST_SPANS = 5
LONGEST_SPAN = 8  # words
SHORTEST_KEY = 4
HITS = 24
KEPT = 10
CLOSE = 0.8  # an edit similarity past which a wider scope is not worth a scan


@dataclass(slots=True)
class _Span:
    start: int
    end: int
    mask: int
    key: str
    around: list[int]  # the containers that the rest of the phrase names
    vector: NDArray[np.float32] | None = None
    hits: dict[int, tuple[float, Hit]] = field(default_factory=dict)  # by place, with their edit similarity


def needs_encoder(phrase: Phrase, scored: Scored) -> bool:
    """Not when an exact reading explains the whole phrase with high confidence."""
    if scored.none >= DOUBT:
        return True
    best = scored.candidates.readings[scored.probabilities.index(max(scored.probabilities))]
    return not best.name.plausible or best.used | phrase.roles[Role.METRO] | phrase.numeric != phrase.all


def whole_phrase_hits(phrase: Phrase, snapshot: Snapshot, scope: Scope, count: int) -> list[Hit]:
    """The paper's system: one vector for the whole phrase."""
    if not any(phrase.keys):
        return []
    return snapshot.vectors.search(_embed_span(phrase, 0, phrase.count, snapshot), [scope], max(count, HITS))[0]


def _embed_span(phrase: Phrase, start: int, end: int, snapshot: Snapshot) -> NDArray[np.float32]:
    return snapshot.encoder.embed_phrases([phrase.text_of(start, end)])


def _unknown_words(phrase: Phrase, mentions: Sequence[Mention]) -> int:
    known = phrase.vocabulary | phrase.numeric | phrase.common
    for mention in mentions:
        known |= mention.mask if mention.plausible else 0
    return phrase.all & ~known


def similar_mentions(
    phrase: Phrase, exact: Sequence[Mention], none: float, snapshot: Snapshot, scope: Scope
) -> list[Mention]:
    """Search inside the phrase's own qualifiers, then among well-known places, then everywhere.

    A close name ends the widening for the words that it covers. Known words are searched widely only when the exact
    readings are in doubt: `none` is the probability that they are all wrong.
    """
    places = snapshot.places
    containers = {mention: rows for mention in exact if (rows := _containers(mention, phrase, places))}
    unknown, spans = _unknown_words(phrase, exact), []
    for start, end in _spans(phrase, unknown, containers):
        mask = span_mask(start, end)
        around = _smallest([rows for mention, rows in containers.items() if not mention.mask & mask], places)
        spans.append(_Span(start, end, mask, "".join(phrase.keys[start:end]), around))
    settled = 0

    def search(span: _Span, within: Scope) -> bool:
        if span.vector is None:
            span.vector = _embed_span(phrase, span.start, span.end, snapshot)
        for hit in snapshot.vectors.search(span.vector, [within], HITS)[0]:
            span.hits[hit.place] = OSA.normalized_similarity(span.key, hit.key), hit
        if within.well_known:  # a guess at what people mean, so only a very near name stops there
            return any(OSA.distance(span.key, hit.key) <= 1 + len(span.key) // 10 for _, hit in span.hits.values())
        return any(similarity >= CLOSE for similarity, _ in span.hits.values())

    for span in spans:
        if span.around and search(span, scope.narrowed(span.around, places)):
            settled |= span.mask
    doubtful = phrase.all if none >= DOUBT else unknown
    for wider in (scope._replace(well_known=True), scope):
        for span in spans:
            if span.mask & doubtful and not span.mask & settled and search(span, wider):
                settled |= span.mask
    return [_mention(span, places) for span in spans if span.hits]


def _mention(span: _Span, places: PlaceTable) -> Mention:
    key, around, hits = span.key, span.around, list(span.hits.values())
    hits.sort(key=lambda pair: -pair[0] - pair[1].score)
    inside = [pair for pair in hits[KEPT:] if any(places.contains(outer, pair[1].place) for outer in around)]
    best_similarity, best_cosine = max(pair[0] for pair in hits), max(pair[1].score for pair in hits)
    nearest = {}
    for similarity, hit in hits[:KEPT] + inside[: KEPT // 2]:
        edits = OSA.distance(key, hit.key)
        likeness = Likeness(
            cosine=hit.score,
            cosine_behind_best=best_cosine - hit.score,
            edit_similarity=similarity,
            edit_similarity_behind_best=best_similarity - similarity,
            edits=min(edits, 6),
            one_edit=edits <= 1,
            jaro_winkler=JaroWinkler.similarity(key, hit.key),
            is_prefix=hit.key.startswith(key),
            extends_name=key.startswith(hit.key),
            canonical_similarity=OSA.normalized_similarity(key, fold(places.names[hit.place])),
        )
        nearest[hit.place] = hit.key, likeness
    return Mention(span.start, span.end, span.mask, [row << KIND_BITS | SIMILAR for row in nearest], nearest=nearest)


def _containers(mention: Mention, phrase: Phrase, places: PlaceTable) -> list[int]:
    """The countries and states that a mention may stand for."""
    if not mention.plausible and not phrase.endings >> mention.end & 1:
        return []
    rows = (entry >> KIND_BITS for entry in mention.entries if entry & KIND_MASK < AliasKind.RARE_CODE)
    return [row for row in rows if places.types[row] <= PlaceType.ADMIN1]


def _smallest(groups: list[list[int]], places: PlaceTable) -> list[int]:
    """In "WA, USA" only Washington is worth a scan."""
    rows = {row for group in groups for row in group}
    outers = {outer for row in rows for outer in places.contexts[row]} & rows
    nested = [row for row in rows - outers if not outers.isdisjoint(places.contexts[row])]
    return nested or list(rows)


def _spans(phrase: Phrase, unknown: int, containers: dict[Mention, list[int]]) -> list[tuple[int, int]]:
    """Each stretch between separators, with and without the qualifiers and modifiers at its ends. Longest first."""
    numbers = [(at, at + 1) for at in range(phrase.count) if phrase.numeric >> at & 1]
    qualifiers = [(mention.start, mention.end) for mention in containers]
    peelable = [*qualifiers, *phrase.terms, *numbers]
    edges = [at for at in range(phrase.count + 1) if phrase.breaks >> at & 1]
    ranks: dict[tuple[int, int], int] = {}
    for low, high in pairwise(edges):
        starts, ends = {low}, {high}
        for start, end in sorted(peelable):
            if start in starts and end < high:
                starts.add(end)
        for start, end in sorted(peelable, reverse=True):
            if end in ends and start > low:
                ends.add(start)
        ranks |= {(start, end): 0 for start in starts for end in ends if 0 < end - start <= LONGEST_SPAN}
    # In running text, try the unknown words alone.
    for start, end in runs(unknown):
        if end - start <= LONGEST_SPAN and not phrase.gaps[Gap.GLUED] & (1 << start | 1 << end):
            ranks.setdefault((start, end), 1)
    modifiers = phrase.vocabulary | phrase.numeric
    # A name can begin with "the" or "el", but not with "based in".
    lead_ins = {start for start, end in phrase.terms if end - start > 1 and phrase.roles[Role.FILLER] >> start & 1}
    spans = [
        span
        for span in ranks
        if span[0] not in lead_ins
        if span_mask(*span) & ~modifiers
        and not span_mask(*span) & phrase.roles[Role.NOT]
        and sum(map(len, phrase.keys[slice(*span)])) >= SHORTEST_KEY
        if span not in qualifiers or not _is_qualifier(span, phrase)
    ]
    spans.sort(key=lambda span: (not span_mask(*span) & unknown, ranks[span], span[0] - span[1], span))
    return spans[:MOST_SPANS]


def _is_qualifier(span: tuple[int, int], phrase: Phrase) -> bool:
    """A state's exact name after other words needs no search; at the start it may be a misspelling of another."""
    return span[0] > 0 or span[1] == phrase.count
