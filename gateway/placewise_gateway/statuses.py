"""Where domain errors become gRPC status codes."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from itertools import takewhile
from typing import TypeVar

import grpc
import structlog

from placewise.errors import InvalidArgumentError, NotFoundError, PlacewiseError
from placewise.v1.place_service_pb2 import ItemError

Request = TypeVar("Request")
Response = TypeVar("Response")

_CODES = {InvalidArgumentError: grpc.StatusCode.INVALID_ARGUMENT, NotFoundError: grpc.StatusCode.NOT_FOUND}
_call: ContextVar[grpc.ServicerContext] = ContextVar("call")
log = structlog.get_logger()


def code_of(error: PlacewiseError) -> grpc.StatusCode:
    return _CODES.get(type(error), grpc.StatusCode.FAILED_PRECONDITION)


def item_error(error: PlacewiseError) -> ItemError:
    return ItemError(code=code_of(error).value[0], message=str(error))


def while_awaited(items: Iterable[Request]) -> Iterator[Request]:
    """A batch's items, until its call is cancelled or passes its deadline: nobody would receive the rest."""
    context = _call.get(None)
    return takewhile(lambda _: context is None or context.is_active(), items)


def with_statuses(method: Callable[[Request], Response]) -> Callable[[Request, grpc.ServicerContext], Response]:
    """A gRPC handler for a method that takes a request and raises domain errors."""

    def handle(request: Request, context: grpc.ServicerContext) -> Response:
        _call.set(context)
        try:
            return method(request)
        except PlacewiseError as error:
            context.abort(code_of(error), str(error))
        except Exception:
            log.exception("call failed", method=method.__name__)
            context.abort(grpc.StatusCode.INTERNAL, "internal error; the server's log has the details")

    return handle
