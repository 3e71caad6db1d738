"""The soak's calls, each of which checks its answer. They are drawn from the release, so any gazetteer will do."""

import random
import time
from itertools import cycle

from placewise.admin import AdminClient
from placewise.client import Client, standardize_request
from placewise.places import Place
from placewise.release.home import Home
from placewise.rerank.reranker import Reranker
from placewise.standardize.standardizer import Standardizer
from placewise.v1 import place_service_pb2 as pb
from placewise.v1.rerank_service_pb2 import RerankRequest
from placewise.wire.places import from_place
from placewise.wire.standardize import to_query
from placewise_gateway.rerank_service import RerankService
from placewise_trainer.typos import misspell

SWITCH_S = 60  # for every worker to serve another release
KINDS = ("Cafe", "Tire shop", "Mexican restaurant", "Dentist", "Bakery")


def check(what: object, got: object, expected: object) -> None:
    if got != expected:
        raise AssertionError(f"wrong answer for {what}: {got}, not {expected}")


def current(home: Home) -> Standardizer:
    return Standardizer.open(home.current())


def some_places(standardizer: Standardizer, count: int, rng: random.Random) -> list[Place]:
    return [standardizer.places.place(rng.randrange(len(standardizer.places))) for _ in range(count)]


class Reads:
    """The right answers come from the library, in this process, before the run."""

    def __init__(self, client: Client, home: Home) -> None:
        self._client, standardizer, rng = client, current(home), random.Random(0)
        self._places = some_places(standardizer, 500, rng)
        self._many_ids = [place.id for place in some_places(standardizer, 20_000, rng)]
        requests = [request for place in self._places for request in _requests_for(place, rng)]
        self._answers = [(each, standardizer.standardize(to_query(each)).filter_ids) for each in requests]
        reranker = RerankService(Reranker.open())
        lists = [_list_of(size, rng) for size in (5, 10, 20, 50) * 3]
        self._rankings = [(each, [result.id for result in reranker.Rerank(each).results]) for each in lists]

    def fill_caches(self) -> None:
        """The workers' caches of places have bounds, but at the run's pace they would fill for minutes, like a leak."""
        for language in ("", "de", "fr", "es"):
            self._client.batch_get_places(self._many_ids, language)

    def single(self, rng: random.Random) -> None:
        request, expected = rng.choice(self._answers)
        _check_answer(request, self._client.standardize(request), expected)

    def batch(self, rng: random.Random) -> None:
        asked = rng.choices(self._answers, k=rng.choice((1, 50, 300)))
        responses = self._client.batch_standardize(request for request, _ in asked)
        for (request, expected), response in zip(asked, responses, strict=True):
            _check_answer(request, response, expected)

    def new_phrase(self, rng: random.Random) -> None:
        """One that has never been sent, which would fill any cache that has no bound."""
        place = rng.choice(self._places)
        phrase = f"{misspell(place.name, rng)} {rng.randrange(10**9)}"
        response = self._client.standardize(phrase, region_codes=[place.region_code] * bool(place.region_code))
        outside = [each.place.id for each in response.matches if place.region_code not in ("", each.place.region_code)]
        check(phrase, (outside, response.degraded), ([], False))

    def look_up(self, rng: random.Random) -> None:
        first, *rest = rng.choices(self._places, k=10)
        check(first.id, self._client.get_place(first.id), from_place(first))
        check("a batch", self._client.batch_get_places(place.id for place in rest), list(map(from_place, rest)))

    def rerank(self, rng: random.Random) -> None:
        request, expected = rng.choice(self._rankings)
        response = self._client.rerank(request)
        check(request.query, ([result.id for result in response.results], response.degraded), (expected, False))


class Changes:
    def __init__(self, client: Client, admin: AdminClient, home: Home) -> None:
        self._client, self._admin, rng = client, admin, random.Random(1)
        # The same few come and go, so that the server has no reason to hold more. None looks like a real name.
        aliases = {"".join(rng.choices("qxzjwv", k=12)): place.id for place in some_places(current(home), 20, rng)}
        self._turns, self._standing = cycle(aliases.items()), dict[str, str]()

    def edit(self, _: random.Random) -> None:
        """Adds or removes an alias, then checks it and all the others, which must outlast every change of release."""
        alias, place_id = next(self._turns)
        if self._standing.pop(alias, None):
            revision = self._admin.remove_alias(place_id, alias).revision
        else:
            revision = self._admin.add_alias(place_id, alias).revision
            self._standing[alias] = place_id
        asked = [alias, *self._standing]
        answers = self._client.batch_standardize(asked, mode="lexical", min_edit_revision=revision)
        for each, answer in zip(asked, answers, strict=True):
            check(each, (answer.error.message, answer.edit_revision), ("", revision))
            check(each, answer.filter_ids, [self._standing[each]] if each in self._standing else [])

    def refresh(self) -> str:
        return self._served(self._admin.refresh().release.id)

    def change_release(self, _: random.Random) -> None:
        before, after = self._client.get_info().release_id, self.refresh()
        for release_id in (before, after):
            self._admin.rollback(release_id)
            self._served(release_id)
        pruning = self._admin.prune(keep_count=1)
        left = {release.id for release in self._admin.list_releases().releases}
        check("the releases left by pruning", left, {after, *pruning.in_use_ids})
        check("the releases still in use", left - {before, after}, set())

    def _served(self, release_id: str) -> str:
        """Waits until many calls in a row, and so every worker, answer from the release."""
        expires = time.monotonic() + SWITCH_S
        while any(self._client.get_info().release_id != release_id for _ in range(30)):
            if time.monotonic() > expires:
                raise AssertionError(f"the release {release_id} is not being served after {SWITCH_S} s")
            time.sleep(0.1)
        return release_id


def _requests_for(place: Place, rng: random.Random) -> list[pb.StandardizeRequest]:
    return [
        standardize_request(place.display_name),
        standardize_request(misspell(place.display_name, rng), explain=True),
        standardize_request(place.name, types=[place.type.name.lower()], language_code="de"),
        standardize_request(misspell(place.name, rng), within_place_id=[place, *place.ancestors][-1].id, top_k=20),
        standardize_request(f"near {place.name}", bias_point=place.location),
    ]


def _list_of(size: int, rng: random.Random) -> RerankRequest:
    request = RerankRequest(query=rng.choice(KINDS))
    for at in range(size):
        kind, distance, rating = rng.choice(KINDS), rng.uniform(0, 9000), rng.uniform(1, 5)
        request.candidates.add(id=str(at), categories=[kind], distance_m=distance, rating=rating)
    return request


def _check_answer(request: pb.StandardizeRequest, response: pb.StandardizeResponse, filter_ids: list[str]) -> None:
    check(request.phrase, (response.filter_ids, response.error.message, response.degraded), (filter_ids, "", False))
