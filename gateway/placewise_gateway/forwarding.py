"""IndexService on the gateway's port, for `placewise serve`: each call is passed to the indexer of the same home."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import grpc
from google.protobuf.descriptor import MethodDescriptor

from placewise.admin import INDEX_SERVICE, bearer
from placewise.channels import open_channel
from placewise.release.home import Home
from placewise.serving.access import admin_tokens, guarded, is_loopback
from placewise.serving.server import MOST_WATCHERS, Service, in_pool
from placewise.serving.statuses import Handler
from placewise.settings import Settings


def forwarded_index_service(settings: Settings) -> Service:
    pool, handlers = ThreadPoolExecutor(MOST_WATCHERS, "admin"), {}
    allowed = admin_tokens(settings, "") or is_loopback(settings.host)
    for method in INDEX_SERVICE.methods:
        handler = _forwarding(method, Home(settings.home)) if allowed else _refuse
        handlers[method.name] = in_pool(guarded(handler, admin_tokens(settings, method.name)), pool)
    return Service(INDEX_SERVICE, handlers)


def _refuse(request: bytes, context: grpc.ServicerContext) -> None:
    message = "this server is not on loopback, so admin calls are off until it is started with PLACEWISE_ADMIN_TOKEN"
    context.abort(grpc.StatusCode.UNAUTHENTICATED, message)


def _forwarding(method: MethodDescriptor, home: Home) -> Handler:
    def responses(request: bytes, context: grpc.ServicerContext) -> Iterator[bytes]:
        if not (door := home.door()):
            context.abort(grpc.StatusCode.UNAVAILABLE, "the indexer is not running; the server's log says why")
        with open_channel(door.address) as channel:
            # On the wire, a single response is a stream of one.
            call = channel.unary_stream(f"/{INDEX_SERVICE.full_name}/{method.name}")(
                request, metadata=bearer(door.token)
            )
            if not context.add_callback(call.cancel):
                call.cancel()
            try:
                yield from call
            except grpc.RpcError as error:
                context.abort(error.code(), error.details() or "")

    return responses if method.server_streaming else lambda request, context: b"".join(responses(request, context))
