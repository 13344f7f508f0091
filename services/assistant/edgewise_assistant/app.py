from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from fastapi import FastAPI, Request, Response
from starlette.types import ASGIApp

from edgewise import Refused
from edgewise_assistant import status
from edgewise_assistant.chat import routes as chat
from edgewise_assistant.chat.erasing import Eraser
from edgewise_assistant.chat.turns import Turns
from edgewise_assistant.deleting import DELETING
from edgewise_assistant.drafts import routes as drafts
from edgewise_assistant.language_models import LanguageModels
from edgewise_assistant.mcp import routes as mcp
from edgewise_assistant.parts import Parts
from edgewise_assistant.scrubbing import SCRUBBING
from edgewise_assistant.tables import IDEMPOTENCY_KEYS
from edgewise_assistant.tools import routes as tools
from edgewise_platform.background import repeating
from edgewise_platform.database import Database
from edgewise_platform.settings import Settings
from edgewise_platform.web.problems import reply_with
from edgewise_platform.web.service import build_app


def create_app(settings: Settings, gateway: ASGIApp) -> FastAPI:
    @asynccontextmanager
    async def start(database: Database) -> AsyncIterator[Parts]:
        async with (
            aclosing(LanguageModels(settings, database)) as models,
            aclosing(Turns(database, settings)) as turns,
            repeating(follow_erasures=Eraser(database).follow),
        ):
            yield Parts(settings, database, gateway, models, turns)

    app = build_app(
        "assistant",
        "The editing tools, conversations, and drafts from pictures.",
        settings,
        [tools.routes, mcp.routes, chat.routes, drafts.routes, status.routes],
        start,
        idempotency_keys=IDEMPOTENCY_KEYS,
        scrubbing=SCRUBBING,
        deleting=DELETING,
    )

    @app.exception_handler(Refused)
    async def pass_on(_request: Request, refusal: Refused) -> Response:
        return reply_with(refusal.problem)

    return app
