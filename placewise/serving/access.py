"""Who may call, and over what: bearer tokens and TLS."""

import hmac
import ipaddress
import socket
import ssl
from collections.abc import Sequence
from typing import Any

import grpc

from placewise.errors import PlacewiseError
from placewise.serving.statuses import Handler
from placewise.settings import Settings, reveal


def is_loopback(host: str) -> bool:
    addresses = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    return all(ipaddress.ip_address(address[0]).is_loopback for *_, address in addresses)


def admin_tokens(settings: Settings, method: str) -> list[str]:
    """Those that are good for one of IndexService's methods. There are none where no token is asked for."""
    if not (admin := reveal(settings.admin_token)):
        return []
    return [token for token in (admin, reveal(settings.watch_token) if method == "WatchChanges" else "") if token]


def guarded(handler: Handler, tokens: Sequence[str]) -> Handler:
    if not tokens:
        return handler

    def handle(request: bytes, context: grpc.ServicerContext) -> Any:
        scheme, _, given = str(dict(context.invocation_metadata()).get("authorization", "")).partition(" ")
        if scheme.lower() != "bearer" or not any(hmac.compare_digest(given.encode(), t.encode()) for t in tokens):
            message = (
                "this call needs the admin token: set PLACEWISE_ADMIN_TOKEN, or send `authorization: Bearer TOKEN`"
            )
            context.abort(grpc.StatusCode.UNAUTHENTICATED, message)
        return handler(request, context)

    return handle


def server_credentials(settings: Settings) -> grpc.ServerCredentials | None:
    cert, key, client_ca = settings.tls_cert, settings.tls_key, settings.tls_client_ca
    if not (cert or key or client_ca):
        return None
    if not (cert and key):
        raise PlacewiseError("A server with TLS needs both PLACEWISE_TLS_CERT and PLACEWISE_TLS_KEY.")
    try:  # gRPC would only say that it cannot listen
        ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=client_ca).load_cert_chain(cert, key, password="")
    except ssl.SSLError as error:
        raise PlacewiseError(
            f"The PLACEWISE_TLS_ files are not a certificate, its key and a CA in PEM: {error}"
        ) from error
    pair = key.read_bytes(), cert.read_bytes()
    return grpc.ssl_server_credentials([pair], client_ca.read_bytes() if client_ca else None, bool(client_ca))
