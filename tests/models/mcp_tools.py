"""A real MCP server on loopback, made with the official SDK."""

import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

import uvicorn
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from starlette.responses import Response

from tests.installation import eventually
from tests.models.support import PNG

TOKEN = "mcp-token-1234"


@dataclass
class Served:
    url: str
    added: list = field(default_factory=list)


def _app(served):
    server = MCPServer("tools", log_level="CRITICAL")

    @server.tool(name="math.add")
    def add(a: int, b: int) -> dict[str, int]:
        """Adds two numbers."""
        served.added.append((a, b))
        return {"sum": a + b}

    @server.tool()
    def draw() -> Image:
        return Image(data=PNG, format="png")

    @server.tool()
    def complain() -> str:
        raise ToolError(f"The token {TOKEN} may not do that")

    app = server.streamable_http_app()

    async def guarded(scope, receive, send):
        is_known = (
            scope["type"] != "http" or (b"authorization", f"Bearer {TOKEN}".encode()) in scope["headers"]
        )
        await (app if is_known else Response(status_code=401))(scope, receive, send)

    return guarded


@contextmanager
def serving_tools():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        served = Served(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp")
        server = uvicorn.Server(uvicorn.Config(_app(served), log_config=None, ws="none", loop="asyncio"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        eventually(lambda: server.started)
        yield served
        server.should_exit = True
        thread.join()
