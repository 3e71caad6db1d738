"""Connections to Placewise's servers, and their statuses as errors. Only grpcio is imported."""

from pathlib import Path
from typing import NamedTuple

import grpc

from placewise.errors import InvalidArgumentError, NotFoundError, PlacewiseError, ServerError


class Tls(NamedTuple):
    """PEM files. Without `ca`, the server is checked against gRPC's public roots."""

    ca: Path | str | None = None
    cert: Path | str | None = None  # with `key`, for mutual TLS
    key: Path | str | None = None

    def channel_credentials(self) -> grpc.ChannelCredentials:
        ca, cert, key = (Path(path).read_bytes() if path else None for path in self)
        return grpc.ssl_channel_credentials(ca, key, cert)


def open_channel(address: str, tls: Tls | None = None) -> grpc.Channel:
    options = [("grpc.max_receive_message_length", -1)]
    if tls is None:
        return grpc.insecure_channel(address, options)
    return grpc.secure_channel(address, tls.channel_credentials(), options)


def to_error(error: grpc.RpcError, address: str) -> PlacewiseError:
    code, details = error.code(), error.details() or ""
    if code is grpc.StatusCode.INVALID_ARGUMENT:
        field, _, problem = details.partition(": ")
        return InvalidArgumentError(field, problem)
    if code is grpc.StatusCode.NOT_FOUND:
        return NotFoundError(details)
    return ServerError(code.name, f"{address}: {details}")
