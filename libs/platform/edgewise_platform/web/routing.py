"""Strict routes: whatever is accepted can be stored and given back, and no parameter is ignored."""

import asyncio
import re
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import cached_property
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import APIRoute
from pydantic import TypeAdapter

from edgewise.intake import refuse_oversized
from edgewise.models.common import FieldError, Problem
from edgewise_core.language.checking import did_you_mean
from edgewise_core.values import Json, TooDeep
from edgewise_core.values.limits import Limits
from edgewise_core.values.wire import dump_as, load_foreign
from edgewise_platform.fairness.threads import LARGE_BYTES, is_large
from edgewise_platform.refusals import Invalid, TooLarge, Unauthenticated, Unreadable, over_limit, too_deep
from edgewise_platform.web.callers import caller_of
from edgewise_platform.web.large_bodies import spare_the_loop, written_reply

FILE_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "description": "The file as it was saved. Its format is found from its content.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
"""How the OpenAPI document describes a route that takes a file."""
JSON_OR_FILE_BODY = {"requestBody": {"content": FILE_BODY["requestBody"]["content"]}}
"""For a route that also has a JSON body. If it is sent a file, that body is `{}`: see `file_in`."""

_FILE = "edgewise.file"
_FILE_TYPES = re.compile(r"csv|separated-values|nd-?json|json-?l|octet-stream|spreadsheet|excel")
_ONE_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:\Z|\{(?![^\n]*\}[ \t\r]*+\n\s*+\{))")


def is_file(content_type: str, body: bytes) -> bool:
    """As against a JSON request. `curl` says that either is a form, so then the content decides."""
    if _FILE_TYPES.search(media_type := content_type.lower().partition(";")[0]):
        return True
    return "json" not in media_type and not _ONE_OBJECT.match(body)


def file_in(request: Request) -> bytes | None:
    file: bytes | None = request.scope.get(_FILE)
    return file


def parse_body(body: bytes, limits: Limits) -> Json:
    try:
        return load_foreign(body.removeprefix(b"\xef\xbb\xbf") or b"{}", limits.max_nesting)
    except ValueError as error:
        if isinstance(error, TooDeep) or "recursion limit" in str(error):
            raise too_deep(limits) from None
        raise Unreadable("invalid_json", f"The body is not valid JSON: {error}.") from None


class _ParsedRequest(Request):
    """Is JSON whatever its Content-Type, as `curl -d` and many others send the wrong one."""

    def __init__(self, request: Request, body: bytes, parsed: Json) -> None:
        headers = [header for header in request.scope["headers"] if header[0] != b"content-type"]
        request.scope["headers"] = [*headers, (b"content-type", b"application/json")]
        super().__init__(request.scope, request.receive)
        self._json = parsed
        self._body = body or b"{}"


async def _parsed(request: Request, body: bytes) -> Request:
    limits = request.app.state.settings
    is_large.set(len(body) > LARGE_BYTES)
    if not is_large.get():
        return _ParsedRequest(request, body, parse_body(body, limits))
    with suppress(Unauthenticated):
        caller_of(request)  # so that the thread is its tenant's
    return _ParsedRequest(request, body, await asyncio.to_thread(parse_body, body, limits))


class _StrictRoute(APIRoute):
    takes_any_query = False

    @cached_property
    def _reply_type(self) -> TypeAdapter[Json]:
        return TypeAdapter(self.response_model)

    def _write_reply(self, reply: Json, **_options: object) -> bytes:
        written = written_reply.get()
        return written[1] if written and written[0] is reply else dump_as(self._reply_type, reply)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        if self.response_field:  # a response class of our own would get long numbers as strings already
            vars(self.response_field)["serialize_json"] = self._write_reply
        spare_the_loop(self.dependant, self._write_reply if self.response_field else None)
        handle = super().get_route_handler()
        is_query_checked = not self.takes_any_query
        takes_either = self.openapi_extra == JSON_OR_FILE_BODY
        known = {field.alias for field in get_flat_params(self.dependant)}

        async def handle_strictly(request: Request) -> Response:
            if (
                is_query_checked
                and request.scope["query_string"]
                and (unknown := sorted(request.query_params.keys() - known))
            ):
                detail = f"{did_you_mean(unknown[0], known)}This route has no such parameter"
                raise Invalid.fields("invalid_request", [FieldError(parameter=unknown[0], detail=detail)])
            if not self.body_field:
                return await handle(request)
            body = await request.body()
            return await handle(await _parsed(request, _unless_file(request, body) if takes_either else body))

        return handle_strictly


def _unless_file(request: Request, body: bytes) -> bytes:
    content_type = request.headers.get("content-type", "")
    if content_type.lower().startswith("multipart/form-data"):
        raise Invalid(
            "invalid_request", "Send the file itself as the body, not a form: curl --data-binary @a.csv"
        )
    if is_file(content_type, body):
        request.scope[_FILE] = body
        return b""
    if len(body) > (limit := request.app.state.settings.max_body_bytes):  # the gateway allowed for a file
        raise over_limit("max_body_bytes", f"The body is over {limit:,} bytes. Send a file instead", TooLarge)
    return body


class _RouteForStrangers(_StrictRoute):
    """Other products add parameters of their own to the addresses that they call."""

    takes_any_query = True


def router(tag: str, *, takes_any_query: bool = False) -> APIRouter:
    # Declaring 4XX also replaces FastAPI's own description of a 422.
    problems: dict[int | str, dict[str, Any]] = {
        "4XX": {"model": Problem, "description": "The request was refused"},
        "5XX": {"model": Problem, "description": "The server could not answer"},
    }
    return APIRouter(
        tags=[tag],
        generate_unique_id_function=lambda route: route.name,
        route_class=_RouteForStrangers if takes_any_query else _StrictRoute,
        responses=problems,
    )


async def _within_canvas_limits(request: Request) -> None:
    refuse_oversized(await request.json(), request.app.state.settings)


CANVAS_LIMITS = Depends(_within_canvas_limits)
"""For a route whose body is a canvas."""
