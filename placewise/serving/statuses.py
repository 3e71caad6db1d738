"""Where domain errors become gRPC status codes."""

from collections.abc import Callable
from typing import TypeVar

import grpc
import structlog

from placewise.call import Call, current_call
from placewise.errors import InvalidArgumentError, NotFoundError, PlacewiseError, UnavailableError
from placewise.v1.place_service_pb2 import ItemError

Request = TypeVar("Request")
Response = TypeVar("Response")

_CODES = {
    InvalidArgumentError: grpc.StatusCode.INVALID_ARGUMENT,
    NotFoundError: grpc.StatusCode.NOT_FOUND,
    UnavailableError: grpc.StatusCode.UNAVAILABLE,
}
log = structlog.get_logger()


def code_of(error: PlacewiseError) -> grpc.StatusCode:
    return _CODES.get(type(error), grpc.StatusCode.FAILED_PRECONDITION)


def item_error(error: PlacewiseError) -> ItemError:
    return ItemError(code=code_of(error).value[0], message=str(error))


def with_statuses(method: Callable[[Request], Response]) -> Callable[[Request, grpc.ServicerContext], Response]:
    """A gRPC handler for a method that takes a request and raises domain errors."""

    def handle(request: Request, context: grpc.ServicerContext) -> Response:
        current_call.set(Call(context.is_active))
        try:
            return method(request)
        except PlacewiseError as error:
            context.abort(code_of(error), str(error))
        except Exception:
            log.exception("call failed", method=method.__name__)
            context.abort(grpc.StatusCode.INTERNAL, "internal error; the server's log has the details")

    return handle
