from typing import Annotated

from fastapi import Header, Request

from edgewise.models.assistant import ToolArguments, ToolDescription, ToolReply
from edgewise.models.common import Page
from edgewise_assistant.parts import Assistant
from edgewise_assistant.tools.bench import Bench
from edgewise_assistant.tools.toolbox import TOOLS, find_tool
from edgewise_core.values.wire import as_plain
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("tools")


@routes.get("/tools")
async def list_tools(_caller: Viewer) -> Page[ToolDescription]:
    return Page(items=[tool.described for tool in TOOLS.values()])


@routes.post("/tools/{name}")
async def use_tool(
    _caller: Viewer,
    name: str,
    body: ToolArguments,
    request: Request,
    assistant: Assistant,
    idempotency_key: Annotated[str | None, Header()] = None,
) -> ToolReply:
    """A tool calls the API with your rights, and its reply or refusal is the API's."""
    # A tool makes one change at most, so the key can pass to the route that makes it.
    async with assistant.client_for(request, idempotency_key) as client:
        reply = await find_tool(name).use(Bench(client), body.root)
    return ToolReply(as_plain(reply))
