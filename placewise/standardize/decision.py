"""From the ranker's logits to confidences, a status and the ids worth filtering on."""

from collections.abc import Sequence
from math import exp
from typing import NamedTuple

from placewise.release.place_table import PlaceTable
from placewise.standardize.query import Status
from placewise.standardize.ranker import Scored, softmax_with_none

MATCHED_FROM = 0.7  # the first match's confidence
FURTHER_FROM = 0.5  # a further place's confidence
PLAUSIBLE_SHARE = 0.4  # of the first match's confidence, for an ambiguous phrase's other places to be filtered on
MOST_PLAUSIBLE = 5


class Choice(NamedTuple):
    place: int
    confidence: float
    candidate: int  # the index of its best candidate


def names_no_place(probabilities: Sequence[float], none: float) -> bool:
    """Whether "none of these" is likelier than the best few candidates together."""
    return none > sum(sorted(probabilities)[-MOST_PLAUSIBLE:])


def biased(probabilities: Sequence[float], boosts: Sequence[float]) -> list[float]:
    """Move probability between candidates and keep its sum, so that a bias only reorders."""
    boosted = [probability * exp(boost) for probability, boost in zip(probabilities, boosts, strict=True)]
    scale = sum(probabilities) / (sum(boosted) or 1.0)
    return [each * scale for each in boosted]


def by_place(places: Sequence[int], probabilities: Sequence[float]) -> list[Choice]:
    """Best first. A place that several readings reach gets their sum."""
    totals: dict[int, float] = {}
    best: dict[int, int] = {}
    for at in sorted(range(len(places)), key=probabilities.__getitem__, reverse=True):
        totals[places[at]] = totals.get(places[at], 0.0) + probabilities[at]
        best.setdefault(places[at], at)
    return [
        Choice(row, min(totals[row], 1.0), best[row]) for row in sorted(totals, key=totals.__getitem__, reverse=True)
    ]


def further_places(first: Choice, scored: Scored, places: PlaceTable) -> list[Choice]:
    """The other places that the phrase names, in its order. Candidates over the same words compete."""
    candidates, logits = scored.candidates, scored.further_logits
    readings, found = candidates.readings, [first]
    used = readings[first.candidate].used
    left = [at for at, reading in enumerate(readings) if not reading.name.mask & used]
    while left:
        words = readings[max(left, key=logits.__getitem__)].name.mask
        rivals = [at for at in left if readings[at].name.mask & words]
        probabilities, none = softmax_with_none([logits[at] for at in rivals])
        if none > 1 - FURTHER_FROM:
            used |= words
        else:
            best = by_place([candidates.places[at] for at in rivals], probabilities)[0]
            used |= words | readings[rivals[best.candidate]].used
            if all(best.place != other.place for other in found):
                found.append(best._replace(candidate=rivals[best.candidate]))
        left = [at for at in left if not readings[at].name.mask & used]
    # A place around another of them would only broaden the filter.
    further = [each for each in found[1:] if sum(places.contains(each.place, other.place) for other in found) == 1]
    return sorted(further, key=lambda choice: readings[choice.candidate].name.start)


def decide(ranked: list[Choice], further: list[Choice], top_k: int) -> tuple[Status, list[Choice], list[Choice]]:
    """The status, the matches, and those of them to filter on."""
    first = ranked[0]
    chosen = [first, *further]
    named = {choice.place for choice in chosen}
    others = [choice for choice in ranked if choice.place not in named]
    if further:
        # Doubt about which of the places comes first is no doubt about any of them.
        chosen[0] = first._replace(confidence=min(1.0, sum(each.confidence for each in ranked if each.place in named)))
    if chosen[0].confidence >= MATCHED_FROM:
        status, plausible = Status.MATCHED, []
    else:
        likely = [choice for choice in others if choice.confidence >= PLAUSIBLE_SHARE * first.confidence]
        status, plausible = Status.AMBIGUOUS, likely[: MOST_PLAUSIBLE - 1]
    return status, [*chosen, *others][: max(top_k, len(chosen) + len(plausible))], chosen + plausible
