from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

from edgewise_platform.database import Database
from edgewise_platform.settings import Settings
from edgewise_platform.versions import Versions
from edgewise_platform.web.service import build_app
from edgewise_reasoner.parts import Parts
from edgewise_reasoner.suggestions.routes import routes


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def start(database: Database) -> AsyncIterator[Parts]:
        yield Parts(database, Versions())

    return build_app("reasoner", "Edge suggestions.", settings, [routes], start, has_schema=False)
