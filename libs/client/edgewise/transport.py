"""Typed calls over HTTP, with foreign errors translated once."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from datetime import date, datetime
from types import TracebackType
from typing import Self, TypeVar
from urllib.parse import quote

import httpx
from httpx_sse import aconnect_sse
from pydantic import BaseModel

from edgewise.errors import EdgewiseError, Refused, Unreachable
from edgewise.models.common import Page, Paged, Problem
from edgewise.numbers import sendable
from edgewise_core.values import Json
from edgewise_core.values.numbers import parse_fraction
from edgewise_core.values.wire import dump_json, load_json

_Reply = TypeVar("_Reply", bound=BaseModel)
_Paged = TypeVar("_Paged", bound=Paged)
_Item = TypeVar("_Item")

_MOST_RECONNECTS = 60
_RECONNECT_SECONDS = 1
UNSEEN = {"Edgewise-Unseen": "true"}
"""The header of a request that a program makes for itself, and whose reply its user does not read."""
MASKED_HEADER = "edgewise-masked"
"""On a request whose reply a model will read. Sensitive fields are then masked, whatever the key may see."""


def route(*segments: object) -> str:
    """Whatever a segment contains, it stays one segment."""
    return "".join(f"/{quote(str(segment), safe='').replace('.', '%2E')}" for segment in segments)


def given(**fields: Json) -> dict[str, Json]:
    return {
        name: value.isoformat() if isinstance(value, date | datetime) else value
        for name, value in fields.items()
        if value is not None
    }


class Transport:
    def __init__(self, http: httpx.AsyncClient, parse_float: Callable[[str], Json] = parse_fraction) -> None:
        self._http = http
        self._parse_float = parse_float

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        await self.aclose()

    @property
    def url(self) -> str:
        return str(self._http.base_url).rstrip("/")

    def mask_sensitive_fields(self) -> None:
        """From now on it gets runs as a viewer would. For a program that hands them to a model."""
        self._http.headers[MASKED_HEADER] = "true"

    async def aclose(self) -> None:
        await self._http.aclose()

    async def send(
        self,
        method: str,
        path: str,
        body: Json = None,
        *,
        params: Mapping[str, Json] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> httpx.Response:
        """Bytes go as a file, and anything else as JSON."""
        is_file = isinstance(body, bytes)
        content = body if is_file or body is None else dump_json(sendable(body))
        kind = {"Content-Type": "application/octet-stream" if is_file else "application/json"}
        try:
            response = await self._http.request(
                method, path, content=content, params=params, headers=kind | dict(headers or {})
            )
        except httpx.TransportError as error:
            raise self._unreachable(error) from error
        if not response.is_success:
            raise Refused(self._problem_in(response))
        return response

    async def call(
        self,
        reply: type[_Reply],
        method: str,
        path: str,
        body: Json = None,
        *,
        params: Mapping[str, Json] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> _Reply:
        response = await self.send(method, path, body, params=params, headers=headers)
        try:
            return self._read(reply, response.content)
        except ValueError as error:
            raise EdgewiseError(f"{response.url} did not reply as Edgewise does.") from error

    async def replies(self, reply: type[_Paged], path: str, **params: Json) -> AsyncIterator[_Paged]:
        """Each page of a list."""
        cursor = None
        while True:
            page = await self.call(reply, "GET", path, params=given(**params, cursor=cursor))
            yield page
            if (cursor := page.next_cursor) is None:
                return

    async def items(self, reply: type[Page[_Item]], path: str, **params: Json) -> AsyncIterator[_Item]:
        """Each item on each page."""
        async for page in self.replies(reply, path, **params):
            for item in page.items:
                yield item

    async def events(self, path: str, *, last: str) -> AsyncIterator[str]:
        """The data of each server-sent event, up to one of the type `last`. It reconnects by itself."""
        position: dict[str, str] = {}
        tries_left = 0
        while True:
            try:
                async with aconnect_sse(self._http, "GET", path, headers=dict(position)) as source:
                    if not source.response.is_success:
                        await source.response.aread()
                        raise Refused(self._problem_in(source.response))  # noqa: TRY301
                    tries_left = _MOST_RECONNECTS
                    async for event in source.aiter_sse():
                        position |= {"Last-Event-ID": event.id} if event.id else {}
                        if event.data:
                            yield event.data
                        if event.event == last:
                            return
            except Refused as refusal:
                if not tries_left or not httpx.codes.is_server_error(refusal.problem.status):
                    raise
            except httpx.TransportError as error:
                if not tries_left:
                    raise self._unreachable(error) from error
            tries_left -= 1
            await asyncio.sleep(_RECONNECT_SECONDS)

    def _read(self, reply: type[_Reply], text: str | bytes) -> _Reply:
        return reply.model_validate(load_json(text, self._parse_float), extra="allow", from_attributes=False)

    def _unreachable(self, error: httpx.TransportError) -> Unreachable:
        return Unreachable(f"No reply from {self._http.base_url}: {str(error) or repr(error)}")

    def _problem_in(self, response: httpx.Response) -> Problem:
        try:
            return Problem.model_validate(load_json(response.content, self._parse_float))
        except ValueError:  # a proxy on the way may have answered
            detail = f"{response.url} replied {response.status_code} {response.reason_phrase}."
            return Problem(
                title=response.reason_phrase, status=response.status_code, code="http_error", detail=detail
            )
