from contextlib import suppress
from functools import partial

from fastapi import Request, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edgewise_assistant.parts import Assistant, CallersClient
from edgewise_assistant.tools.consent import Consent
from edgewise_platform.llm.loading import load
from edgewise_platform.refusals import Unreadable
from edgewise_platform.web.routing import parse_body, router

routes = router("tools")


class _Delegated(Response):
    """Leaves the whole exchange to another app."""

    def __init__(self, app: ASGIApp, request_body: bytes) -> None:
        super().__init__()
        self._app = app
        self._unread: list[Message] = [{"type": "http.request", "body": request_body}]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def replay() -> Message:
            return self._unread.pop() if self._unread else await receive()

        await self._app(scope, replay, send)


@routes.post("/mcp", include_in_schema=False)
async def serve_mcp(
    client: CallersClient,
    request: Request,
    assistant: Assistant,
    *,
    allow_runs: bool = False,
    allow_publishing: bool = False,
) -> Response:
    body = await request.body()
    with suppress(Unreadable):  # the SDK reports that as its protocol wants
        parse_body(body, assistant.settings)
    await load("edgewise_assistant.mcp.server")
    from edgewise_assistant.mcp.server import serve_request  # noqa: PLC0415

    how = "The person can add ?allow_runs=true or ?allow_publishing=true to this server's address."
    consent = Consent(allow_runs, allow_publishing, how)
    return _Delegated(partial(serve_request, client, consent, assistant.settings.max_body_bytes), body)
