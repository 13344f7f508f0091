from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.types import ASGIApp

from edgewise_authoring.catalog import routes as catalog
from edgewise_authoring.formats import importing
from edgewise_authoring.parts import Parts
from edgewise_authoring.tables import IDEMPOTENCY_KEYS, OUTBOX
from edgewise_authoring.workflows import reading, saving
from edgewise_platform.background import repeating
from edgewise_platform.database import Database
from edgewise_platform.events import Outbox, connect_redis
from edgewise_platform.settings import Settings
from edgewise_platform.versions import Versions
from edgewise_platform.web.remote import calls_to
from edgewise_platform.web.service import build_app


def create_app(settings: Settings, reasoner: ASGIApp) -> FastAPI:
    @asynccontextmanager
    async def start(database: Database) -> AsyncIterator[Parts]:
        async with connect_redis(settings) as redis, calls_to(reasoner) as reasoner_calls:
            outbox = Outbox(OUTBOX, database, redis, settings.sweep_seconds)
            async with repeating(relay_outbox=outbox.relay):
                yield Parts(settings, database, Versions(), outbox, reasoner_calls)

    routers = [saving.routes, reading.routes, importing.routes, catalog.routes]
    description = "Workflows, their versions and relations, the catalog, and import."
    return build_app("authoring", description, settings, routers, start, idempotency_keys=IDEMPOTENCY_KEYS)
