"""The tools of an MCP server. Importing this loads the SDK."""

import asyncio
import mimetypes
import re
from base64 import b64decode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import cast
from urllib.parse import quote

import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from edgewise_core.values import (
    Json,
    JsonObject,
    NodeFailure,
    TransientFailure,
    as_text,
    check_shape,
    preview,
)
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.effects.tools.mcp_numbers import mark_reply, unmark_request
from edgewise_executor.effects.tools.source import ToolResult
from edgewise_executor.store.files.store import Files, as_value
from edgewise_platform.egress.rule import EgressRule
from edgewise_platform.llm import Tool
from edgewise_platform.llm.guarded import GuardedTransport
from edgewise_platform.llm.http import http_client
from edgewise_platform.marked_numbers import marked, unmarked

_MOST_PAGES = 20
_MAX_NESTING = 32
_CLOSING_SECONDS = 2
_ORIGIN = re.compile(r"[^/]*//[^/?#]*")
_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
_HEADER = re.compile(r"[A-Za-z0-9_-]+: [!-~]([ -~]*[!-~])?")


def _filled_in(url: str, auth: Json) -> tuple[str, Json]:
    """The address with the fields of `auth` that it names after its host, and the other fields."""
    start = _ORIGIN.match(url)
    origin = start[0] if start else url
    if not (names := set(_PLACEHOLDER.findall(rest := url.removeprefix(origin)))):
        return url, auth
    fields = auth if isinstance(auth, dict) else {}
    if lacking := [name for name in names if not isinstance(fields.get(name), str)]:
        raise NodeFailure("wrong_type", f"The mcp_auth has no text for the mcp_url's {{{min(lacking)}}}.")
    filled = _PLACEHOLDER.sub(lambda found: quote(fields[found[1]], safe="%"), rest)
    return origin + filled, {name: value for name, value in fields.items() if name not in names}


def _headers(auth: Json) -> dict[str, str]:
    given = {"Authorization": f"Bearer {auth}"} if auth and isinstance(auth, str) else auth or {}
    if not isinstance(given, dict) or not all(
        isinstance(value, str) and _HEADER.fullmatch(f"{name}: {value}") for name, value in given.items()
    ):
        message = "The mcp_auth should be a token or an object of headers, each on one line of plain ASCII."
        raise NodeFailure("wrong_type", message)
    return given


class McpServer:
    """One session, opened on first use. A task of its own holds it, so that its faults cancel no caller."""

    def __init__(self, url: str, auth: Json, rule: EgressRule, files: Files) -> None:
        self._url, rest = _filled_in(url, auth)
        self._headers = _headers(rest)
        self._rule = rule
        self._files = files
        self._holder: asyncio.Task[None] | None = None
        self._opened: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._closing = asyncio.Event()
        self._refusal: httpx2.Response | None = None

    async def tools(self) -> list[Tool]:
        found, cursor = list[Tool](), None
        async with self._session() as client:
            for _ in range(_MOST_PAGES):
                page = await client.list_tools(cursor=cursor)
                check_shape([tool.input_schema for tool in page.tools], _MAX_NESTING)
                found += (
                    Tool(tool.name, tool.description or "", unmarked(tool.input_schema))
                    for tool in page.tools
                )
                if not (cursor := page.next_cursor):
                    return found
        raise NodeFailure("mcp_failed", f"The MCP server lists over {_MOST_PAGES} pages of tools.")

    async def use(self, call: EffectCall, name: str, arguments: JsonObject) -> ToolResult:
        await call.secrets.permit(self._url, arguments)
        meta = cast("types.RequestParamsMeta", {"idempotency_key": call.idempotency_key})
        async with self._session() as client:
            reply = await client.call_tool(name, marked(arguments), meta=meta)
            check_shape(reply.structured_content, _MAX_NESTING)
            parts = [_part(block) for block in reply.content]
        text = "\n".join(part for part in parts if isinstance(part, str))
        if reply.is_error:
            raise NodeFailure("tool_failed", f"The tool {name} failed: {preview(text, 1000)}")
        files = []
        for number, (content, media_type) in enumerate((p for p in parts if not isinstance(p, str)), 1):
            file_name, key = (
                f"file-{number}{mimetypes.guess_extension(media_type) or ''}",
                f"{call.idempotency_key}:{number}",
            )
            saved = await self._files.save(
                call.tenant_id,
                file_name,
                call.secrets.redactor.content(content),
                media_type,
                run_id=call.run_id,
                is_sensitive=call.is_sensitive,
                key=key,
            )
            files.append(as_value(saved))
        result = text if reply.structured_content is None else unmarked(reply.structured_content)
        return ToolResult(result, text or as_text(result), files)

    async def aclose(self) -> None:
        if self._holder:
            self._closing.set()
            try:
                await asyncio.wait([self._holder], timeout=_CLOSING_SECONDS if self._opened.done() else 0)
            finally:
                self._holder.cancel()

    async def _hold(self) -> None:
        async def watch(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._refusal = response if response.is_error else None

        try:
            async with http_client(GuardedTransport(self._rule), self._headers) as http:
                http.event_hooks["request"].append(unmark_request)
                http.event_hooks["response"] += (watch, mark_reply)
                transport = streamable_http_client(self._url, http_client=http, max_sse_event_size=None)
                # The SDK would check results with the server's own patterns, which can take any time.
                async with Client(transport, cache=None, validate_tool_results=False) as client:
                    self._opened.set_result(client)
                    await self._closing.wait()
        except Exception as error:  # noqa: BLE001 - whoever waits reports it; later calls find the session closed
            if not self._opened.done():
                self._opened.set_exception(error)

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[Client]:
        self._holder = self._holder or asyncio.create_task(self._hold())
        try:
            yield await self._opened
        except Exception as error:  # noqa: BLE001 - a foreign server can make the SDK raise nearly anything
            raise self._failure(error) from None

    def _failure(self, error: BaseException) -> NodeFailure:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, NodeFailure):
            return error
        if isinstance(error, httpx2.TransportError | ConnectionClosedError):
            return TransientFailure(
                "connection_failed", f"No reply from the MCP server ({type(error).__name__})."
            )
        why = preview(error.message if isinstance(error, MCPError) else str(error), 300)
        if self._refusal is None:
            return NodeFailure("mcp_failed", f"The MCP server's reply cannot be used: {why}")
        is_transient = (
            self._refusal.is_server_error or self._refusal.status_code == httpx2.codes.TOO_MANY_REQUESTS
        )
        message = f"The MCP server replied {self._refusal.status_code}: {why}"
        return (TransientFailure if is_transient else NodeFailure)("mcp_failed", message)


def _part(block: types.ContentBlock) -> str | tuple[bytes, str]:
    """Text, or a file's content and media type."""
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ImageContent() | types.AudioContent():
            return b64decode(block.data), block.mime_type
        case types.EmbeddedResource(resource=types.BlobResourceContents() as blob):
            return b64decode(blob.blob), blob.mime_type or ""
    return block.model_dump_json(exclude_none=True)
