"""What was learnt from each tenant's workflows, and the copies that requests use."""

import asyncio
from datetime import datetime
from uuid import UUID

from cachetools import LRUCache
from sqlmodel import select
from threadpoolctl import threadpool_limits

from edgewise_platform.database import Database
from edgewise_reasoner.ranking.edition import EDITION
from edgewise_reasoner.ranking.memory import Memory
from edgewise_reasoner.tables import ModelRow

_CACHED_BYTES = 64_000_000


class Models:
    def __init__(self, database: Database) -> None:
        # The matrices are small. On a busy machine, threads would spend their time waiting for each other.
        threadpool_limits(1, "blas")
        self._database = database
        self._cache: LRUCache[UUID, tuple[datetime, Memory]] = LRUCache(
            _CACHED_BYTES, getsizeof=lambda kept: min(kept[1].size, _CACHED_BYTES)
        )

    async def memory(self, tenant_id: UUID) -> Memory | None:
        """The latest that is finished. It never waits for learning."""
        its = ModelRow.tenant_id == tenant_id, ModelRow.edition == EDITION, ModelRow.edges > 0
        async with self._database.session() as session:
            learnt_at = (await session.exec(select(ModelRow.learnt_at).where(*its))).first()
            kept = self._cache.get(tenant_id)
            if kept and kept[0] == learnt_at:
                return kept[1]
            row = (await session.exec(select(ModelRow).where(*its))).first() if learnt_at else None
        if not (row and row.content):
            return None
        memory = await asyncio.to_thread(Memory.load, row.content)
        self._cache[tenant_id] = row.learnt_at, memory
        return memory
