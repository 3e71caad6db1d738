"""PlaceService's methods, from request to response. The command line calls them without a server too."""

from collections.abc import Sized
from datetime import datetime
from importlib.metadata import version

from placewise.call import while_awaited
from placewise.errors import InvalidArgumentError, PlacewiseError
from placewise.release.folder import ENCODER
from placewise.release.place_table import check_language
from placewise.rerank.request import MAX_CANDIDATES, MAX_PAIRWISE_TOP_K
from placewise.serving.statuses import item_error
from placewise.standardize.query import MAX_PHRASE_LENGTH, MAX_TOP_K, Query
from placewise.v1 import place_service_pb2 as pb
from placewise.v1.place_pb2 import Place
from placewise.wire.places import from_place
from placewise.wire.standardize import from_answer, to_query
from placewise_gateway.following import Follower

MAX_BATCH_SIZE = 1000
DEFAULT_PAGE_SIZE = 100


class PlaceService:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower

    def Standardize(self, request: pb.StandardizeRequest) -> pb.StandardizeResponse:
        return from_answer(self._follower.at_least(request.min_edit_revision).standardize(to_query(request)))

    def BatchStandardize(self, request: pb.BatchStandardizeRequest) -> pb.BatchStandardizeResponse:
        _check_size(request.requests, "requests")
        standardizer = self._follower.at_least(max((each.min_edit_revision for each in request.requests), default=0))
        queries = [_query_or_error(each) for each in request.requests]
        answers = iter(standardizer.standardize_batch([query for query in queries if isinstance(query, Query)]))
        batch = pb.BatchStandardizeResponse()
        for query in while_awaited(queries):
            outcome = next(answers) if isinstance(query, Query) else query
            if isinstance(outcome, PlacewiseError):
                batch.responses.add(error=item_error(outcome))
            else:
                batch.responses.append(from_answer(outcome))
        return batch

    def GetPlace(self, request: pb.GetPlaceRequest) -> Place:
        return from_place(self._follower.standardizer.places.get(request.id, request.language_code))

    def BatchGetPlaces(self, request: pb.BatchGetPlacesRequest) -> pb.BatchGetPlacesResponse:
        _check_size(request.ids, "ids")
        batch, places = pb.BatchGetPlacesResponse(), self._follower.standardizer.places
        for place_id in request.ids:
            try:
                batch.results.add(place=from_place(places.get(place_id, request.language_code)))
            except PlacewiseError as error:
                batch.results.add(error=item_error(error))
        return batch

    def ListMembers(self, request: pb.ListMembersRequest) -> pb.ListMembersResponse:
        if request.page_size < 0:
            raise InvalidArgumentError("page_size", "must not be negative")
        check_language(request.language_code)
        snapshot = self._follower.standardizer.snapshot
        rows = snapshot.places.members_of(snapshot.places.row_of(request.id))
        # A token is good for one list in one release, so that pages never skip or repeat a place.
        prefix = f"{snapshot.manifest.id}/{request.id}/"
        offset = request.page_token.removeprefix(prefix) or "0"
        if request.page_token and not (
            request.page_token.startswith(prefix) and offset.isdecimal() and len(offset) < 12
        ):
            raise InvalidArgumentError("page_token", "is not from this list and release; start again without it")
        start = int(offset)
        end = start + min(request.page_size or DEFAULT_PAGE_SIZE, MAX_BATCH_SIZE)
        return pb.ListMembersResponse(
            places=[from_place(snapshot.places.place(row, request.language_code)) for row in rows[start:end]],
            next_page_token=f"{prefix}{end}" if end < len(rows) else "",
            total_size=len(rows),
        )

    def GetInfo(self, request: pb.GetInfoRequest) -> pb.GetInfoResponse:
        snapshot = self._follower.standardizer.snapshot
        return pb.GetInfoResponse(
            version=version("placewise"),
            release_id=snapshot.manifest.id,
            release_create_time=datetime.fromisoformat(snapshot.manifest.create_time),
            edit_revision=snapshot.revision,
            place_count=len(snapshot.places),
            encoder_fingerprint=snapshot.manifest.checksums[ENCODER],
            limits=pb.Limits(
                max_phrase_length=MAX_PHRASE_LENGTH,
                max_batch_size=MAX_BATCH_SIZE,
                max_top_k=MAX_TOP_K,
                max_rerank_candidates=MAX_CANDIDATES,
                max_pairwise_top_k=MAX_PAIRWISE_TOP_K,
            ),
        )


def _query_or_error(request: pb.StandardizeRequest) -> Query | PlacewiseError:
    try:
        return to_query(request)
    except PlacewiseError as error:
        return error


def _check_size(items: Sized, field: str) -> None:
    if len(items) > MAX_BATCH_SIZE:
        raise InvalidArgumentError(field, f"has {len(items)} items; the limit is {MAX_BATCH_SIZE}")
