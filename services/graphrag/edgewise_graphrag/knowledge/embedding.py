"""Embeds documents' passages: as they are uploaded, and again when the model has changed."""

import asyncio
from contextlib import suppress
from uuid import UUID
from weakref import WeakValueDictionary

import structlog
from sqlalchemy import and_
from sqlmodel import col, select, update

from edgewise_graphrag.tables import ChunkRow, DocumentRow
from edgewise_graphrag.vectors.encoder import Encoder
from edgewise_graphrag.vectors.filling import embed_missing
from edgewise_platform.database import Database
from edgewise_platform.llm import ModelError

log = structlog.get_logger()


class ChunkEmbedder:
    def __init__(self, database: Database, encoder: Encoder, sweep_seconds: float) -> None:
        self._database = database
        self._encoder = encoder
        self._sweep_seconds = sweep_seconds
        self._sweep_now = asyncio.Event()
        self._locks: WeakValueDictionary[UUID, asyncio.Lock] = WeakValueDictionary()

    def wake(self) -> None:
        self._sweep_now.set()

    async def embed(self, tenant_id: UUID, document_id: UUID) -> bool:
        """Whether it is done. If not, a sweep will try again."""
        if not self._encoder.is_ready:
            return False
        its_own = and_(col(ChunkRow.tenant_id) == tenant_id, col(ChunkRow.document_id) == document_id)
        lock = self._locks.setdefault(document_id, asyncio.Lock())  # an upload and a sweep may both get here
        try:
            async with lock:
                await embed_missing(self._database, self._encoder, ChunkRow, its_own)
        except ModelError as error:
            log.warning("document_not_embedded", document_id=str(document_id), error=error.message)
            return False
        async with self._database.session() as session:
            document = update(DocumentRow).filter_by(tenant_id=tenant_id, id=document_id)
            await session.exec(document.values(embedded_by=self._encoder.name))
        return True

    async def sweep(self) -> None:
        self._sweep_now.clear()
        due = select(DocumentRow.tenant_id, DocumentRow.id).where(
            col(DocumentRow.embedded_by).is_distinct_from(self._encoder.name)
        )
        async with self._database.session() as session:
            documents = (await session.exec(due.order_by(col(DocumentRow.chunk_count)))).all()
        for tenant_id, document_id in documents:
            await self.embed(tenant_id, document_id)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._sweep_now.wait(), self._sweep_seconds)

    async def start_over(self, tenant_id: UUID) -> None:
        async with self._database.transaction() as transaction:
            await transaction.exec(
                update(DocumentRow).filter_by(tenant_id=tenant_id).values(embedded_by=None)
            )
            await transaction.exec(
                update(ChunkRow).filter_by(tenant_id=tenant_id).values(model=None, embedding=None)
            )
        self.wake()
