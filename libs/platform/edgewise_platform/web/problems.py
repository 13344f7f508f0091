"""The one place where errors become RFC 9457 problem documents."""

from http import HTTPStatus

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edgewise.models.common import FieldError, Problem
from edgewise_core.values import Json
from edgewise_core.values.model import faults
from edgewise_core.values.paths import pointer
from edgewise_core.values.wire import dump_json
from edgewise_platform import refusals
from edgewise_platform.database import is_outage
from edgewise_platform.refusals import Refusal

PROBLEM_JSON = "application/problem+json"

log = structlog.get_logger()

_STATUSES: dict[type[Refusal], int] = {
    refusals.Unreadable: 400,
    refusals.Unauthenticated: 401,
    refusals.Forbidden: 403,
    refusals.NotFound: 404,
    refusals.Conflict: 409,
    refusals.TooLarge: 413,
    refusals.Invalid: 422,
    refusals.PreconditionRequired: 428,
    refusals.TooFast: 429,
    refusals.Unavailable: 503,
}
# Python's own phrases differ between its releases.
_TITLES = {
    400: "Bad Request",
    401: "Unauthorized",
    403: "Forbidden",
    404: "Not Found",
    405: "Method Not Allowed",
    409: "Conflict",
    413: "Content Too Large",
    422: "Unprocessable Content",
    428: "Precondition Required",
    429: "Too Many Requests",
    500: "Internal Server Error",
    503: "Service Unavailable",
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "2"}}


def _problem(status: int, code: str, detail: str, **members: Json) -> Response:
    problem = Problem(title=_TITLES.get(status, "Error"), status=status, code=code, detail=detail, **members)
    return reply_with(problem)


def reply_with(problem: Problem) -> Response:
    return Response(dump_json(problem), problem.status, _HEADERS.get(problem.status), PROBLEM_JSON)


def reply_to(error: Exception) -> Response:
    if isinstance(error, Refusal):
        status = next(_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES)
        return _problem(status, error.code, error.detail, **error.members)
    if is_outage(error):
        log.warning("database_unavailable", error=repr(error))
        return _problem(503, "database_unavailable", "The database cannot be reached. Try again shortly.")
    log.error("request_failed", exc_info=error)
    return _problem(500, "internal_error", "Edgewise failed on this request. The server's log has the cause.")


class ProblemMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        can_reply = scope["type"] == "http"

        async def watched(message: Message) -> None:
            nonlocal can_reply
            can_reply = False
            await send(message)

        try:
            await self._app(scope, receive, watched)
        except Exception as error:
            if not can_reply:
                raise
            await reply_to(error)(scope, receive, send)


def install_problem_handlers(app: FastAPI) -> None:
    app.add_middleware(ProblemMiddleware)

    @app.exception_handler(RequestValidationError)
    async def invalid_request(_request: Request, error: RequestValidationError) -> Response:
        errors = [
            FieldError(pointer=pointer(at[1:]), detail=why)
            if at[0] == "body"
            else FieldError(parameter=str(at[1]), detail=why)
            for at, why in faults(error.errors())
        ]
        return reply_to(refusals.Invalid.fields("invalid_request", errors))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        if error.status_code == HTTPStatus.NO_CONTENT:
            return Response(status_code=error.status_code)
        code = {404: "route_not_found", 405: "method_not_allowed"}.get(error.status_code, "bad_request")
        detail = f"{request.method} {request.scope['path'][:200]!r}: {error.detail}. /docs lists the routes."
        response = _problem(error.status_code, code, detail)
        response.headers.update(error.headers or {})
        return response
