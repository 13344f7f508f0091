"""Joins this process to DBOS, which keeps the timers and shares the queued runs among the executors.

DBOS works on its own threads and event loop. Its workflows only hand their work to the service's loop.
"""

import asyncio
import contextvars
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import Any
from uuid import UUID

from dbos import DBOS, DBOSPortableJSONSerializer
from sqlmodel import select

from edgewise_core.values import JsonObject
from edgewise_executor.engine import queue
from edgewise_executor.engine.dispatcher import Dispatcher
from edgewise_executor.engine.takeover import Heartbeat, Takeover
from edgewise_executor.engine.timers import Timer, fire
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.signals import POLL_SECONDS, Signals
from edgewise_platform.background import repeating
from edgewise_platform.database import Database, outlasting_outages
from edgewise_platform.database_url import DatabaseUrl
from edgewise_platform.settings import Settings
from edgewise_platform.telemetry.tracing import Origin

_CONNECTIONS = 5
_TIMERS_AT_ONCE = 100
_GATHER_SECONDS = 0.02


class _Host:
    def __init__(
        self, settings: Settings, database: Database, dispatcher: Dispatcher, signals: Signals
    ) -> None:
        self._settings = settings
        self._database = database
        self._dispatcher = dispatcher
        self._signals = signals
        self._loop = asyncio.get_running_loop()

    def launch(self) -> None:
        logging.getLogger("dbos").addHandler(logging.NullHandler())  # or it would add one of its own
        DBOS(
            config={
                "name": queue.APPLICATION,
                "application_version": queue.APPLICATION_VERSION,
                "executor_id": self._dispatcher.executor_id,
                "system_database_url": DatabaseUrl.of(self._settings).for_libpq,
                "sys_db_pool_size": _CONNECTIONS,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
            }
        )

        @DBOS.workflow(name=queue.RUN_WORKFLOW, max_recovery_attempts=None)
        async def drive_run(name: str, origin: Origin) -> None:
            await self._hand_over(self._drive(queue.Activation.named(name), origin))

        @DBOS.workflow(name=queue.TIMER_WORKFLOW, max_recovery_attempts=None)
        async def fire_timer(fields: JsonObject) -> None:
            timer = Timer.model_validate(fields)
            await self._hand_over(
                outlasting_outages(lambda: fire(self._database, self._dispatcher, self._signals, timer))
            )

        DBOS.launch()
        DBOS.register_queue(
            queue.RUN_QUEUE,
            partition_concurrency=self._settings.max_runs_per_tenant,
            worker_concurrency=self._settings.max_runs_per_executor,
            polling_interval_sec=POLL_SECONDS,
            on_conflict="always_update",
        )
        DBOS.register_queue(
            queue.TIMER_QUEUE,
            worker_concurrency=_TIMERS_AT_ONCE,
            polling_interval_sec=POLL_SECONDS,
            on_conflict="always_update",
        )

    async def wake_queue(self) -> None:
        await self._dispatcher.has_queued.wait()
        self._dispatcher.has_queued.clear()
        DBOS.wake_queue(queue.RUN_QUEUE)
        await asyncio.sleep(_GATHER_SECONDS)

    async def _hand_over(self, work: Coroutine[Any, Any, None]) -> None:
        handed_over = contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, self._loop)
        await asyncio.shield(asyncio.wrap_future(handed_over))

    async def _drive(self, activation: queue.Activation, origin: Origin) -> None:
        query = select(RunRow.tenant_id).where(RunRow.id == activation.run_id)

        async def tenant() -> UUID | None:
            async with self._database.session() as session:
                return (await session.exec(query)).first()

        if tenant_id := await outlasting_outages(tenant):
            await self._dispatcher.take_from_queue(tenant_id, activation, origin)


@asynccontextmanager
async def driving_runs(
    settings: Settings, database: Database, dispatcher: Dispatcher, signals: Signals
) -> AsyncIterator[None]:
    host, takeover = _Host(settings, database, dispatcher, signals), Takeover(database, dispatcher)

    async def tidy() -> None:
        await takeover.tidy()
        await asyncio.sleep(settings.sweep_seconds)

    async with Heartbeat(database, dispatcher.executor_id).beating():
        try:
            await asyncio.to_thread(host.launch)
            async with repeating(wake_queue=host.wake_queue, adopt_runs=takeover.adopt, tidy_queue=tidy):
                yield
        finally:
            # In this order, so that DBOS takes no unfinished work for finished.
            await asyncio.to_thread(DBOS.destroy, destroy_registry=True)
            await dispatcher.drain()
