"""Finds the legs that nobody is driving. DBOS recovers another executor's only when it is asked to."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from typing import Self

import structlog
from dbos import DBOS
from sqlalchemy import Text, cast, column, delete, exists, func, table
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col, select

from edgewise_executor.engine.queue import QUEUE, WORKFLOW, ensure_leg
from edgewise_executor.store.executors import HeartbeatRow
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.signals import Signals
from edgewise_platform.background import repeating
from edgewise_platform.database import Database
from edgewise_platform.ids import new_id

log = structlog.get_logger()

_BEAT_SECONDS = 1
_DEAD_AFTER_SECONDS = 7
_STEADY_SECONDS = 3
_BATCH = 1000

_LEGS = table(
    "workflow_status",
    *(column(name, Text) for name in ("workflow_uuid", "status", "executor_id", "queue_name")),
    schema="dbos",
)
_ORPHANED_BY = (
    select(_LEGS.c.executor_id)
    .where(_LEGS.c.status == "PENDING", _LEGS.c.queue_name == QUEUE)
    .where(_LEGS.c.executor_id.not_in(select(HeartbeatRow.executor_id)))
    .distinct()
)
_STRANDED = select(RunRow).where(
    RunRow.has_leg,
    ~exists().where(
        _LEGS.c.workflow_uuid == func.concat(cast(RunRow.id, Text), ":", RunRow.legs),
        _LEGS.c.status.in_(["ENQUEUED", "PENDING"]),
    ),
)


class Heartbeat:
    """An executor counts as alive for as long as it has a row."""

    def __init__(self, database: Database) -> None:
        self.executor_id = str(new_id())
        self._database = database
        self._steady_since = self._last_beat = time.monotonic()

    @asynccontextmanager
    async def beating(self) -> AsyncIterator[Self]:
        await self._beat()
        try:
            async with repeating(heartbeat=self._keep_beating):
                yield self
        finally:
            with suppress(Exception):  # the row would go stale anyway
                async with self._database.session() as session:
                    await session.exec(delete(HeartbeatRow).filter_by(executor_id=self.executor_id))

    async def _keep_beating(self) -> None:
        await asyncio.sleep(_BEAT_SECONDS)
        await self._beat()

    async def _beat(self) -> None:
        row = insert(HeartbeatRow).values(executor_id=self.executor_id, seen_at=func.now())
        stale = col(HeartbeatRow.seen_at) < func.now() - timedelta(seconds=_DEAD_AFTER_SECONDS)
        async with self._database.session() as session:
            await session.exec(
                row.on_conflict_do_update(index_elements=["executor_id"], set_={"seen_at": func.now()})
            )
            now = time.monotonic()
            if now - self._last_beat > _STEADY_SECONDS:
                # The database may have been away, and then the others need time to find it again too.
                self._steady_since = now + _DEAD_AFTER_SECONDS
            self._last_beat = now
            if now - self._steady_since >= _STEADY_SECONDS:
                await session.exec(delete(HeartbeatRow).where(stale))


async def adopt_orphans(database: Database, signals: Signals) -> None:
    async with database.session() as session:
        dead = list(await session.exec(_ORPHANED_BY))
    if dead:
        log.info("adopting_legs", executors=dead)
        await asyncio.to_thread(DBOS.recover_workflows, dead)
        signals.work_added()
    await asyncio.sleep(_BEAT_SECONDS)


async def tidy_legs(database: Database) -> None:
    """Gives a new leg to any run that DBOS has lost track of, and deletes its records of finished ones."""
    async with database.transaction() as transaction:
        for run in await transaction.exec(
            _STRANDED.limit(_BATCH).with_for_update(key_share=True, skip_locked=True)
        ):
            run.has_leg = False
            await ensure_leg(transaction, run)
    while await asyncio.to_thread(_forget_finished):
        pass


def _forget_finished() -> bool:
    finished = DBOS.list_workflows(
        name=WORKFLOW, status=["SUCCESS", "ERROR"], limit=_BATCH, load_input=False, load_output=False
    )
    if finished:
        DBOS.delete_workflows([each.workflow_id for each in finished])
    return len(finished) == _BATCH
