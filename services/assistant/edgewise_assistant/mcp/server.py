"""One server for both transports. Importing this loads the SDK."""

import logging
from importlib.metadata import version
from typing import Any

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
        arguments, bench = call.arguments or {}, Bench(client, consent=consent)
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
            structured_content=reply.model_dump(mode="json"),
            is_error=isinstance(reply, Run) and reply.status in ("failed", "cancelled"),
        )

    return Server(
        "edgewise",
        version=version("edgewise"),
        instructions=GUIDE,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def serve_stdio(client: Client, *, allow_runs: bool, allow_publishing: bool) -> None:
    how = "The person can start `edgewise mcp` with --allow-runs or --allow-publishing."
    server = _server(client, Consent(allow_runs, allow_publishing, how))
    async with stdio_server() as (reading, writing):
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
