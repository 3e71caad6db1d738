"""Synthetic lists: a query, the places a first-stage search might return for it, and their grades."""

import tomllib
from dataclasses import replace
from random import Random

import numpy as np

from placewise.text import fold
from placewise_trainer.reranker.judged import JudgedList
from placewise_trainer.reranker.synthetic.catalogue import Catalogue
from placewise_trainer.reranker.synthetic.kinds import MATERIAL, lineage, relevance_table
from placewise_trainer.reranker.synthetic.merit import Pressures, grade
from placewise_trainer.reranker.synthetic.places import BRAND_SHARE, STYLES, Numbers, Place, PlaceMaker, borrowing
from placewise_trainer.reranker.synthetic.queries import Query, QueryMaker, Wish, mistyped

LIST_PLACES = 18
TWINS = 3  # places repeated with other numbers, from which the model learns what the numbers alone do
NAME_SHARE = 0.15
NARRATIVE_SHARE = 0.08
UNWRITTEN_SHARE = 0.15  # OpenStreetMap's own kinds are many, and rare in search results
TEACHER_SHARE = 0.25  # of a place's meaning; the relations between kinds give the rest
NAMED, SAME_TRADE, NAMESAKE = 1.2, 0.36, 0.2  # meanings under a query for a name
NAME_PRESSURES = Pressures(nearness=0.4, rating=0.5, popularity=0.3)


class SyntheticLists:
    def __init__(self, catalogue: Catalogue, seed: int) -> None:
        self.phrasing = tomllib.loads((MATERIAL / "phrasing.toml").read_text(encoding="utf-8"))
        self.kinds, self.seed, self.vectors = catalogue.kinds, seed, catalogue.vectors
        self.rows = {text: at for at, text in enumerate(catalogue.texts)}
        self.relevance = relevance_table(self.kinds)
        self.places = PlaceMaker(catalogue, self.phrasing["names"])
        self.queries = QueryMaker(catalogue, self.phrasing)
        self.categories = [(name, category) for name, kind in self.kinds.items() for category in kind.categories]
        self.category_vectors = self.vectors[[self.rows[category.lower()] for _, category in self.categories]]
        self.by_word: dict[str, list[str]] = {}
        for name, kind in self.kinds.items():
            for word in dict.fromkeys(" ".join([*kind.categories, *kind.words]).lower().split()):
                self.by_word.setdefault(word, []).append(name)

    def __call__(self, number: int) -> JudgedList:
        random = Random(f"list {self.seed} {number}")
        style, draw = random.choice(STYLES), random.random()
        style = "full" if style == "none" and random.random() < 0.6 else style
        narrative = draw > 1 - NARRATIVE_SHARE
        if draw < NAME_SHARE:
            text, pressures, meant = self._by_name(style, random)
        else:
            query = self.queries.narrative(random) if narrative else self.queries.short(random)
            text, pressures, meant = query.text, query.pressures, self._by_meaning(query, style, random)
        meant += random.sample(meant, TWINS)
        numbers = Numbers(random, distances=random.random() > (0.6 if narrative else 0.08))
        candidates = [numbers.candidate(at, place) for at, (place, _) in enumerate(meant)]
        grades = [grade(meaning, each, pressures) for each, (_, meaning) in zip(candidates, meant, strict=True)]
        return JudgedList(text, candidates, grades, "name" if draw < NAME_SHARE else "meaning")

    def _by_meaning(self, query: Query, style: str, random: Random) -> list[tuple[Place, float]]:
        cosines = [self.category_vectors @ self.vectors[self.rows[wish.phrase]] for wish in query.wishes]
        alike = [self.categories[at] for each in cosines for at in np.argpartition(-each, 40)[:40]]
        wanted = [kind for wish in query.wishes for kind in wish.kinds]
        related = [
            (name, value)
            for kind in wanted
            for name, value in self.relevance[kind].items()
            if self.kinds[name].written or name == kind or random.random() < UNWRITTEN_SHARE
        ]
        # The wrong places that share a word with the query are the ones a search engine returns.
        lookalikes = [name for word in query.text.lower().split() for name in self.by_word.get(word, ())[:30]]
        pools = [
            [name for name, value in related if value == 1],
            [name for name, value in related if 0.3 < value < 1],
            [name for name, value in related if value <= 0.3],
            lookalikes,
            [query.refused] if query.refused else [],
        ]
        weights = [random.uniform(1.5, 6), 3, 1.5, 2, 4]
        places = [
            self._retrieved(query, pool, alike, style, random) for pool in random.choices(pools, weights, k=LIST_PLACES)
        ]
        best = [float(each.max()) for each in cosines]
        return [(place, self._meaning(query, place, best)) for place in places]

    def _retrieved(
        self, query: Query, pool: list[str], alike: list[tuple[str, str]], style: str, random: Random
    ) -> Place:
        """A place from the pool, or one of the traps that word matching falls into."""
        draw, wish, make = random.random(), random.choice(query.wishes), self.places
        if draw < 0.17:
            kind, category = random.choice(alike)
            return make.place(kind, style, random, category)
        if draw < 0.19 and style != "none":
            return make.supplier(random.choice(wish.kinds), style, random)
        if draw < 0.27 and style != "none":  # named after what was asked for, but in another trade
            words = wish.phrase.split()
            borrowed = wish.phrase if len(words) < 3 else max(random.sample(words, 2), key=len)
            return borrowing(make.place(random.choice(self.queries.pool), style, random), borrowed.title(), random)
        if draw > 0.8 and query.refused_brands:
            return replace(make.place(wish.kinds[0], style, random), name=random.choice(query.refused_brands))
        kind = random.choice(pool if pool and random.random() > 0.08 else self.queries.pool)
        chains = 0.5 if query.independent or query.refused_brands else BRAND_SHARE
        return make.place(kind, style, random, brand_share=chains)

    def _meaning(self, query: Query, place: Place, best: list[float]) -> float:
        fits = sorted(self._fit(wish, place, top) for wish, top in zip(query.wishes, best, strict=True))
        meaning = fits[-1] if len(fits) == 1 else 0.9 * fits[-1] + 0.2 * fits[-2]
        refused = query.refused and any(query.refused in lineage(self.kinds, kind) for kind in place.kinds)
        if refused or place.name in query.refused_brands:
            return 0.15 * meaning
        return 0.3 * meaning if query.independent and place.chain else meaning

    def _fit(self, wish: Wish, place: Place, best_cosine: float) -> float:
        """The kinds' relation, refined by the teacher, which tells an aquarium from a zoo within one kind."""
        related = max(
            self.relevance[asked].get(kind, 0) * share for asked in wish.kinds for kind, share in place.kinds.items()
        )
        labels = self.vectors[[self.rows[label] for label in place.labels]]
        cosine = float((labels @ self.vectors[self.rows[wish.phrase]]).max(initial=0))
        likeness = min(1.0, max(0.0, (cosine / max(best_cosine, 0.5) - 0.2) / 0.7))
        return (1 - TEACHER_SHARE) * related + TEACHER_SHARE * max(likeness, 0.4 * related)

    def _by_name(self, style: str, random: Random) -> tuple[str, Pressures, list[tuple[Place, float]]]:
        kind = random.choice(self.queries.pool)
        target = self.places.place(kind, style, random)
        if self.kinds[kind].brands and random.random() < 0.25:
            target = replace(target, name=random.choice(self.kinds[kind].brands), chain=True)
        typed, key = self._typed(target, kind, random)
        branches = random.randint(1, 4) if target.chain else int(random.random() < 0.93)
        meant = [(target, NAMED)] * branches
        hinted = target.chain or any(word in self.by_word for word in key)  # whether the query shows the trade
        while len(meant) < LIST_PLACES:
            draw = random.random()
            other = (
                kind if draw < 0.4 else random.choice(list(self.relevance[kind]) if draw < 0.55 else self.queries.pool)
            )
            place = self.places.place(other, style, random)
            meaning = SAME_TRADE * self.relevance[kind].get(other, 0) * (1 if hinted else 0.3)
            if random.random() < 0.3:  # a namesake
                place = borrowing(place, random.choice(target.name.split()), random)
                meaning += NAMESAKE * (1 - 2 * meaning)
            if fold("".join(key)) in fold(place.name):  # what was typed fits this one too
                meaning = NAMED if fold(place.name) == fold(target.name) else 0.8
            meant.append((place, meaning))
        text, pressures = random.choice(self.phrasing["frames"]["name"]).format(typed), NAME_PRESSURES
        if random.random() < (0.3 if target.chain else 0.05):
            text = random.choice(self.phrasing["pressures"]["near"]["frames"]).format(typed)
            pressures = pressures.under("near")
        return text, pressures, meant

    def _typed(self, place: Place, kind: str, random: Random) -> tuple[str, list[str]]:
        """A name as someone half remembers it, and the words of it that they meant."""
        words = [word for word in place.name.lower().split() if word not in ("the", "inc")] or [place.name.lower()]
        if random.random() < 0.45:
            kept = words[: random.randint(1, len(words))]
            words = kept if len("".join(kept)) > 4 and (kept[1:] or kept[0] not in self.by_word) else words
        text = " ".join(words)
        text = text.replace("'", "") if random.random() < 0.7 else text
        text = text.replace("&", random.choice(("and", "&", "n", "")))
        text = mistyped(text, random) if random.random() < 0.4 else text
        text = text.replace(" ", "", 1) if random.random() < 0.05 else text
        if random.random() < 0.15:
            text = f"{text} {self.queries.wish(kind, random, ('ask', 'category')).phrase}"
        return text, words
