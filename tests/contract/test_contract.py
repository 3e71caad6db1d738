"""What a caller may rely on, in embedded mode and in platform mode alike."""

import grpc
import orjson
import pytest

from placewise.errors import InvalidArgumentError, NotFoundError
from placewise.v1 import place_pb2, rerank_service_pb2
from placewise.v1 import place_service_pb2 as pb
from tests.small_places import ANTWERP, BELGIUM, BRUSSELS, CANDIDATES, CHARLEROI, GHENT, METRO
from tests.waiting import eventually


def ids(response):
    assert not response.degraded
    return [match.place.id for match in response.matches]


def switched(gateways, release_id):
    eventually(lambda: all(gateway.get_info().release_id == release_id for gateway in gateways))


@pytest.mark.parametrize("mode", ["hybrid", "lexical", "dense"])
def test_every_mode_finds_a_name(client, mode):
    response = client.standardize("Charleroi", mode=mode)
    assert ids(response)[0] == CHARLEROI
    assert {BELGIUM} < {outer.id for outer in response.matches[0].place.ancestors}
    assert response.release_id == client.get_info().release_id != ""


@pytest.mark.parametrize(
    ("phrase", "place_id"),
    [("Antwrepen", ANTWERP), ("charlerio, belgium", CHARLEROI), ("greater Brusslels area", METRO)],
)
def test_a_misspelling_is_found_by_the_encoder(client, phrase, place_id):
    response = client.standardize(phrase, explain=True)
    assert (ids(response)[0], response.matches[0].explanation.source) == (place_id, "encoder")
    assert place_id not in ids(client.standardize(phrase, mode="lexical"))


@pytest.mark.parametrize("phrase", ["", "🌍", "xqzzyk vvrtwq", '" or place >= 0 or key == "'])
def test_what_names_no_place_is_no_match(client, phrase):
    response = client.standardize(phrase)
    assert (response.status, ids(response)) == (pb.MATCH_STATUS_NO_MATCH, [])


@pytest.mark.parametrize("mode", ["hybrid", "dense"])
@pytest.mark.parametrize(
    ("phrase", "options", "holds"),
    [
        ("Luxemburgg", {"region_codes": ["BE"]}, lambda place: place.region_code == "BE"),
        ("Luxemburgg", {"region_codes": ["LU"]}, lambda place: place.region_code == "LU"),
        ("Luxemburgg", {"types": ["country"]}, lambda place: place.type == place_pb2.PLACE_TYPE_COUNTRY),
        ("Anderlect", {"within_place_id": METRO}, lambda place: METRO in [outer.id for outer in place.ancestors]),
    ],
)
def test_a_filter_holds_for_every_match(client, mode, phrase, options, holds):
    response = client.standardize(phrase, mode=mode, top_k=8, **options)
    assert len(set(ids(response))) == len(response.matches) > 0
    assert all(holds(match.place) for match in response.matches)


def test_a_bias_reorders_the_same_places(client):
    def confidences(country):
        matches = client.standardize("Luxemburgg", bias_region_code=country, top_k=20).matches
        return sum(match.confidence for match in matches if match.place.region_code == "BE")

    assert confidences("BE") > confidences("LU")


def test_a_batch_gets_the_answers_of_lone_calls(client):
    phrases = ["Gent", "Antwrepen", "Брюссель", "charlerio, belgium", "nowhere at all", "Liege / Namurr"] * 5
    *answers, bad = client.batch_standardize([*phrases, "x" * 300])
    assert list(map(ids, answers)) == [ids(client.standardize(phrase)) for phrase in phrases]
    assert bad.error.code == grpc.StatusCode.INVALID_ARGUMENT.value[0]


def test_look_ups(client):
    assert client.get_place(BELGIUM, "fr").name == "Belgique"
    assert [place and place.id for place in client.batch_get_places([GHENT, "nope"])] == [GHENT, None]
    assert next(client.list_members(METRO)).id == BRUSSELS


def test_errors_name_their_cause(client, index):
    with pytest.raises(NotFoundError, match="geonames:0"):
        client.get_place("geonames:0")
    with pytest.raises(InvalidArgumentError, match=r"^filter\.within_place_id"):
        client.standardize("Antwrepen", within_place_id="0 or place >= 0")
    with pytest.raises(InvalidArgumentError, match=r"^candidates"):
        client.rerank("pizza", [{"id": "a", "rating": 9}])
    with pytest.raises(NotFoundError, match="geonames:0"):
        index.add_alias("geonames:0", "Nowhere")


@pytest.mark.parametrize("mode", rerank_service_pb2.PairwiseMode.keys()[1:])
def test_rerank_orders_by_meaning_whatever_the_input_order(client, mode):
    forward, backward = (client.rerank("pizza", each, pairwise_mode=mode) for each in (CANDIDATES, CANDIDATES[::-1]))
    assert not forward.degraded
    assert forward.results[0].id == "pizzeria"
    assert [result.id for result in forward.results] == [result.id for result in backward.results]


def test_rerank_measures_from_a_misspelt_origin(client):
    here = {"id": "here", "name": "Cafe", "location": client.get_place(CHARLEROI).location}
    response = client.rerank("coffee", [here], origin={"phrase": "charlerio, belgium"})
    assert (response.origin_place_id, response.results[0].distance_m) == (CHARLEROI, pytest.approx(0, abs=1))


def test_an_edit_is_seen_at_once_with_its_revision(gateways, index):
    for edit, found in ((index.add_alias, True), (index.remove_alias, False)):
        revision = edit(GHENT, "Stroppendragers").revision
        for gateway in gateways:
            for phrase, mode in (("Stroppendragers", "lexical"), ("Stropendragers", "hybrid")):
                response = gateway.standardize(phrase, mode=mode, min_edit_revision=revision)
                assert (ids(response)[:1] == [GHENT], response.edit_revision) == (found, revision)


def test_an_edit_reaches_callers_without_its_revision(gateways, index):
    index.add_alias(ANTWERP, "Koekenstad")
    eventually(lambda: all(ids(gateway.standardize("Koekenstadt"))[:1] == [ANTWERP] for gateway in gateways))


def test_refresh_and_rollback_keep_the_edits(gateways, index, source):
    def assert_found(phrase, place_id, revision=0):
        for gateway in gateways:
            assert ids(gateway.standardize(phrase, min_edit_revision=revision))[0] == place_id

    first = gateways[0].get_info().release_id
    index.add_alias(CHARLEROI, "Carolopolis")
    town = {"id": "own:1", "name": "Quillenburg", "type": "city", "parent_id": BELGIUM, "population": 50_000}
    source.write_bytes(source.read_bytes() + orjson.dumps(town))
    switched(gateways, index.refresh().release.id)
    assert_found("Quilenburg", "own:1")
    assert_found("Carolopollis", CHARLEROI)

    revision = index.add_alias(BRUSSELS, "Kiekenfretters").revision
    assert index.rollback().release.id == first
    switched(gateways, first)
    assert_found("Kiekenfreters", BRUSSELS, revision)
    assert "own:1" not in ids(gateways[0].standardize("Quilenburg"))
