"""The one layer that gives each request an id, and counts, logs and traces it.

Every request pays for it, so it is plain ASGI. It names a request by its route's template and never by its
path, which may hold a token.
"""

import hmac
import logging
import os
import re
from contextlib import suppress
from functools import cache
from http import HTTPMethod, HTTPStatus
from time import perf_counter

import structlog
from opentelemetry.trace import Span, SpanKind, StatusCode
from prometheus_client import Counter, Gauge, Histogram
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edgewise_core.values.wire import load_json
from edgewise_platform.refusals import Unauthenticated
from edgewise_platform.settings import Settings
from edgewise_platform.telemetry import metrics, tracing
from edgewise_platform.web.problems import reply_to

log = structlog.get_logger()

ROUTE_HEADER = b"x-edgewise-route"
"""How a service in another process tells the gateway which template matched."""
ROUTE_KEY = "edgewise.route"
"""In a request's scope, the template if no FastAPI route of this process matched."""

_ID_HEADER = tracing.REQUEST_ID_HEADER.encode()
_USABLE_ID = re.compile(rb"[\w.:/+=@-]{1,128}")
_METHODS = frozenset(method.value for method in HTTPMethod)
_CALLER_LEFT = 499

_LABELS = ("service", "method", "route")
_REQUESTS = Counter("edgewise_http_requests", "Requests that have ended.", (*_LABELS, "status"))
_SECONDS = Histogram(
    "edgewise_http_request_seconds", "Time until the reply begins.", _LABELS, buckets=metrics.SECONDS_BUCKETS
)
_IN_FLIGHT = Gauge("edgewise_http_requests_in_flight", "Requests under way, open event streams included.")


@cache
def _series(service: str, method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(service, method, route, status), _SECONDS.labels(service, method, route)


class _Exchange:
    """One request, as seen from its reply."""

    __slots__ = ("_began", "_names_route", "_scope", "_send", "code", "id", "seconds", "status")

    def __init__(self, scope: Scope, send: Send, *, names_route: bool) -> None:
        self._scope, self._send, self._names_route = scope, send, names_route
        self._began = perf_counter()
        self.id, self.status, self.seconds = _id_of(scope), _CALLER_LEFT, 0.0
        self.code: str | None = None

    @property
    def method(self) -> str:
        method: str = self._scope["method"]
        return method if method in _METHODS else "OTHER"

    @property
    def route(self) -> str:
        matched = self._scope.get("route")
        template: str = matched.path if matched else self._scope.get(ROUTE_KEY, "unrouted")
        return template

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status, self.seconds = message["status"], perf_counter() - self._began
            headers = message["headers"] = [*message.get("headers", ()), (_ID_HEADER, self.id)]
            if self._names_route:
                headers.append((ROUTE_HEADER, self.route.encode()))
        elif self.status >= HTTPStatus.BAD_REQUEST:
            with suppress(ValueError, LookupError, TypeError):  # not a problem document
                self.code = load_json(message["body"])["code"]
        await self._send(message)


def _id_of(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == _ID_HEADER and _USABLE_ID.fullmatch(value):
            return bytes(value)
    return os.urandom(16).hex().encode()


class Observed:
    """Wraps all that a process serves, and adds `GET /metrics`."""

    def __init__(self, app: ASGIApp, service: str, settings: Settings, *, is_behind_gateway: bool) -> None:
        self._app = app
        self._service = service
        self._is_behind_gateway = is_behind_gateway
        self._token = settings.metrics_token
        self._logs_all = settings.log_level == "debug"
        self._in_flight = 0
        _IN_FLIGHT.set_function(lambda: self._in_flight)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._metrics if scope["path"] == "/metrics" and scope["method"] == "GET" else self._app
        exchange = _Exchange(scope, send, names_route=self._is_behind_gateway)
        token = tracing.request_id.set(exchange.id.decode())
        origin = Headers(scope=scope) if tracing.is_tracing() else None
        self._in_flight += 1
        with tracing.span(exchange.method, None, SpanKind.SERVER, origin) as span:
            try:
                await app(scope, receive, exchange.send)
            finally:
                self._in_flight -= 1
                self._record(exchange, span)
                tracing.request_id.reset(token)

    def _record(self, exchange: _Exchange, span: Span) -> None:
        method, route, status = exchange.method, exchange.route, exchange.status
        requests, seconds = _series(self._service, method, route, status)
        requests.inc()
        if exchange.seconds:
            seconds.observe(exchange.seconds)
        if span.is_recording():
            _describe(span, exchange)
        if self._logs_all or status >= HTTPStatus.BAD_REQUEST:
            log.log(
                _level_for(status),
                "request",
                method=method,
                route=route,
                status=status,
                code=exchange.code,
                seconds=round(exchange.seconds, 6),
            )

    async def _metrics(self, scope: Scope, receive: Receive, send: Send) -> None:
        """They cover all tenants, so no tenant's key opens them, and their token opens nothing else."""
        scope[ROUTE_KEY] = "/metrics"
        presented = Headers(scope=scope).get("authorization", "").partition(" ")[2].encode("latin-1")
        if self._token and hmac.compare_digest(presented, self._token.get_secret_value().encode()):
            reply = Response(await metrics.exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
        else:
            detail = "Metrics need the token in EDGEWISE_METRICS_TOKEN, as Authorization: Bearer TOKEN."
            reply = reply_to(Unauthenticated("unauthenticated", detail))
        await reply(scope, receive, send)


def _level_for(status: int) -> int:
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return logging.WARNING
    return logging.INFO if status >= HTTPStatus.BAD_REQUEST else logging.DEBUG


def _describe(span: Span, exchange: _Exchange) -> None:
    span.update_name(f"{exchange.method} {exchange.route}")
    span.set_attributes(
        {
            "http.request.method": exchange.method,
            "http.route": exchange.route,
            "http.response.status_code": exchange.status,
            "edgewise.request_id": exchange.id.decode(),
        }
    )
    if exchange.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        span.set_status(StatusCode.ERROR, exchange.code)
