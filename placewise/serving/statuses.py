"""From methods that take a request and raise domain errors, to gRPC handlers with status codes."""

import errno
from collections.abc import Callable, Iterator
from time import monotonic
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from placewise.call import Call, current_call
from placewise.errors import InvalidArgumentError, NotFoundError, PlacewiseError, ServerError, UnavailableError
from placewise.v1.place_service_pb2 import ItemError

Method = Callable[[Any], Any]
Handler = Callable[[bytes, grpc.ServicerContext], Any]  # returns bytes, or yields them

BACKENDS_SHARE = 0.75  # of a call's time; the rest is for a degraded answer to be made and to arrive
_TRACE_HEADERS = ("traceparent", "tracestate")
_CODES = {
    InvalidArgumentError: grpc.StatusCode.INVALID_ARGUMENT,
    NotFoundError: grpc.StatusCode.NOT_FOUND,
    UnavailableError: grpc.StatusCode.UNAVAILABLE,
    PlacewiseError: grpc.StatusCode.FAILED_PRECONDITION,
}


def status_of(error: Exception) -> tuple[grpc.StatusCode, str]:
    if isinstance(error, ServerError):
        return grpc.StatusCode[error.code], error.args[-1]
    if isinstance(error, PlacewiseError):
        return next(code for kind, code in _CODES.items() if isinstance(error, kind)), str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return grpc.StatusCode.RESOURCE_EXHAUSTED, "the server's disk is full"
    if isinstance(error, OSError):  # such as a file that a refresh was given
        return grpc.StatusCode.FAILED_PRECONDITION, str(error)
    return grpc.StatusCode.INTERNAL, "internal error; the server's log has the details"


def item_error(error: PlacewiseError) -> ItemError:
    code, message = status_of(error)
    return ItemError(code=code.value[0], message=message)


def with_statuses(descriptor: MethodDescriptor, method: Method) -> Handler:
    request_class = GetMessageClass(descriptor.input_type)

    def call(serialized: bytes, context: grpc.ServicerContext) -> Any:
        headers = {key: str(value) for key, value in context.invocation_metadata() if key in _TRACE_HEADERS}
        current_call.set(Call(context.is_active, monotonic() + context.time_remaining() * BACKENDS_SHARE, headers))
        try:
            request = request_class.FromString(serialized)
        except DecodeError as error:  # left to gRPC, this would be INTERNAL
            raise InvalidArgumentError("request", f"is not a valid {descriptor.input_type.name}") from error
        return method(request)

    def fail(error: Exception, context: grpc.ServicerContext) -> NoReturn:
        code, message = status_of(error)
        if code is grpc.StatusCode.INTERNAL:
            import structlog  # the command line uses this module, and logs nothing

            structlog.get_logger().exception("call failed", method=descriptor.name)
        if (ended := current_call.get()) and monotonic() >= ended.expires:
            # A retry has too little time left, and would turn this status into DEADLINE_EXCEEDED.
            context.set_trailing_metadata((("grpc-retry-pushback-ms", "-1"),))
        context.abort(code, message[:2000])  # it travels in a header, which has a limit

    def handle(request: bytes, context: grpc.ServicerContext) -> Any:
        try:
            return call(request, context).SerializeToString()
        except Exception as error:
            fail(error, context)

    def stream(request: bytes, context: grpc.ServicerContext) -> Iterator[Any]:
        try:
            yield from (response.SerializeToString() for response in call(request, context))
        except Exception as error:
            fail(error, context)

    return stream if descriptor.server_streaming else handle
