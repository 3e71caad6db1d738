"""Dense retrieval: finding the names that the doubtful spans of phrases are near."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from rapidfuzz.distance import OSA, JaroWinkler

from placewise.call import stage
from placewise.places import AliasKind, PlaceType
from placewise.release.alias_table import KIND_BITS, KIND_MASK
from placewise.release.place_table import PlaceTable
from placewise.release.snapshot import Snapshot
from placewise.scope import Scope
from placewise.standardize.mentions import SIMILAR, Likeness, Mention
from placewise.standardize.phrase import Phrase, span_mask
from placewise.standardize.ranker import Scored
from placewise.standardize.spans import likely_spans
from placewise.text import fold
from placewise.vectors import Hit

DOUBT = 0.03
HITS = 24
KEPT = 10
CLOSE = 0.8  # an edit similarity past which a wider scope is not worth a scan


@dataclass(slots=True, eq=False)
class _Span:
    start: int
    end: int
    mask: int
    key: str
    around: list[int]  # the containers that the rest of the phrase names
    hits: dict[int, tuple[float, Hit]] = field(default_factory=dict)  # by place, with their edit similarity

    def add(self, hits: Sequence[Hit], well_known: bool) -> bool:
        """Whether it now has a close name."""
        for hit in hits:
            self.hits[hit.place] = OSA.normalized_similarity(self.key, hit.key), hit
        if well_known:  # a guess at what people mean, so only a very near name stops there
            return any(OSA.distance(self.key, hit.key) <= 1 + len(self.key) // 10 for _, hit in self.hits.values())
        return any(similarity >= CLOSE for similarity, _ in self.hits.values())


class Doubt:
    """A phrase that the alias table did not settle: the spans to search for, and the words that still need it."""

    def __init__(self, phrase: Phrase, exact: Sequence[Mention], none: float, scope: Scope, places: PlaceTable) -> None:
        """Known words are searched widely only if `none`, the chance that all exact readings are wrong, is high."""
        containers = {mention: rows for mention in exact if (rows := _containers(mention, phrase, places))}
        unknown = unknown_words(phrase, exact)
        self.phrase, self.scope, self.spans = phrase, scope, list[_Span]()
        self.words = phrase.all if none >= DOUBT else unknown
        self.settled = 0  # the words that a close name covers
        for start, end in likely_spans(phrase, unknown, [(each.start, each.end) for each in containers]):
            mask = span_mask(start, end)
            around = _smallest([rows for mention, rows in containers.items() if not mention.mask & mask], places)
            if around or mask & self.words:
                self.spans.append(_Span(start, end, mask, "".join(phrase.keys[start:end]), around))

    def is_open(self, span: _Span) -> bool:
        return bool(span.mask & self.words and not span.mask & self.settled)


def needs_encoder(phrase: Phrase, scored: Scored) -> bool:
    """Not when an exact reading explains the whole phrase with high confidence."""
    if scored.none >= DOUBT:
        return True
    best = scored.candidates.readings[scored.probabilities.index(max(scored.probabilities))]
    return not best.name.plausible or best.used | phrase.metro_words | phrase.numeric != phrase.all


def whole_phrase_hits(
    phrases: Sequence[Phrase], scopes: Sequence[Scope], snapshot: Snapshot, count: int = HITS
) -> list[list[Hit]]:
    """The paper's system: one vector for the whole phrase."""
    vectors = snapshot.encoder.embed_phrases([phrase.text_of(0, phrase.count) for phrase in phrases])
    with stage("search"):
        return snapshot.vectors.search(vectors, scopes, count)


def unknown_words(phrase: Phrase, mentions: Sequence[Mention]) -> int:
    known = phrase.vocabulary | phrase.numeric | phrase.common
    for mention in mentions:
        known |= mention.mask if mention.plausible else 0
    return phrase.all & ~known


def similar_mentions(doubts: Sequence[Doubt], snapshot: Snapshot) -> list[list[Mention]]:
    """Search inside each phrase's own qualifiers, then among well-known places, then everywhere.

    A close name ends the widening for the words that it covers. All the spans are embedded in one call, and each of
    the three steps is one search.
    """
    places, spans = snapshot.places, [(doubt, span) for doubt in doubts for span in doubt.spans]
    if not spans:
        return [[] for _ in doubts]
    vectors = snapshot.encoder.embed_phrases([doubt.phrase.text_of(span.start, span.end) for doubt, span in spans])

    def search(scopes: dict[int, Scope]) -> Iterator[tuple[Doubt, _Span, list[Hit]]]:
        if scopes:
            with stage("search"):
                found = snapshot.vectors.search(vectors[list(scopes)], list(scopes.values()), HITS)
            yield from ((*spans[at], hits) for at, hits in zip(scopes, found, strict=True))

    inside = {at: doubt.scope.narrowed(span.around, places) for at, (doubt, span) in enumerate(spans) if span.around}
    for doubt, span, hits in search(inside):
        if span.add(hits, well_known=False):
            doubt.settled |= span.mask
    for well_known in (True, False):
        unsettled = ((at, doubt.scope) for at, (doubt, span) in enumerate(spans) if doubt.is_open(span))
        for doubt, span, hits in search({at: scope._replace(well_known=well_known) for at, scope in unsettled}):
            if doubt.is_open(span) and span.add(hits, well_known):  # a likelier span may just have settled its words
                doubt.settled |= span.mask
    return [[_mention(span, places) for span in doubt.spans if span.hits] for doubt in doubts]


def _mention(span: _Span, places: PlaceTable) -> Mention:
    key, hits = span.key, sorted(span.hits.values(), key=lambda pair: -pair[0] - pair[1].score)
    rest = hits[KEPT:] if span.around else ()
    inside = (pair for pair in rest if any(places.contains(outer, pair[1].place) for outer in span.around))
    best_similarity, best_cosine = max([pair[0] for pair in hits]), max([pair[1].score for pair in hits])
    nearest = {}
    for similarity, (place, name, cosine) in (*hits[:KEPT], *islice(inside, KEPT // 2)):
        edits = OSA.distance(key, name)
        likeness = Likeness(
            cosine=cosine,
            cosine_behind_best=best_cosine - cosine,
            edit_similarity=similarity,
            edit_similarity_behind_best=best_similarity - similarity,
            edits=min(edits, 6),
            one_edit=edits <= 1,
            jaro_winkler=JaroWinkler.similarity(key, name),
            is_prefix=name.startswith(key),
            extends_name=key.startswith(name),
            canonical_similarity=OSA.normalized_similarity(key, fold(places.names[place])),
        )
        nearest[place] = name, likeness
    return Mention(span.start, span.end, span.mask, [row << KIND_BITS | SIMILAR for row in nearest], nearest=nearest)


def _containers(mention: Mention, phrase: Phrase, places: PlaceTable) -> list[int]:
    """The countries and states that a mention may stand for."""
    if not mention.plausible and not phrase.endings >> mention.end & 1:
        return []
    types, smallest = places.types, PlaceType.ADMIN1
    entries = [entry for entry in mention.entries if types[entry >> KIND_BITS] <= smallest]
    return [entry >> KIND_BITS for entry in entries if entry & KIND_MASK < AliasKind.RARE_CODE]


def _smallest(groups: list[list[int]], places: PlaceTable) -> list[int]:
    """In "WA, USA" only Washington is worth a scan."""
    rows = {row for group in groups for row in group}
    outers = {outer for row in rows for outer in places.contexts[row]} & rows
    nested = [row for row in rows - outers if not outers.isdisjoint(places.contexts[row])]
    return nested or list(rows)
