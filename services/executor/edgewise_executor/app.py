from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

from edgewise_executor.parts import Parts
from edgewise_executor.runs import reading, starting
from edgewise_executor.runs.programs import Programs
from edgewise_executor.tables import IDEMPOTENCY_KEYS
from edgewise_platform.database import Database
from edgewise_platform.settings import Settings
from edgewise_platform.versions import Versions
from edgewise_platform.web.service import build_app


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def start(database: Database) -> AsyncIterator[Parts]:
        versions = Versions()
        yield Parts(settings, database, versions, Programs(versions, settings))

    routers = [starting.routes, reading.routes]
    return build_app("executor", "Runs.", settings, routers, start, idempotency_keys=IDEMPOTENCY_KEYS)
