"""One server for both transports. Importing this loads the SDK."""

import logging
import sys
from importlib.metadata import version
from io import TextIOWrapper
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import BaseModel
from starlette.types import Receive, Scope, Send

from edgewise import Client, EdgewiseError, Refused
from edgewise.models.runs import Run
from edgewise_assistant.mcp.published import PREFIX, published_tools, run_published
from edgewise_assistant.tools.bench import Bench
from edgewise_assistant.tools.briefs import brief, compact
from edgewise_assistant.tools.consent import Consent
from edgewise_assistant.tools.tool import Tool
from edgewise_assistant.tools.toolbox import GUIDE, TOOLS, find_tool
from edgewise_core.values import JsonObject
from edgewise_core.values.wire import as_plain
from edgewise_platform.marked_numbers import marked, marked_message, unmarked, unmarked_text

# It would announce its start and its end with every request.
logging.getLogger(StreamableHTTPSessionManager.__module__).setLevel(logging.WARNING)


def _listed(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.described.description,
        input_schema=tool.described.input_schema,
        annotations=types.ToolAnnotations(read_only_hint=tool.read_only),
    )


def _server(client: Client, consent: Consent) -> Server[Any]:
    async def list_tools(_context: ServerRequestContext[Any], _params: object) -> types.ListToolsResult:
        try:
            return types.ListToolsResult(
                tools=[*map(_listed, TOOLS.values()), *await published_tools(client)]
            )
        except EdgewiseError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None

    async def call_tool(
        _context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        arguments, bench = unmarked(call.arguments or {}), Bench(client, consent=consent)
        try:
            if call.name.startswith(PREFIX):
                reply: BaseModel = await run_published(bench, call.name, arguments)
            else:
                reply = await find_tool(call.name).use(bench, arguments)
        except EdgewiseError as error:
            said = compact(error.problem) if isinstance(error, Refused) else str(error)
            return types.CallToolResult(content=[types.TextContent(text=said)], is_error=True)
        return types.CallToolResult(
            content=[types.TextContent(text=compact(brief(reply)))],
            structured_content=marked(_structured(reply)),
            is_error=isinstance(reply, Run) and reply.status in ("failed", "cancelled"),
        )

    return Server(
        "edgewise",
        version=version("edgewise"),
        instructions=GUIDE,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _structured(reply: BaseModel) -> JsonObject:
    """A masked output no longer fits the contract, by which the tool is typed."""
    plain: JsonObject = as_plain(reply)
    if isinstance(reply, Run) and reply.masked:
        return plain | {"output": None, "masked_output": plain["output"]}
    return plain


class _Console(anyio.AsyncFile[str]):
    """Standard input or output, with long numbers marked while the SDK has them."""

    async def readline(self) -> str:
        line = await super().readline()
        return marked_message(line.encode(), "params", "arguments").decode()

    async def write(self, text: Any) -> int:  # noqa: ANN401 - as the base class has it
        return await super().write(unmarked_text(text.encode()).decode())


async def serve_stdio(client: Client, *, allow_runs: bool, allow_publishing: bool) -> None:
    client.mask_sensitive_fields()
    how = "The person can start `edgewise mcp` with --allow-runs or --allow-publishing."
    server = _server(client, Consent(allow_runs, allow_publishing, how))
    stdin = TextIOWrapper(sys.stdin.buffer, encoding="utf-8", errors="replace")
    stdout = TextIOWrapper(sys.stdout.buffer, encoding="utf-8", newline="\n")
    async with stdio_server(_Console(stdin), _Console(stdout)) as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


async def serve_request(
    client: Client, consent: Consent, max_body_bytes: int, scope: Scope, receive: Receive, send: Send
) -> None:
    """Nothing outlives the request, so any process can take the next, and each has its own rights."""
    manager = StreamableHTTPSessionManager(
        _server(client, consent), json_response=True, stateless=True, max_request_body_size=max_body_bytes
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)
