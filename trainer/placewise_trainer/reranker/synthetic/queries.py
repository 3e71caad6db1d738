"""Invented queries, each with what it means."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from placewise_trainer.reranker.synthetic.catalogue import Catalogue
from placewise_trainer.reranker.synthetic.kinds import lineage
from placewise_trainer.reranker.synthetic.merit import Pressures
from placewise_trainer.typos import misspell

FORMS = {"ask": 33, "category": 20, "task": 15, "situation": 17, "word": 15}
PRESSURES = {
    (): 40,
    ("near",): 15,
    ("walk",): 4,
    ("quality",): 15,
    ("decent",): 3,
    ("popular",): 3,
    ("anywhere",): 1,
    ("quality", "near"): 8,
    ("decent", "near"): 4,
    ("quality", "walk"): 2,
    ("decent", "walk"): 1,
    ("popular", "near"): 2,
    ("quality", "popular"): 2,
    ("quality", "anywhere"): 2,
}
OUTING_KINDS = ("restaurant", "bar", "attraction", "outdoors", "shopping")  # what travellers ask about most
UNITS_M = {"miles": 1609, "mile": 1609, "mi": 1609, "km": 1000, "kilometers": 1000, "minutes": 700}
TYPO_SHARE = 0.06
DROPPED_WORD_SHARE = 0.2  # so that a need is known by each of its words, not as one memorized string
URGENT = Pressures(nearness=0.55)


@dataclass(frozen=True)
class Wish:
    phrase: str
    form: str
    kinds: list[str]  # each of which serves it in full


@dataclass(frozen=True)
class Query:
    text: str
    wishes: list[Wish]
    pressures: Pressures = field(default_factory=Pressures)
    refused: str | None = None  # a kind
    refused_brands: tuple[str, ...] = ()
    independent: bool = False


class QueryMaker:
    def __init__(self, catalogue: Catalogue, phrasing: Mapping[str, Any]) -> None:
        self.kinds, self.cities, self.phrasing = catalogue.kinds, catalogue.cities, phrasing
        self.phrases = {name: {**kind.phrases, "category": kind.categories} for name, kind in self.kinds.items()}
        self.meanings: dict[str, list[str]] = {}
        for name, forms in self.phrases.items():
            for phrase in {phrase.lower() for phrases in forms.values() for phrase in phrases}:
                self.meanings.setdefault(phrase, []).append(name)
        # A kind is drawn the more often, the more ways there are to ask for it.
        self.pool = [name for name, kind in self.kinds.items() for _ in range(1 + kind.written * self._breadth(name))]
        self.outings = [name for name in self.pool if lineage(self.kinds, name)[-1] in OUTING_KINDS]

    def wish(self, kind: str, random: Random, forms: tuple[str, ...] = tuple(FORMS)) -> Wish:
        offered = [form for form in forms if self.phrases[kind].get(form)] or ["category"]
        form = random.choices(offered, [FORMS[form] for form in offered])[0]
        phrase = random.choice(self.phrases[kind][form]).lower()
        return Wish(phrase, form, self.meanings[phrase])

    def short(self, random: Random) -> Query:
        """As typed into a search box."""
        kind = random.choice(self.pool)
        wish, frames = self.wish(kind, random), self.phrasing["frames"]
        text = mistyped(wish.phrase, random) if random.random() < TYPO_SHARE else wish.phrase
        text = _shortened(text, random) if random.random() < DROPPED_WORD_SHARE else text
        noun = wish.form not in ("task", "situation")
        query = Query(text, [wish], URGENT if wish.form == "situation" else Pressures())
        query = self._pressed(query, noun, random)
        draw = random.random()
        if draw < 0.07 and (refused := self._refusable(kind, random)):
            other = self.wish(refused, random, ("ask", "category")).phrase
            query = replace(query, text=_fill(frames["negation"], query.text, random, other=other), refused=refused)
        elif draw > 0.96 and (brands := self.kinds[kind].brands):
            shunned = tuple(random.choices(brands, k=random.choice((1, 1, 2))))
            other = random.choice((" or ", " or ", " and ", ", ")).join(shunned).lower()
            other = other.replace("'", "") if random.random() < 0.6 else other
            text = _fill(frames["negation"], query.text, random, other=other)
            query = replace(query, text=text, refused_brands=shunned)
        elif (0.07 <= draw < 0.09 or (draw > 0.92 and self.kinds[kind].brands)) and noun:
            query = replace(query, text=_fill(frames["independent"], query.text, random), independent=True)
        elif 0.09 <= draw < 0.14 and noun:
            second = self.wish(random.choice([*self.kinds[kind].served_by, random.choice(self.pool)]), random, ("ask",))
            text = _fill(frames["both"], query.text, random, other=second.phrase)
            query = replace(query, text=text, wishes=[wish, second])
        elif 0.14 <= draw < 0.24:
            query = replace(query, text=_fill(frames["idle"], query.text, random))
        elif 0.24 <= draw < 0.28:
            query = replace(query, text=f"{query.text} in {random.choice(self.cities)}")
        elif 0.28 <= draw < 0.36 and not noun:  # the trouble, then the remedy
            second = self.wish(kind, random, ("ask", "task"))
            query = replace(
                query, text=f"{query.text}, {_fill(frames.get(second.form, ['{}']), second.phrase, random)}"
            )
        return replace(query, text=_fill(frames["ask" if noun else wish.form], query.text, random))

    def narrative(self, random: Random) -> Query:
        """As posted on a forum."""
        parts, city = self.phrasing["narrative"], random.choice(self.cities)
        pool = self.outings if random.random() < 0.6 else self.pool
        kinds = [random.choice(pool) for _ in range(random.choice((1, 1, 2, 2, 3)))]
        wishes = [self.wish(kind, random, ("ask", "category", "task")) for kind in kinds]
        sentences = [_fill(parts.get(wish.form, parts["ask"]), wish.phrase, random, city=city) for wish in wishes]
        sentences += [_fill(parts[part], "", random, city=city) for part in ("openings", "openings", "closings")]
        refused = random.choice(self.outings) if random.random() < 0.2 else None
        if refused and refused not in kinds:
            sentences.append(_fill(parts["refusals"], self.wish(refused, random, ("ask", "category")).phrase, random))
        text = " ".join(filter(None, random.sample(sentences, len(sentences))))
        return Query(text, wishes, Pressures(0.3, 1.4, 0.25), refused if refused not in kinds else None)

    def _pressed(self, query: Query, noun: bool, random: Random) -> Query:
        names = random.choices(list(PRESSURES), list(PRESSURES.values()))[0]
        names = names if noun or random.random() < 0.6 else ()
        text, pressures = query.text, query.pressures.under(*names)
        for name in random.sample(names, len(names)):
            phrasing = self.phrasing["pressures"][name]
            if random.random() < (0.75 if noun else 0.2):
                text = _fill(phrasing["frames"], text, random)
            else:
                text = f"{text}{random.choice((' ', ' ', ', '))}{random.choice(phrasing['tails'])}"
        draw, limits = random.random(), self.phrasing["limits"]
        if draw < 0.04 and not {"walk", "anywhere"} & set(names):
            count, unit = random.choice((1, 2, 3, 5, 10, 15, 20, 30)), random.choice(list(UNITS_M))
            text = f"{text} {_fill(limits['distance'], str(count), random, unit=unit)}"
            pressures = replace(pressures, nearness=max(pressures.nearness, 0.4), within_m=count * UNITS_M[unit])
        elif draw > 0.975:
            stars = random.choice((3, 3.5, 4, 4, 4.5, 4.5))
            text = f"{text} {_fill(limits['rating'], str(stars), random)}"
            pressures = replace(pressures, rating=max(pressures.rating, 1.6), least_rating=stars)
        return replace(query, text=text, pressures=pressures)

    def _refusable(self, kind: str, random: Random) -> str | None:
        """A kind that might otherwise be offered: a child, a stand-in or a sibling."""
        parent = self.kinds[kind].parent
        children = [name for name, other in self.kinds.items() if other.written and other.parent == kind]
        siblings = [name for name, other in self.kinds.items() if parent and other.parent == parent and name != kind]
        choices = [*children, *self.kinds[kind].served_by, *random.sample(siblings, min(1, len(siblings)))]
        choices = [name for name in choices if name not in lineage(self.kinds, kind)]
        return random.choice(choices) if choices else None

    def _breadth(self, name: str) -> int:
        children = sum(other.written and other.parent == name for other in self.kinds.values())
        written = sum(len(phrases) for form, phrases in self.kinds[name].phrases.items() if form != "word")
        return 4 + written // 2 + 2 * children


def mistyped(text: str, random: Random) -> str:
    words = text.split()
    if long := [at for at, word in enumerate(words) if len(word) > 3]:
        at = random.choice(long)
        words[at] = misspell(words[at], random)
    return " ".join(words)


def _shortened(text: str, random: Random) -> str:
    words = text.split()
    if len(words) > 2:
        del words[random.randrange(len(words))]
    return " ".join(words)


def _fill(frames: list[str], text: str, random: Random, **slots: str) -> str:
    return random.choice(frames).format(text, **slots)
