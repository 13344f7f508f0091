"""Decides when a workflow is indexed: on an event, in a sweep, or when a query needs it."""

import asyncio
from contextlib import suppress
from uuid import UUID

import structlog
from prometheus_client.core import GaugeMetricFamily
from pydantic import ValidationError
from redis.asyncio import Redis

from edgewise_graphrag.index import backlog
from edgewise_graphrag.index.writing import IndexWriter
from edgewise_platform.database import is_outage
from edgewise_platform.events import WORKFLOWS_STREAM, WorkflowChanged, next_events, origin_of
from edgewise_platform.fairness import working_for
from edgewise_platform.telemetry.tracing import continuing

log = structlog.get_logger()

_GROUP = "graphrag"
_HEAD_START_SECONDS = 1
"""How long one workflow is waited for before the next is begun beside it."""
_MOST_AT_ONCE = 4


class Indexer:
    def __init__(self, writer: IndexWriter, redis: Redis, sweep_seconds: float) -> None:
        self._writer = writer
        self._redis = redis
        self._sweep_seconds = sweep_seconds
        self._sweep_now = asyncio.Event()
        self._working: dict[tuple[UUID, str], asyncio.Task[None]] = {}
        self._asked_again: set[tuple[UUID, str]] = set()
        self._slots = asyncio.Semaphore(_MOST_AT_ONCE)

    def wake(self) -> None:
        self._sweep_now.set()

    async def rebuild(self, tenant_id: UUID) -> None:
        await self._writer.forget(tenant_id)
        self.wake()

    async def rebuild_if_outdated(self, tenant_id: UUID) -> None:
        if await self._writer.forget_if_outdated(tenant_id):
            self.wake()

    async def follow_stream(self) -> None:
        woken = {}
        for event in await next_events(self._redis, WORKFLOWS_STREAM, _GROUP):
            with suppress(ValidationError):
                woken[WorkflowChanged.model_validate_json(event)] = origin_of(event)
        for saved, origin in woken.items():
            with continuing(origin, "index workflow", {"edgewise.workflow_id": saved.workflow_id}):
                await self.catch_up(saved.tenant_id, saved.workflow_id, _HEAD_START_SECONDS)

    async def backlog_size(self) -> list[GaugeMetricFamily]:
        async with self._writer.database.session() as session:
            due = len(await backlog.due(session, self._writer.encoder))
        return [GaugeMetricFamily("edgewise_index_backlog", "Workflows that are due to be indexed.", due)]

    async def sweep(self) -> None:
        self._sweep_now.clear()
        async with self._writer.database.session() as session:
            due = await backlog.due(session, self._writer.encoder)
        for tenant_id, workflow_id in due:
            await self.catch_up(tenant_id, workflow_id, _HEAD_START_SECONDS)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._sweep_now.wait(), self._sweep_seconds)

    async def catch_up(self, tenant_id: UUID, workflow_id: str, wait_seconds: float) -> None:
        """The work goes on if it takes longer than the caller waits."""
        key = tenant_id, workflow_id
        self._asked_again.add(key)
        if key not in self._working:
            self._working[key] = asyncio.create_task(self._work_on(key))
        await asyncio.wait([self._working[key]], timeout=wait_seconds)

    async def aclose(self) -> None:
        self._asked_again.clear()
        tasks = list(self._working.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _work_on(self, key: tuple[UUID, str]) -> None:
        working_for.set(key[0])
        try:
            while key in self._asked_again:
                async with self._slots:
                    self._asked_again.discard(key)
                    await self.rebuild_if_outdated(key[0])
                    await self._writer.catch_up(*key)
        except Exception as error:
            log.exception("indexing_failed", tenant_id=str(key[0]), workflow_id=key[1])
            if not is_outage(error):
                async with self._writer.database.session() as session:
                    await backlog.record_failure(session, *key, error)
        finally:
            del self._working[key]
