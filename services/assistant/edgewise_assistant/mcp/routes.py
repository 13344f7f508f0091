from functools import partial

from fastapi import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from edgewise_assistant.parts import Assistant, CallersClient
from edgewise_platform.llm.loading import load
from edgewise_platform.web.routing import router

routes = router("tools")


class _Delegated(Response):
    """Leaves the whole exchange to another app."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__()
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)


@routes.post("/mcp", include_in_schema=False)
async def serve_mcp(client: CallersClient, assistant: Assistant) -> Response:
    await load("edgewise_assistant.mcp.server")
    from edgewise_assistant.mcp.server import serve_request  # noqa: PLC0415

    return _Delegated(partial(serve_request, client, assistant.settings.max_body_bytes))
