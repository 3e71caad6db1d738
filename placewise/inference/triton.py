"""Inference in NVIDIA Triton, over gRPC."""

import json
import math
import time
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import grpc
import numpy as np
from numpy.typing import NDArray
from tritonclient.grpc import service_pb2, service_pb2_grpc
from tritonclient.utils import np_to_triton_dtype

from placewise.breaker import Breaker
from placewise.call import current_call, trace_headers, while_awaited
from placewise.channels import open_channel
from placewise.errors import UnavailableError
from placewise.inference import ModelInputs, Pad
from placewise.inference.batches import Batch, gather
from placewise.inference.served import Served
from placewise.settings import Settings

IN_FLIGHT = 4  # of one call's parts: enough to keep Triton busy, and few enough that none waits long behind the others
BULK_PRIORITY = 2  # Triton serves the default, 1, first
BULK_PATIENCE_S = 60.0  # for one part
RETRY_PAUSE_S = 0.25

_RETRY = {"maxAttempts": 2, "initialBackoff": "0.005s", "maxBackoff": "0.005s", "backoffMultiplier": 1}
_SERVICE_CONFIG = {  # calls go to each of a name's addresses in turn, and to the next if one is leaving or full
    "loadBalancingConfig": [{"round_robin": {}}],
    "methodConfig": [{"name": [{}], "retryPolicy": {**_RETRY, "retryableStatusCodes": ["UNAVAILABLE"]}}],
}
_OPTIONS: dict[str, Any] = {"grpc.service_config": json.dumps(_SERVICE_CONFIG)}


class TritonModel:
    """A `Model` that asks for one version alone. Nothing connects before the first call."""

    def __init__(self, served: Served, settings: Settings) -> None:
        self._served, self._address, self._timeout_s = served, settings.triton_address, settings.backend_timeout_s
        self._infer = _connect(settings).ModelInfer
        self._breaker = Breaker(f"Triton's {served.name}", self._timeout_s)

    def encode(self, lengths: Sequence[int], pad: Pad) -> NDArray[np.float32]:
        batches = self._served.batching.cut(lengths)
        with self._breaker.attempt() as timeout_s:
            try:
                if len(batches) == 1:  # a future would start a thread
                    return _vectors(self._infer(self._request(pad(*batches[0])), timeout_s, _headers()))
                outputs = self._send_all(batches, pad)
            except grpc.RpcError as error:
                raise self._explain(error) from error
        return gather(batches, outputs)

    def _send_all(self, batches: Sequence[Batch], pad: Pad) -> list[NDArray[np.float32]]:
        """Each part has the timeout to itself, so only the caller's deadline limits their number."""
        expires = call.expires if (call := current_call.get()) else math.inf
        outputs, flying = [], deque[Any]()
        try:
            for batch in while_awaited(batches):
                timeout_s = min(self._timeout_s, expires - time.monotonic())
                flying.append(self._infer.future(self._request(pad(*batch)), timeout_s, _headers()))
                if len(flying) == IN_FLIGHT:
                    outputs.append(_vectors(flying.popleft().result()))
            return outputs + [_vectors(part.result()) for part in while_awaited(flying)]
        finally:
            for part in flying:
                part.cancel()

    def _request(self, inputs: ModelInputs) -> Any:
        request = service_pb2.ModelInferRequest(model_name=self._served.name, model_version=str(self._served.version))
        for name, array in inputs.items():
            request.inputs.add(name=name, datatype=np_to_triton_dtype(array.dtype), shape=array.shape)
            request.raw_input_contents.append(array.tobytes())
        return request

    def _explain(self, error: grpc.RpcError) -> UnavailableError:
        name, version, _ = self._served
        if _is_missing(error):
            problem = f"does not serve version {version} of {name}: add it with `placewise triton publish`"
        elif error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
            problem = f"did not run {name} in time: give it more capacity, or raise PLACEWISE_BACKEND_TIMEOUT_S"
        else:
            problem = f"could not run {name} ({error.details()}): check that it is up and has the capacity"
        return UnavailableError(f"Triton at {self._address} {problem}")


class BulkTritonModel(TritonModel):
    """For building a release: it yields to queries, and waits out a full queue, a stall or a restart.

    The builder's threads keep several calls in flight.
    """

    def encode(self, lengths: Sequence[int], pad: Pad) -> NDArray[np.float32]:
        batches = self._served.batching.cut(lengths)
        return gather(batches, [self._persist(pad(*batch)) for batch in batches])

    def _persist(self, inputs: ModelInputs) -> NDArray[np.float32]:
        request, give_up = self._request(inputs), time.monotonic() + BULK_PATIENCE_S
        request.parameters["priority"].uint64_param = BULK_PRIORITY
        while True:
            try:
                return _vectors(self._infer(request, give_up - time.monotonic()))
            except grpc.RpcError as error:
                if time.monotonic() + 2 * RETRY_PAUSE_S > give_up:
                    raise self._explain(error) from error
                time.sleep(RETRY_PAUSE_S)


class Statistics(NamedTuple):
    """Since one Triton process started, over all of a model's versions."""

    rows: int
    batches: int

    def mean_batch(self, since: "Statistics") -> float:
        return (self.rows - since.rows) / max(1, self.batches - since.batches)


def read_statistics(settings: Settings, model: str = "encoder") -> Statistics:
    request = service_pb2.ModelStatisticsRequest(name=model)
    versions = _connect(settings).ModelStatistics(request, settings.backend_timeout_s).model_stats
    return Statistics(sum(each.inference_count for each in versions), sum(each.execution_count for each in versions))


def _connect(settings: Settings) -> Any:
    tls = settings.tls_files() if settings.triton_tls else None
    return service_pb2_grpc.GRPCInferenceServiceStub(open_channel(settings.triton_address or "", tls, options=_OPTIONS))


def _headers() -> tuple[tuple[str, str], ...]:
    return tuple(trace_headers().items())


def _vectors(response: Any) -> NDArray[np.float32]:
    return np.frombuffer(response.raw_output_contents[0], np.float32).reshape(response.outputs[0].shape).copy()


def _is_missing(error: grpc.RpcError) -> bool:
    """Triton's status code for it differs from version to version."""
    return error.code() is grpc.StatusCode.NOT_FOUND or "unknown model" in (error.details() or "")
