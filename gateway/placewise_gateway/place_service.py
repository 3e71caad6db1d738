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
from placewise.standardize.query import MAX_PHRASE_LENGTH, MAX_TOP_K
from placewise.standardize.standardizer import Standardizer
from placewise.v1 import place_service_pb2 as pb
from placewise.v1.place_pb2 import Place
from placewise.wire.places import from_place
from placewise.wire.standardize import from_answer, to_query

MAX_BATCH_SIZE = 1000
DEFAULT_PAGE_SIZE = 100


class PlaceService:
    def __init__(self, standardizer: Standardizer) -> None:
        self._standardizer = standardizer
        self._places = standardizer.places

    def Standardize(self, request: pb.StandardizeRequest) -> pb.StandardizeResponse:
        return from_answer(self._standardizer.standardize(to_query(request)))

    def BatchStandardize(self, request: pb.BatchStandardizeRequest) -> pb.BatchStandardizeResponse:
        _check_size(request.requests, "requests")
        return pb.BatchStandardizeResponse(responses=map(self.standardize_item, while_awaited(request.requests)))

    def standardize_item(self, request: pb.StandardizeRequest) -> pb.StandardizeResponse:
        """One of many: its error goes in its response."""
        try:
            return self.Standardize(request)
        except PlacewiseError as error:
            return pb.StandardizeResponse(error=item_error(error))

    def GetPlace(self, request: pb.GetPlaceRequest) -> Place:
        return from_place(self._places.get(request.id, request.language_code))

    def BatchGetPlaces(self, request: pb.BatchGetPlacesRequest) -> pb.BatchGetPlacesResponse:
        _check_size(request.ids, "ids")
        batch = pb.BatchGetPlacesResponse()
        for place_id in request.ids:
            try:
                batch.results.add(place=from_place(self._places.get(place_id, request.language_code)))
            except PlacewiseError as error:
                batch.results.add(error=item_error(error))
        return batch

    def ListMembers(self, request: pb.ListMembersRequest) -> pb.ListMembersResponse:
        if request.page_size < 0:
            raise InvalidArgumentError("page_size", "must not be negative")
        check_language(request.language_code)
        rows = self._places.members_of(self._places.row_of(request.id))
        # A token is good for one list in one release, so that pages never skip or repeat a place.
        prefix = f"{self._standardizer.snapshot.manifest.id}/{request.id}/"
        offset = request.page_token.removeprefix(prefix) or "0"
        if request.page_token and not (
            request.page_token.startswith(prefix) and offset.isdecimal() and len(offset) < 12
        ):
            raise InvalidArgumentError("page_token", "is not from this list and release; start again without it")
        start = int(offset)
        end = start + min(request.page_size or DEFAULT_PAGE_SIZE, MAX_BATCH_SIZE)
        return pb.ListMembersResponse(
            places=[from_place(self._places.place(row, request.language_code)) for row in rows[start:end]],
            next_page_token=f"{prefix}{end}" if end < len(rows) else "",
            total_size=len(rows),
        )

    def GetInfo(self, request: pb.GetInfoRequest) -> pb.GetInfoResponse:
        snapshot = self._standardizer.snapshot
        return pb.GetInfoResponse(
            version=version("placewise"),
            release_id=snapshot.manifest.id,
            release_create_time=datetime.fromisoformat(snapshot.manifest.create_time),
            edit_revision=snapshot.revision,
            place_count=len(self._places),
            encoder_fingerprint=snapshot.manifest.checksums[ENCODER],
            limits=pb.Limits(
                max_phrase_length=MAX_PHRASE_LENGTH,
                max_batch_size=MAX_BATCH_SIZE,
                max_top_k=MAX_TOP_K,
                max_rerank_candidates=MAX_CANDIDATES,
                max_pairwise_top_k=MAX_PAIRWISE_TOP_K,
            ),
        )


def _check_size(items: Sized, field: str) -> None:
    if len(items) > MAX_BATCH_SIZE:
        raise InvalidArgumentError(field, f"has {len(items)} items; the limit is {MAX_BATCH_SIZE}")
