"""OpenTelemetry: a span for each call and its stages, under the caller's trace. No span holds what a caller wrote."""

import os
import time
from typing import Any, cast

from opentelemetry import propagate
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context

from placewise.call import Call, current_call
from placewise.serving.statuses import Method, status_of

MOST_STAGES = 64  # spans for one call


class Tracing:
    """The standard OTEL_ variables configure it."""

    def __init__(self) -> None:
        name = os.environ.get("OTEL_SERVICE_NAME", "placewise-gateway")
        self._provider = TracerProvider(resource=Resource.create({"service.name": name}))
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("placewise")

    def stop(self) -> None:
        self._provider.shutdown()

    def traced(self, name: str, method: Method) -> Method:
        def call(request: Any) -> Any:
            served = cast(Call, current_call.get())
            attributes = {"rpc.system.name": "grpc", "rpc.method": name}
            span = self._tracer.start_span(name, propagate.extract(served.headers), SpanKind.SERVER, attributes)
            inside, headers = set_span_in_context(span), dict[str, str]()
            propagate.inject(headers, inside)
            served.headers = headers
            try:
                return method(request)
            except Exception as error:
                span.set_status(StatusCode.ERROR, status_of(error)[0].name)
                raise
            finally:
                epoch_ns = time.time_ns() - time.monotonic_ns()
                for stage, start, end in served.stages[:MOST_STAGES] if span.is_recording() else ():
                    part = self._tracer.start_span(stage, inside, start_time=epoch_ns + int(start * 1e9))
                    part.end(epoch_ns + int(end * 1e9))
                span.end()

        return call
