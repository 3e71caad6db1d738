"""PlaceService through a real server."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from placewise.client import Client, standardize_request
from placewise.errors import InvalidArgumentError, NotFoundError, ServerError
from placewise.settings import Settings
from placewise.v1 import place_pb2
from placewise.v1 import place_service_pb2 as pb
from placewise.v1.place_service_pb2_grpc import PlaceServiceStub
from placewise_gateway.server import Gateway

BOSTON, METRO = "geonames:4930956", "metro:4930956"


@pytest.fixture(scope="module")
def channel(address):
    with grpc.insecure_channel(address) as channel:
        yield channel


def refusal(call, request):
    with pytest.raises(grpc.RpcError) as raised:
        call(request)
    return raised.value.code(), raised.value.details().partition(":")[0]


def test_standardize(client):
    response = client.standardize("bostn ma")
    place = response.matches[0].place
    assert (response.status, response.filter_ids) == (pb.MATCH_STATUS_MATCHED, [BOSTON])
    assert (place.display_name, place.type) == ("Boston, Massachusetts, United States", place_pb2.PLACE_TYPE_CITY)
    assert (round(place.location.latitude, 1), round(place.location.longitude, 1)) == (42.4, -71.1)
    assert {METRO, "geonames:6254926", "geonames:6252001", "geonames:6255149"} < {each.id for each in place.ancestors}
    assert response.release_id == client.get_info().release_id != ""


def test_every_option_reaches_the_pipeline(client):
    def first(phrase, **options):
        return client.standardize(standardize_request(phrase, **options)).matches[0]

    assert first("Boston", region_codes=["GB"]).place.region_code == "GB"
    assert first("Boston", types=["metro"]).place.id == METRO
    assert first("Cambridge", within_place_id=METRO).place.region_code == "US"
    assert first("Cambridge", bias_region_code="CA").place.region_code == "CA"
    assert first("Portland", bias_point=(43.7, -70.3)).place.id == "geonames:4975802"
    assert first("Boston", mode="dense", explain=True).explanation.source == "encoder"
    assert first("Germany", language_code="fr").place.name == "Allemagne"
    assert len(client.standardize(standardize_request("Springfield", top_k=12)).matches) == 12


@pytest.mark.parametrize("phrase", ["", "   ", "🌍✈️", "🇫🇷", "\0"])
def test_a_blank_or_emoji_phrase_is_no_match(client, phrase):
    response = client.standardize(phrase)
    assert (response.status, response.matches, response.filter_ids) == (pb.MATCH_STATUS_NO_MATCH, [], [])


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"phrase": "x" * 100_000}, "phrase"),
        ({"top_k": -1}, "top_k"),
        ({"mode": 9}, "mode"),
        ({"filter": {"types": [0]}}, "filter.types"),
        ({"filter": {"region_codes": ["Z" * 100_000]}}, "filter.region_codes"),
        ({"bias": {"point": {"latitude": 91}}}, "bias.point"),
    ],
)
def test_a_bad_request_names_its_field(channel, fields, field):
    call = PlaceServiceStub(channel).Standardize
    assert refusal(call, pb.StandardizeRequest(**fields)) == (grpc.StatusCode.INVALID_ARGUMENT, field)


def test_one_bad_item_does_not_fail_its_batch(client):
    first, bad, last = client.batch_standardize(["Boston", "x" * 300, "Germany"])
    assert (first.filter_ids, last.filter_ids) == ([BOSTON], ["geonames:2921044"])
    assert (bad.error.code, bad.error.message.partition(":")[0]) == (3, "phrase")
    assert [place and place.id for place in client.batch_get_places([BOSTON, "nope", METRO])] == [BOSTON, None, METRO]


def test_batches_have_a_limit_that_the_client_works_within(client, channel):
    size, stub = client.get_info().limits.max_batch_size + 1, PlaceServiceStub(channel)
    invalid = grpc.StatusCode.INVALID_ARGUMENT
    assert refusal(stub.BatchStandardize, pb.BatchStandardizeRequest(requests=[{}] * size)) == (invalid, "requests")
    assert refusal(stub.BatchGetPlaces, pb.BatchGetPlacesRequest(ids=[BOSTON] * size)) == (invalid, "ids")
    assert len(client.batch_standardize(["Oslo"] * size)) == size


def test_the_client_raises_typed_errors(client, small_home):
    with pytest.raises(NotFoundError, match="geonames:0"):
        client.get_place("geonames:0")
    with pytest.raises(InvalidArgumentError, match=r"^phrase: is longer than 256"):
        client.standardize("x" * 300)
    stopped = Gateway(Settings(home=small_home, port=0))
    stopped.stop()
    with Client(stopped.address) as orphan, pytest.raises(ServerError, match="UNAVAILABLE"):
        orphan.get_info()


def test_members_come_once_each_and_list_their_metro(client, channel):
    members = list(client.list_members(METRO))
    first_page = PlaceServiceStub(channel).ListMembers(pb.ListMembersRequest(id=METRO, page_size=7))
    assert list(first_page.places) == members[:7]
    assert len({member.id for member in members}) == len(members) == first_page.total_size > 100
    assert members[0].id == BOSTON
    assert all(METRO in [outer.id for outer in member.ancestors] for member in members)
    assert "geonames:5332921" in [member.id for member in client.list_members("geonames:6252001")]


def test_a_page_token_is_for_one_list(channel):
    call = PlaceServiceStub(channel).ListMembers
    token = call(pb.ListMembersRequest(id=METRO, page_size=1)).next_page_token
    for request in ({"id": "metro:5128581", "page_token": token}, {"id": METRO, "page_token": "7"}):
        assert refusal(call, pb.ListMembersRequest(**request)) == (grpc.StatusCode.INVALID_ARGUMENT, "page_token")


def test_concurrent_calls_get_the_answers_of_lone_calls(client):
    phrases = ["bostn ma", "Philadelpia", "Paris, TX", "Мюнхен", "NY/NJ", "sant jose califrnia"] * 10
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(client.standardize, phrases)) == list(map(client.standardize, phrases))


def test_reflection_and_health(channel):
    assert "placewise.v1.PlaceService" in ProtoReflectionDescriptorDatabase(channel).get_services()
    for service in ("", "placewise.v1.PlaceService"):
        status = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service)).status
        assert status == health_pb2.HealthCheckResponse.SERVING


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("placewise.client", "numpy onnxruntime faiss pydantic"),
        ("placewise_app.serving", "torch transformers unidecode"),
    ],
)
def test_imports_stay_light(module, absent):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True)
    assert not set(absent.split()) & set(loaded.split())
