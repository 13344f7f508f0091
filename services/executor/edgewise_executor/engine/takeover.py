"""Finds the runs that nobody is driving. DBOS does not know which executors are alive."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import Self

import structlog
from dbos import DBOS
from sqlalchemy import ColumnElement, delete, func, or_
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col, select

from edgewise_executor.engine.dispatcher import Dispatcher
from edgewise_executor.engine.queue import Activation
from edgewise_executor.store.executors import HeartbeatRow
from edgewise_executor.store.runs import RunRow
from edgewise_platform.background import repeating
from edgewise_platform.database import Database

log = structlog.get_logger()

_BEAT_SECONDS = 1
_DEAD_AFTER_SECONDS = 7
_STEADY_SECONDS = 3
_BATCH = 1000


class Heartbeat:
    """An executor counts as alive for as long as it has a row."""

    def __init__(self, database: Database, executor_id: str) -> None:
        self.executor_id = executor_id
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


class Takeover:
    def __init__(self, database: Database, dispatcher: Dispatcher) -> None:
        self._database = database
        self._dispatcher = dispatcher
        self._alive: set[str] = set()
        self._undriven: set[Activation] = set()

    async def adopt(self) -> None:
        """Queues the runs of dead executors again, and those of this one whose commit it never heard of."""
        own_id, driven = self._dispatcher.executor_id, col(RunRow.executor_id).is_not(None)
        is_dead = col(RunRow.executor_id).not_in(select(HeartbeatRow.executor_id))
        in_doubt = select(RunRow.id, RunRow.activations, is_dead).where(
            driven, or_(is_dead, col(RunRow.executor_id) == own_id)
        )
        async with self._database.session() as session:
            alive = set(await session.exec(select(HeartbeatRow.executor_id)))
            found = {Activation(*row[:2]): row[2] for row in await session.exec(in_doubt)}
        # One of its own may be just between its commit and its start, so it must be seen twice.
        undriven = found.keys() - self._dispatcher.tasks.keys()
        orphans = [each for each in undriven if found[each] or each in self._undriven]
        if orphans:
            log.info("adopting_runs", count=len(orphans))
            await self._requeue(orphans, driven)
        if not self._alive or self._alive - alive:
            await self._recover_queued()
        self._alive, self._undriven = alive, undriven
        await asyncio.sleep(_BEAT_SECONDS)

    async def tidy(self) -> None:
        """Queues again any run that DBOS has lost track of, and deletes its records of finished work."""
        await self._recover_queued()
        untaken = col(RunRow.is_active) & col(RunRow.executor_id).is_(None)
        oldest = (
            select(RunRow.id, RunRow.activations)
            .where(untaken)
            .order_by(col(RunRow.tenant_id), col(RunRow.id))
        )
        async with self._database.session() as session:
            queued = [str(Activation(*row)) for row in await session.exec(oldest.limit(_BATCH))]
        if queued:
            known = await asyncio.to_thread(_listed, workflow_ids=queued, status=["ENQUEUED", "PENDING"])
            lost = set(queued) - {each.workflow_id for each in known}
            await self._requeue(map(Activation.named, lost), untaken)
        while finished := await asyncio.to_thread(_listed, status=["SUCCESS", "ERROR"], limit=_BATCH):
            await asyncio.to_thread(DBOS.delete_workflows, [each.workflow_id for each in finished])
            if len(finished) < _BATCH:
                break

    async def _requeue(self, activations: Iterable[Activation], still: ColumnElement[bool]) -> None:
        for run_id, number in activations:
            query = select(RunRow).filter_by(id=run_id, activations=number).where(still)
            async with self._database.transaction() as transaction:
                for run in await transaction.exec(query.with_for_update(key_share=True)):
                    await self._dispatcher.requeue(transaction, run)

    async def _recover_queued(self) -> None:
        """Has DBOS take back what it gave to executors that are dead."""
        holders = {each.executor_id for each in await asyncio.to_thread(_listed, status="PENDING")}
        if holders:
            async with self._database.session() as session:
                dead = holders - set(await session.exec(select(HeartbeatRow.executor_id)))
            if dead:
                await asyncio.to_thread(DBOS.recover_workflows, list(filter(None, dead)))
                self._dispatcher.has_queued.set()


_listed = partial(DBOS.list_workflows, load_input=False, load_output=False)
