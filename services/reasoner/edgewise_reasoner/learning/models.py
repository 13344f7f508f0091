"""Each tenant's stored model, and the copies that requests use."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from cachetools import LRUCache
from sqlmodel import select
from threadpoolctl import threadpool_limits

from edgewise.models.common import Notice
from edgewise_platform.database import Database
from edgewise_reasoner.learning.vectors import Vectors, no_vectors
from edgewise_reasoner.ranking.edition import EDITION
from edgewise_reasoner.ranking.model import Model
from edgewise_reasoner.ranking.sketching import Embed
from edgewise_reasoner.tables import ModelRow

_CACHED_BYTES = 64_000_000
_LOADING_SECONDS = 5

_WITHOUT_EMBEDDER = Notice(
    code="history_not_used",
    message="The ranker was learnt with an embedding model that is not loaded, so only the canvas was read.",
)


@dataclass(frozen=True, slots=True)
class Ranker:
    model: Model
    embed: Embed


@dataclass(frozen=True, slots=True)
class _Kept:
    model: Model
    learnt_at: datetime
    embedding_model: str | None


class Models:
    def __init__(self, database: Database, vectors: Vectors) -> None:
        # The matrices are small. On a busy machine, threads would spend their time waiting for each other.
        threadpool_limits(1, "blas")
        self._database, self._vectors = database, vectors
        self._cache: LRUCache[UUID, _Kept] = LRUCache(
            _CACHED_BYTES, getsizeof=lambda kept: min(kept.model.size, _CACHED_BYTES)
        )

    async def ranker(self, tenant_id: UUID) -> Ranker | Notice | None:
        """The latest that is finished. It never waits for learning."""
        kept = await self._latest(tenant_id)
        if kept is None:
            return None
        if kept.embedding_model is None:
            return Ranker(kept.model, no_vectors)
        if kept.embedding_model == self._vectors.name and await self._vectors.load(_LOADING_SECONDS):
            return Ranker(kept.model, self._vectors.embed)
        return _WITHOUT_EMBEDDER

    async def _latest(self, tenant_id: UUID) -> _Kept | None:
        its = ModelRow.tenant_id == tenant_id, ModelRow.edition == EDITION, ModelRow.edges > 0
        async with self._database.session() as session:
            learnt_at = (await session.exec(select(ModelRow.learnt_at).where(*its))).first()
            kept = self._cache.get(tenant_id)
            if kept and kept.learnt_at == learnt_at:
                return kept
            row = (await session.exec(select(ModelRow).where(*its))).first() if learnt_at else None
        if not (row and row.content):
            return None
        model = await asyncio.to_thread(Model.load, row.content)
        kept = self._cache[tenant_id] = _Kept(model, row.learnt_at, row.embedding_model)
        return kept
