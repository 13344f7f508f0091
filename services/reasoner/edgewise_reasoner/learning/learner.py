"""Decides when a tenant's workflows are learnt: when asked, or once they have stopped changing."""

import asyncio
import time
from datetime import UTC, datetime
from uuid import UUID

import structlog
from sqlalchemy import ColumnElement, and_
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col, select

from edgewise.models.reasoning import Learnt
from edgewise_platform.database import Database, is_outage
from edgewise_reasoner.learning.history import FINGERPRINTS, fingerprint, memory_of, read_history
from edgewise_reasoner.ranking.edition import EDITION
from edgewise_reasoner.tables import ModelRow

log = structlog.get_logger()

_MOST_SWEEPS_BEHIND = 30
"""A tenant that never stops saving is learnt all the same."""
_REST = 9
"""Unasked, a tenant is not learnt again for this many times as long as the last time took."""
_LONGEST_REST_SECONDS = 600
_MOST_AT_ONCE = 2
_SUMMARY = ModelRow.workflows, ModelRow.edges, ModelRow.learnt_at


class Learner:
    def __init__(self, database: Database, sweep_seconds: float) -> None:
        self._database, self._sweep_seconds = database, sweep_seconds
        self._working: dict[UUID, asyncio.Task[Learnt]] = {}
        self._slots = asyncio.Semaphore(_MOST_AT_ONCE)
        self._behind: dict[UUID, tuple[str, int]] = {}
        """The fingerprint at the last sweep, and for how many sweeps the tenant has been behind."""
        self._rests_until: dict[UUID, float] = {}

    async def learn(self, tenant_id: UUID) -> Learnt:
        """Covers all that was saved before the call. The work goes on if the caller leaves."""
        if earlier := self._working.get(tenant_id):  # it may have read the history too soon
            await asyncio.wait([earlier])
        return await asyncio.shield(self._working.get(tenant_id) or self._begin(tenant_id))

    async def sweep(self) -> None:
        await asyncio.sleep(self._sweep_seconds)
        now = FINGERPRINTS.subquery()
        is_learnt = select(ModelRow.tenant_id).where(
            ModelRow.tenant_id == now.c.tenant_id, _is_current(now.c.history)
        )
        async with self._database.session() as session:
            due = list(await session.exec(select(now.c.tenant_id, now.c.history).where(~is_learnt.exists())))
        before = self._behind
        self._behind = {tenant: (history, before.get(tenant, ("", 0))[1] + 1) for tenant, history in due}
        for tenant_id, (history, sweeps) in list(self._behind.items()):
            is_quiet = before.get(tenant_id, ("", 0))[0] == history or sweeps > _MOST_SWEEPS_BEHIND
            if (
                is_quiet
                and tenant_id not in self._working
                and time.monotonic() >= self._rests_until.get(tenant_id, 0)
            ):
                await self._learn_unasked(tenant_id)

    async def aclose(self) -> None:
        tasks = list(self._working.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _begin(self, tenant_id: UUID) -> asyncio.Task[Learnt]:
        task = self._working[tenant_id] = asyncio.create_task(self._work_on(tenant_id))
        task.add_done_callback(lambda _: self._working.pop(tenant_id))
        return task

    async def _learn_unasked(self, tenant_id: UUID) -> None:
        started = time.monotonic()
        task = self._begin(tenant_id)
        await asyncio.wait([task])
        rest = min(_REST * (time.monotonic() - started), _LONGEST_REST_SECONDS)
        if error := None if task.cancelled() else task.exception():
            if is_outage(error):
                raise error
            log.error("learning_failed", tenant_id=str(tenant_id), exc_info=error)
            rest = _LONGEST_REST_SECONDS
        self._rests_until[tenant_id] = time.monotonic() + rest
        del self._behind[tenant_id]

    async def _work_on(self, tenant_id: UUID) -> Learnt:
        async with self._database.session() as session:
            history = await fingerprint(session, tenant_id)
            query = select(*_SUMMARY).where(ModelRow.tenant_id == tenant_id, _is_current(history))
            if current := (await session.exec(query)).first():
                return Learnt.model_validate(current)
        async with self._slots:
            row = await self._learnt(tenant_id, history)
        new = insert(ModelRow).values(row.model_dump())
        async with self._database.session() as session:
            await session.exec(
                new.on_conflict_do_update(
                    constraint="models_pkey",
                    set_=dict(new.excluded.items()),
                    where=col(ModelRow.learnt_at) < row.learnt_at,  # another process may have been quicker
                )
            )
        return Learnt(workflows=row.workflows, edges=row.edges, learnt_at=row.learnt_at)

    async def _learnt(self, tenant_id: UUID, history: str) -> ModelRow:
        began = datetime.now(UTC)
        flows = await read_history(self._database, tenant_id)
        memory = await asyncio.to_thread(memory_of, flows)
        return ModelRow(
            tenant_id=tenant_id,
            history=history,
            edition=EDITION,
            workflows=len(flows),
            edges=sum(len(flow.canvas.edges) for flow in flows),
            learnt_at=began,
            content=await asyncio.to_thread(memory.dump) if memory else None,
        )


def _is_current(history: object) -> ColumnElement[bool]:
    return and_(col(ModelRow.history) == history, col(ModelRow.edition) == EDITION)
