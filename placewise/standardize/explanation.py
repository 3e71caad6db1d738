"""Saying how a match was found, from the same reading and features that ranked it."""

from placewise.standardize.candidates import Candidates
from placewise.standardize.features import FEATURES, SOURCES
from placewise.standardize.phrase import Phrase, runs
from placewise.standardize.query import Explanation
from placewise.vectors import Hit


def explain_candidate(phrase: Phrase, candidates: Candidates, at: int) -> Explanation:
    reading = candidates.readings[at]
    name, left = reading.name, phrase.all & ~reading.used
    features = {key: value for key, value in zip(FEATURES, candidates.features[at].tolist(), strict=True) if value}
    spans = [*((each.start, each.end) for each, _, _ in reading.qualifiers), *runs(reading.repeats)]
    return Explanation(
        name=phrase.text_of(name.start, name.end),
        qualifiers=[phrase.text_of(*span) for span in sorted(spans)],
        modifiers=[phrase.text_of(*span) for span in runs(left & phrase.vocabulary)],
        unexplained=[phrase.text_of(*span) for span in runs(left & ~phrase.vocabulary)],
        source=next(source for source in SOURCES if f"by_{source}" in features),
        nearest_name=name.nearest[candidates.places[at]][0] if name.nearest else "",
        features=features,
    )


def explain_hit(phrase: Phrase, hit: Hit) -> Explanation:
    return Explanation(phrase.text_of(0, phrase.count), [], [], [], SOURCES[-1], hit.key, {"cosine": hit.score})
