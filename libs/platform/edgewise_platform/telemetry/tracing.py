"""Ties work to the request that caused it: always by that request's id, and by a trace if one is exported.

Without a collector in the settings, the OpenTelemetry SDK is not imported and no span is made.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from importlib.metadata import version

from opentelemetry import trace
from opentelemetry.trace import INVALID_SPAN, Span, SpanKind, Tracer
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from edgewise_platform.settings import SetupError

REQUEST_ID_HEADER = "x-request-id"

Origin = Mapping[str, str]
"""The headers that name a request and its trace. They travel with calls, events and queued runs."""

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_PROPAGATOR = TraceContextTextMapPropagator()
_NO_SPAN = nullcontext(INVALID_SPAN)
_tracer: Tracer | None = None


def is_tracing() -> bool:
    return _tracer is not None


def current_origin() -> Origin:
    origin = {REQUEST_ID_HEADER: known} if (known := request_id.get()) else {}
    if _tracer:
        _PROPAGATOR.inject(origin)
    return origin


def log_fields() -> dict[str, str]:
    fields = {"request_id": known} if (known := request_id.get()) else {}
    if _tracer and (context := trace.get_current_span().get_span_context()).is_valid:
        fields["trace_id"] = trace.format_trace_id(context.trace_id)
    return fields


def span(
    name: str,
    attributes: Mapping[str, str | int] | None = None,
    kind: SpanKind = SpanKind.INTERNAL,
    origin: Origin | None = None,
) -> AbstractContextManager[Span]:
    """Within the current span, unless it has an origin elsewhere."""
    if _tracer is None:
        return _NO_SPAN
    parent = None if origin is None else _PROPAGATOR.extract(origin)
    # An exception's text may quote a secret or a user's data, so it stays in the log.
    return _tracer.start_as_current_span(
        name, parent, kind, attributes, record_exception=False, set_status_on_exception=False
    )


@contextmanager
def continuing(origin: Origin, name: str, attributes: Mapping[str, str | int]) -> Iterator[None]:
    """For work that a request left in a queue or a stream."""
    token = request_id.set(origin.get(REQUEST_ID_HEADER))
    try:
        with span(name, attributes, SpanKind.CONSUMER, origin):
            yield
    finally:
        request_id.reset(token)


def _otlp_setting(name: str) -> str | None:
    return os.getenv(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or os.getenv(f"OTEL_EXPORTER_OTLP_{name}")


@contextmanager
def exporting_traces(service_name: str) -> Iterator[None]:
    """As the standard OTEL_* settings say. What is still unsent at the end is sent then."""
    global _tracer  # noqa: PLW0603 - there is one for the process
    is_off = (
        os.getenv("OTEL_SDK_DISABLED", "").lower() == "true" or os.getenv("OTEL_TRACES_EXPORTER") == "none"
    )
    if is_off or not _otlp_setting("ENDPOINT"):
        yield
        return
    if (protocol := _otlp_setting("PROTOCOL")) not in (None, "", "http/protobuf"):
        raise SetupError(
            f"Traces are sent as http/protobuf, not {protocol}. Set OTEL_EXPORTER_OTLP_PROTOCOL."
        )

    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter  # noqa: PLC0415
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource  # noqa: PLC0415
    from opentelemetry.sdk.trace import TracerProvider  # noqa: PLC0415
    from opentelemetry.sdk.trace.export import BatchSpanProcessor  # noqa: PLC0415

    defaults = Resource.create({"service.name": service_name, "service.version": version("edgewise")})
    # Not made the global provider, or libraries would add spans that hold paths and arguments.
    provider = TracerProvider(resource=defaults.merge(OTELResourceDetector().detect()))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    _tracer = provider.get_tracer("edgewise")
    try:
        yield
    finally:
        _tracer = None
        provider.shutdown()
