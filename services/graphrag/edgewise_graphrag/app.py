from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from fastapi import FastAPI

from edgewise_graphrag.index.indexer import Indexer
from edgewise_graphrag.index.writing import IndexWriter
from edgewise_graphrag.parts import Parts
from edgewise_graphrag.search.routes import routes
from edgewise_platform.background import repeating
from edgewise_platform.database import Database
from edgewise_platform.embedding import Embedder
from edgewise_platform.events import connect_redis
from edgewise_platform.settings import Settings
from edgewise_platform.versions import Versions
from edgewise_platform.web.service import build_app


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def start(database: Database) -> AsyncIterator[Parts]:
        versions, embedder = Versions(), Embedder(settings)
        async with (
            connect_redis(settings) as redis,
            aclosing(
                Indexer(IndexWriter(database, versions, embedder), redis, settings.sweep_seconds)
            ) as indexer,
            repeating(
                load_model=indexer.load_model, follow_stream=indexer.follow_stream, sweep=indexer.sweep
            ),
        ):
            yield Parts(database, versions, embedder, indexer)

    return build_app("graphrag", "Search over workflows and their history.", settings, [routes], start)
