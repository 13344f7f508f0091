"""Keeps moving means of what effects cost. They are estimates, so a crash may lose the last few."""

import asyncio
from collections import defaultdict
from statistics import fmean
from uuid import UUID

from sqlalchemy import func
from sqlalchemy.dialects.postgresql import insert

from edgewise_executor.store.executors import EffectCostRow
from edgewise_platform.database import Database

_MOST_SAMPLES = 1000
_STORE_EVERY_SECONDS = 1

_new = insert(EffectCostRow)
_kept, _added = _new.table.c, _new.excluded
_MERGE = _new.on_conflict_do_update(
    index_elements=["tenant_id", "node_type"],
    set_={
        "samples": func.least(_kept.samples + _added.samples, _MOST_SAMPLES),
        **{
            name: (_kept[name] * _kept.samples + _added[name] * _added.samples)
            / (_kept.samples + _added.samples)
            for name in ("seconds", "tokens")
        },
    },
)


class Costs:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._seen: dict[tuple[UUID, str], list[tuple[float, int]]] = defaultdict(list)

    def note(self, tenant_id: UUID, node_type: str, seconds: float, tokens: int) -> None:
        self._seen[tenant_id, node_type].append((seconds, tokens))

    async def store(self) -> None:
        await asyncio.sleep(_STORE_EVERY_SECONDS)
        rows = [
            {
                "tenant_id": tenant_id,
                "node_type": node_type,
                "samples": len(calls),
                "seconds": fmean(seconds for seconds, _ in calls),
                "tokens": fmean(tokens for _, tokens in calls),
            }
            for (tenant_id, node_type), calls in sorted(self._seen.items())
        ]
        self._seen.clear()
        if rows:
            async with self._database.session() as session:
                await (await session.connection()).execute(_MERGE, rows)
