"""Choosing the spans of a phrase that may be misspelt names."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from placewise.standardize.phrase import Phrase, runs, span_mask

# Bounds on the work for one phrase.
MOST_SPANS = 5
LONGEST_SPAN = 8  # words
SHORTEST_KEY = 4

Span = tuple[int, int]  # its first word, and the one after its last


def likely_spans(phrase: Phrase, unknown: int, qualifiers: Sequence[Span]) -> list[Span]:
    """Those with an unknown word first, then the longest."""
    stretches = set(_stretches(phrase, qualifiers))
    # In running text, try the unknown words alone.
    alone = {(start, end) for start, end in runs(unknown) if not phrase.glued & (1 << start | 1 << end)}
    # A name can begin with "the" or "el", but not with "based in".
    lead_ins = {start for start, end in phrase.terms if end - start > 1 and phrase.filler_words >> start & 1}
    # A state's exact name after other words needs no search; at the start it may be a misspelling of another.
    certain = {(start, end) for start, end in qualifiers if start > 0 or end == phrase.count}
    spans = [
        span for span in (stretches | alone) - certain if span[0] not in lead_ins and _could_be_name(phrase, *span)
    ]
    spans.sort(key=lambda span: (not span_mask(*span) & unknown, span not in stretches, span[0] - span[1], span))
    return spans[:MOST_SPANS]


def _stretches(phrase: Phrase, qualifiers: Sequence[Span]) -> Iterator[Span]:
    """Each stretch between separators, with and without the qualifiers, modifiers and numbers at its ends."""
    numbers = [(at, at + 1) for at in range(phrase.count) if phrase.numeric >> at & 1]
    peelable = sorted([*qualifiers, *phrase.terms, *numbers])
    for low, high in pairwise(at for at in range(phrase.count + 1) if phrase.breaks >> at & 1):
        starts, ends = {low}, {high}
        for start, end in peelable:
            if start in starts and end < high:
                starts.add(end)
        for start, end in reversed(peelable):
            if end in ends and start > low:
                ends.add(start)
        yield from product(starts, ends)


def _could_be_name(phrase: Phrase, start: int, end: int) -> bool:
    if end - start > LONGEST_SPAN or phrase.offsets[end] - phrase.offsets[start] < SHORTEST_KEY:
        return False
    mask = span_mask(start, end)
    return bool(mask & ~phrase.vocabulary & ~phrase.numeric and not mask & phrase.not_words)
