"""A conversation in which a tool told of a run has a copy of it, so it goes when the run is erased."""

import asyncio
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import Text, Uuid, cast, delete, func, true
from sqlmodel import col, select

from edgewise_assistant.tables import ChatRow, TurnRow
from edgewise_platform.database import Database
from edgewise_platform.run_records import ALL_RUNS

_ID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_LOOK_EVERY_SECONDS = 2
_LONGEST_ERASURE = timedelta(hours=1)


class Eraser:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._since = datetime.fromtimestamp(0, UTC)
        self._known: set[tuple[UUID, int, datetime]] = set()

    async def follow(self) -> None:
        began, erased_at = datetime.now(UTC), ALL_RUNS.c.erased_at
        lately = select(ALL_RUNS.c.tenant_id, func.count(), func.max(erased_at)).where(
            erased_at > self._since
        )
        async with self._database.session() as session:
            erasures = set(await session.exec(lately.group_by(ALL_RUNS.c.tenant_id)))
            for tenant_id, _, _ in erasures - self._known:
                ids = (
                    func.regexp_matches(cast(TurnRow.record, Text), _ID, "g")
                    .table_valued("found")
                    .render_derived()
                )
                told = (
                    select(TurnRow.number)
                    .join(ids, true())
                    .join(ALL_RUNS, ALL_RUNS.c.id == cast(func.array_to_string(ids.c.found, ""), Uuid))
                    .where(
                        col(TurnRow.conversation_id) == ChatRow.id,
                        ALL_RUNS.c.tenant_id == tenant_id,
                        erased_at > ChatRow.created_at,
                    )
                )
                await session.exec(delete(ChatRow).filter_by(tenant_id=tenant_id).where(told.exists()))
        self._since, self._known = began - _LONGEST_ERASURE, erasures
        await asyncio.sleep(_LOOK_EVERY_SECONDS)
