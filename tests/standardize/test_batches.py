"""A batch answers as single calls do, with fewer trips to the encoder and the vectors; and both outlast an outage."""

import copy
from contextvars import Context
from random import Random

import pytest

from placewise.call import Call, current_call
from placewise.errors import InvalidArgumentError, UnavailableError
from placewise.places import PlaceType
from placewise.standardize import standardizer as pipeline
from placewise.standardize.query import Mode, Query, Status
from placewise_trainer.typos import misspell

BOSTON = "geonames:4930956"
OPTIONS = [
    *[{}] * 6,
    {"top_k": 30},
    {"mode": Mode.DENSE},
    {"mode": Mode.DENSE, "top_k": 40},
    {"mode": Mode.LEXICAL},
    {"region_codes": ["US"]},
    {"types": [PlaceType.CITY]},
    {"bias_region_code": "GB"},
]


class Counted:
    """The real encoder or vector store, which counts its calls and is down after `lasts` of them."""

    def __init__(self, real, lasts):
        self.real, self.lasts, self.calls = real, lasts, 0

    def __getattr__(self, method):
        self.calls += 1
        if self.calls > self.lasts:
            raise UnavailableError("it is down")
        return getattr(self.real, method)


def counted(standardizer, embeddings=99, searches=99):
    snapshot = copy.copy(standardizer.snapshot)
    snapshot.encoder, snapshot.vectors = Counted(snapshot.encoder, embeddings), Counted(snapshot.vectors, searches)
    return pipeline.Standardizer(snapshot)


def assert_alike(batch, singles):
    for one, other in zip(batch, singles, strict=True):
        assert one._replace(matches=[]) == other._replace(matches=[])
        assert [match.place.id for match in one.matches[:5]] == [match.place.id for match in other.matches[:5]]
        confidences = [match.confidence for match in other.matches]
        assert [match.confidence for match in one.matches] == pytest.approx(confidences, abs=1e-3)


@pytest.fixture(scope="module")
def queries(standardizer):
    random, places = Random(0), standardizer.places
    names = [places.place(row) for row in random.sample(range(len(places)), 50)]
    phrases = [text for place in names for text in (place.name, place.display_name)]
    phrases += [*(misspell(text, random) for text in phrases), "", "fr", "龙潭", "Bostonn & Chicgao", "Paris", "Paris"]
    return [Query(phrase, **random.choice(OPTIONS)) for phrase in phrases]


def test_a_batch_answers_as_single_calls_do(standardizer, queries):
    assert_alike(standardizer.standardize_batch(queries), map(standardizer.standardize, queries))


def test_a_bad_query_gets_its_error_and_a_repeat_keeps_its_options(standardizer, monkeypatch):
    monkeypatch.setattr(pipeline, "TOGETHER", 4)
    bad, british = Query("Boston", top_k=0), Query("Boston", region_codes=["GB"])
    first, error, again, in_britain, last = standardizer.standardize_batch(["Boston", bad, "Boston", british, "Boston"])
    assert first.filter_ids == again.filter_ids == last.filter_ids == [BOSTON]
    assert in_britain.filter_ids == ["geonames:2655138"]
    assert isinstance(error, InvalidArgumentError)
    assert standardizer.standardize_batch([]) == []


def test_a_batch_is_embedded_in_one_call_and_searched_in_one_for_each_step(standardizer, queries):
    own = counted(standardizer)
    own.standardize_batch([query for query in queries if query.mode is Mode.HYBRID])
    assert (own.snapshot.encoder.calls, own.snapshot.vectors.calls) == (1, 3)


def test_a_batch_stops_once_nobody_awaits_it(standardizer):
    own, awaited = counted(standardizer), iter([True, True])

    def serve():
        current_call.set(Call(lambda: next(awaited, False)))
        return own.standardize_batch(["Bostonn", "Chicgao", "Seatle"])

    assert Context().run(serve) == []
    assert own.snapshot.encoder.calls == 0


def test_a_served_call_records_its_stages(standardizer):
    call, context = Call(lambda: True), Context()
    context.run(current_call.set, call)
    context.run(standardizer.standardize, "Bostonn, MA")
    assert {"lexical", "search"} <= {stage.name for stage in call.stages}


@pytest.mark.parametrize("lasts", [{"embeddings": 0}, {"searches": 0}, {"searches": 1}])
def test_an_outage_degrades_only_the_phrases_that_needed_the_backend_and_is_met_once(standardizer, lasts):
    own = counted(standardizer, **lasts)
    asked = [
        "Boston, MA",
        "42",
        "Chicgao",
        Query("Boston, MA, Eartth", top_k=20),
        Query("Seatle x", refuse_degraded=True),
    ]
    exact, wordless, misspelt, partly, refused = own.standardize_batch(asked)
    assert (exact.filter_ids, exact.degraded) == ([BOSTON], False)
    assert (wordless.status, wordless.degraded) == (Status.NO_MATCH, False)
    assert (misspelt.status, misspelt.matches, misspelt.degraded) == (Status.UNDETERMINED, [], True)
    assert (partly.filter_ids, partly.degraded) == ([BOSTON], True)
    assert isinstance(refused, UnavailableError)
    assert sum(max(0, each.calls - each.lasts) for each in (own.snapshot.encoder, own.snapshot.vectors)) == 1


def test_a_degraded_batch_answers_as_degraded_single_calls_do(standardizer, queries):
    down = counted(standardizer, embeddings=0)
    assert_alike(down.standardize_batch(queries), map(down.standardize, queries))


def test_dense_mode_degrades_to_the_alias_table_unless_refused(standardizer):
    down = counted(standardizer, embeddings=0)
    answer = down.standardize(Query("Boston, MA", mode=Mode.DENSE))
    assert (answer.filter_ids, answer.degraded) == ([BOSTON], True)
    with pytest.raises(UnavailableError):
        down.standardize(Query("Boston, MA", mode=Mode.DENSE, refuse_degraded=True))


@pytest.mark.parametrize(
    "phrase",
    ["Paris, Texs", "London, Ontaro", "Portland, Miane, USA", "Wset Hartford, CT", "Wset Virginia", "Mexico, Missuori"],
)
def test_an_unread_misspelling_does_not_lead_to_a_namesake(standardizer, phrase):
    assert standardizer.standardize(Query(phrase, mode=Mode.LEXICAL)).matches
    assert counted(standardizer, embeddings=0).standardize(phrase).status is Status.UNDETERMINED
