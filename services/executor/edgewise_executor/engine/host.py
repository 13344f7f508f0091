"""Joins this process to DBOS, which shares the queued legs among the executors.

DBOS works on its own threads and event loop. Its workflow only hands the leg to the service's loop.
"""

import asyncio
import contextvars
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer

from edgewise_executor.engine import queue
from edgewise_executor.engine.leg import LegParts, drive
from edgewise_executor.engine.takeover import Heartbeat, adopt_orphans
from edgewise_executor.metrics import LEGS
from edgewise_executor.store.signals import POLL_SECONDS
from edgewise_platform.background import repeating
from edgewise_platform.settings import Settings
from edgewise_platform.telemetry.tracing import Origin, continuing

_DRAIN_SECONDS = 5
_CONNECTIONS = 5


class _Legs:
    """Those that this process is driving."""

    def __init__(self, parts: LegParts) -> None:
        self._parts = parts
        self._loop = asyncio.get_running_loop()
        self._tasks: set[asyncio.Task[Any]] = set()

    async def from_dbos(self, leg_id: str, origin: Origin) -> None:
        handed_over = contextvars.Context().run(
            asyncio.run_coroutine_threadsafe, self._drive(leg_id, origin), self._loop
        )
        await asyncio.shield(asyncio.wrap_future(handed_over))

    async def _drive(self, leg_id: str, origin: Origin) -> None:
        run_id, number = queue.read_leg_id(leg_id)
        with continuing(origin, "leg", {"edgewise.run_id": str(run_id)}), LEGS.track_inprogress():
            self._tasks.add(task := asyncio.create_task(drive(self._parts, run_id, number)))
            task.add_done_callback(self._tasks.discard)
            await task

    async def drain(self) -> None:
        """Lets the calls in flight finish for a while, so that a planned stop repeats few or none."""
        self._parts.stopping.set()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_DRAIN_SECONDS)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


def _launch(
    settings: Settings, executor_id: str, leg: Callable[[str, Origin], Coroutine[Any, Any, None]]
) -> None:
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # or it would add one of its own
    DBOS(
        config={
            "name": queue.APPLICATION,
            "application_version": queue.APPLICATION_VERSION,
            "executor_id": executor_id,
            "system_database_url": settings.needed("database_url").replace("+asyncpg://", "://", 1),
            "sys_db_pool_size": _CONNECTIONS,
            "serializer": DBOSPortableJSONSerializer(),
            "log_level": "WARNING",
        }
    )

    @DBOS.workflow(name=queue.WORKFLOW, max_recovery_attempts=None)
    async def run_leg(leg_id: str, origin: Origin) -> None:
        await leg(leg_id, origin)

    DBOS.launch()
    DBOS.register_queue(
        queue.QUEUE,
        partition_concurrency=settings.max_runs_per_tenant,
        worker_concurrency=settings.max_runs_per_executor,
        polling_interval_sec=POLL_SECONDS,
        on_conflict="always_update",
    )


@asynccontextmanager
async def driving_legs(parts: LegParts, settings: Settings) -> AsyncIterator[None]:
    legs = _Legs(parts)

    async def wake_queue() -> None:
        await parts.signals.has_legs.wait()
        parts.signals.has_legs.clear()
        DBOS.wake_queue(queue.QUEUE)

    async with Heartbeat(parts.database).beating() as heartbeat:
        try:
            await asyncio.to_thread(_launch, settings, heartbeat.executor_id, legs.from_dbos)
            async with repeating(
                wake_queue=wake_queue, adopt_legs=lambda: adopt_orphans(parts.database, parts.signals)
            ):
                yield
        finally:
            # In this order, so that DBOS takes no unfinished leg for a finished one.
            await asyncio.to_thread(DBOS.destroy, destroy_registry=True)
            await legs.drain()
