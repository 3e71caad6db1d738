"""Requests to Milvus, through pymilvus's generated stubs.

Its MilvusClient connects when it is made, sleeps between retries past the timeout, and logs each failure.
"""

from base64 import b64encode
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

import grpc
from pymilvus.grpc_gen.common_pb2 import KeyValuePair
from pymilvus.grpc_gen.milvus_pb2_grpc import MilvusServiceStub

from placewise.call import trace_headers
from placewise.channels import Tls, open_channel
from placewise.errors import PlacewiseError, UnavailableError
from placewise.settings import Settings

_PORTS = {"http": 19530, "https": 443}
_KEEPALIVE = {"grpc.keepalive_time_ms": 60_000}  # a host that vanishes closes no connection


class RefusedError(UnavailableError):
    """Milvus answered with an error. `code` is its own number for it."""

    def __init__(self, code: int, reason: str) -> None:
        super().__init__(f"Milvus refused: {reason[:300]}")
        self.code = code


class Connection:
    """Safe across threads. It connects on the first request, and again whenever it must."""

    def __init__(self, settings: Settings) -> None:
        try:
            uri = urlsplit(settings.milvus_uri or "")
            port = _PORTS[uri.scheme] if uri.port is None else uri.port
        except (KeyError, ValueError):
            uri = urlsplit("")
        if uri.scheme not in _PORTS or not uri.hostname:  # the message leaves it out, as it may hold a password
            raise PlacewiseError("PLACEWISE_MILVUS_URI must be http://HOST[:PORT][/DATABASE], or https:// for TLS.")
        host = f"[{uri.hostname}]" if ":" in uri.hostname else uri.hostname
        tls = settings.tls_files() if uri.scheme == "https" else None
        self._stub = _stub(f"{host}:{port}", tls)
        self._prefix = settings.milvus_prefix
        token = settings.milvus_token.get_secret_value().strip() if settings.milvus_token else None
        token = token or unquote(uri.netloc.rpartition("@")[0])
        headers = {"authorization": b64encode(token.encode()).decode(), "dbname": uri.path.strip("/")}
        self._headers = [(name, value) for name, value in headers.items() if value]

    def collection(self, release_id: str) -> str:
        return f"{self._prefix}_{release_id.replace('-', '_')}"

    def send(self, method: str, request: object, timeout_s: float) -> Any:
        try:
            headers = [*self._headers, *trace_headers().items()]
            response = getattr(self._stub, method)(request, timeout=timeout_s, metadata=headers)
        except grpc.RpcError as error:
            raise UnavailableError(f"Milvus failed with {error.code().name}: {error.details()}") from None
        status = getattr(response, "status", response)
        if status.code or status.error_code:
            raise RefusedError(status.code, status.reason)
        return response


def parameters(**values: object) -> list[Any]:
    return [KeyValuePair(key=key, value=str(value)) for key, value in values.items()]


def columns(fields: Any) -> dict[str, Any]:
    """A response's scalar fields by name. Milvus leaves the kind of an empty one unset."""
    kinds = ((field, field.scalars.WhichOneof("data")) for field in fields)
    return {field.field_name: getattr(field.scalars, kind).data for field, kind in kinds if kind}


@cache  # every release's store shares one channel
def _stub(address: str, tls: Tls | None) -> Any:
    return MilvusServiceStub(open_channel(address, tls, options=_KEEPALIVE))
