import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from fastapi import FastAPI

from edgewise_graphrag.index import routes as index
from edgewise_graphrag.index.deleting import DELETING
from edgewise_graphrag.index.indexer import Indexer
from edgewise_graphrag.index.scrubbing import SCRUBBING
from edgewise_graphrag.index.writing import IndexWriter
from edgewise_graphrag.knowledge import bases, documents, passages
from edgewise_graphrag.knowledge.embedding import ChunkEmbedder
from edgewise_graphrag.language_model import LanguageModel
from edgewise_graphrag.parts import Parts
from edgewise_graphrag.search import routes as search
from edgewise_graphrag.sql import plan_each_query_afresh
from edgewise_graphrag.tables import IDEMPOTENCY_KEYS
from edgewise_graphrag.vectors.encoder import Encoder
from edgewise_platform.background import repeating
from edgewise_platform.database import Database
from edgewise_platform.events import connect_redis
from edgewise_platform.extraction.extractor import Extractor
from edgewise_platform.settings import Settings
from edgewise_platform.telemetry.metrics import sampling
from edgewise_platform.versions import Versions
from edgewise_platform.web.service import build_app


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def start(database: Database) -> AsyncIterator[Parts]:
        plan_each_query_afresh(database)
        versions, encoder = Versions(), Encoder(settings)
        writer = IndexWriter(database, versions, encoder)
        chunk_embedder = ChunkEmbedder(database, encoder, settings.sweep_seconds)

        async def load_model() -> None:
            await encoder.load()
            indexer.wake()  # for what was stored without vectors
            chunk_embedder.wake()
            await asyncio.Event().wait()

        async with (
            connect_redis(settings) as redis,
            aclosing(encoder),
            aclosing(LanguageModel(settings, database)) as language_model,
            aclosing(Indexer(writer, redis, settings.sweep_seconds)) as indexer,
            sampling(index=indexer.backlog_size),
            repeating(
                load_model=load_model,
                follow_stream=indexer.follow_stream,
                sweep=indexer.sweep,
                embed_chunks=chunk_embedder.sweep,
            ),
        ):
            yield Parts(database, versions, encoder, indexer, chunk_embedder, Extractor(), language_model)

    return build_app(
        "graphrag",
        "Search over workflows, their history and knowledge bases.",
        settings,
        [search.routes, index.routes, bases.routes, documents.routes, passages.routes],
        start,
        idempotency_keys=IDEMPOTENCY_KEYS,
        scrubbing=SCRUBBING,
        deleting=DELETING,
    )
