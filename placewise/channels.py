"""Connections to Placewise's servers, and their statuses as errors. Only grpcio and protobuf are imported."""

import json
from ipaddress import ip_address
from pathlib import Path
from typing import Any, NamedTuple

import grpc
from google.protobuf.descriptor_pb2 import MethodOptions

from placewise import errors
from placewise.v1 import index_service_pb2, place_service_pb2, rerank_service_pb2

_SAFE_METHODS = [
    {"service": service.full_name, "method": method.name}
    for contract in (place_service_pb2, rerank_service_pb2, index_service_pb2)
    for service in contract.DESCRIPTOR.services_by_name.values()
    for method in service.methods
    if method.GetOptions().idempotency_level == MethodOptions.NO_SIDE_EFFECTS
]
_RETRY_POLICY = {
    "maxAttempts": 4,
    "initialBackoff": "0.01s",
    "backoffMultiplier": 3,
    "maxBackoff": "0.1s",
    # A server that is stopping cancels the calls that it has received and not begun.
    "retryableStatusCodes": ["UNAVAILABLE", "CANCELLED"],
}
_SERVICE_CONFIG = {
    "loadBalancingConfig": [{"round_robin": {}}],
    "methodConfig": [{"name": _SAFE_METHODS, "retryPolicy": _RETRY_POLICY}],
    # Retries stop at half the tokens: after 250 failures, more than one gateway admits and so can drop by dying.
    "retryThrottling": {"maxTokens": 500, "tokenRatio": 0.1},
}
_OPTIONS = {
    "grpc.service_config": json.dumps(_SERVICE_CONFIG),
    "grpc.service_config_disable_resolution": 1,
    "grpc.per_rpc_retry_buffer_size": 2**23,  # a request that does not fit is never retried
    "grpc.max_receive_message_length": -1,
    "grpc.use_local_subchannel_pool": 1,  # or every channel of a process shares one connection
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.dns_min_time_between_resolutions_ms": 1000,
}
_LOOPBACK = ("127.", "localhost:", "[::1]:")
_SERVER_ERRORS = {
    grpc.StatusCode.UNAVAILABLE: errors.ServerUnavailableError,
    grpc.StatusCode.DEADLINE_EXCEEDED: errors.DeadlineExceededError,
    grpc.StatusCode.RESOURCE_EXHAUSTED: errors.OverloadedError,
    grpc.StatusCode.UNAUTHENTICATED: errors.UnauthenticatedError,
}


class Tls(NamedTuple):
    """PEM files. Without `ca`, the server is checked against gRPC's public roots."""

    ca: Path | str | None = None
    cert: Path | str | None = None  # with `key`, for mutual TLS
    key: Path | str | None = None
    server_name: str | None = None  # that the server's certificate must have; the (first) address's host if unset

    def channel_credentials(self) -> grpc.ChannelCredentials:
        if bool(self.cert) != bool(self.key):  # gRPC would abort the process
            raise errors.InvalidArgumentError("tls", "a certificate and its key go together")
        ca, cert, key = (Path(path).read_bytes() if path else None for path in (self.ca, self.cert, self.key))
        return grpc.ssl_channel_credentials(ca, key, cert)


def open_channel(
    address: str, tls: Tls | None = None, *, api: Any = grpc, options: dict[str, int] | None = None
) -> Any:
    """A channel of `api` (grpc or grpc.aio) that balances calls and retries the safe ones.

    `address` is a gRPC target such as HOST:PORT, or several IP:PORT with commas between them.
    """
    arguments = _OPTIONS | (options or {})
    if address.startswith(_LOOPBACK):  # gRPC would send even these through $http_proxy
        arguments["grpc.enable_http_proxy"] = 0
    if "," in address:
        addresses = [each.strip() for each in address.removeprefix("ipv4:").removeprefix("ipv6:").split(",")]
        address = f"ipv{_ip_version(addresses)}:{','.join(addresses)}"
        arguments["grpc.default_authority"] = addresses[0]
    if tls is None:
        return api.insecure_channel(address, list(arguments.items()))
    if tls.server_name:
        arguments["grpc.default_authority"] = tls.server_name
    return api.secure_channel(address, tls.channel_credentials(), list(arguments.items()))


def _ip_version(addresses: list[str]) -> int:
    try:
        (version,) = {ip_address(each.rpartition(":")[0].strip("[]")).version for each in addresses}
    except ValueError:
        problem = "several must each be IP:PORT, all IPv4 or all IPv6; or give one name that resolves to them all"
        raise errors.InvalidArgumentError("address", problem) from None
    return version


def to_error(error: grpc.RpcError, address: str) -> errors.PlacewiseError:
    code, details = error.code(), error.details() or ""
    if code is grpc.StatusCode.INVALID_ARGUMENT:
        field, _, problem = details.partition(": ")
        return errors.InvalidArgumentError(field, problem)
    if code is grpc.StatusCode.NOT_FOUND:
        return errors.NotFoundError(details)
    if code is grpc.StatusCode.UNAVAILABLE and "Socket closed" in details:
        details += " (a server also does this to a client without the TLS or certificate that it asks for)"
    # gRPC refuses a request that is too large with the code for overload, but waiting will not help it.
    kind = errors.ServerError if "larger than max" in details else _SERVER_ERRORS.get(code, errors.ServerError)
    return kind(code.name, f"{address}: {details}")
