"""Work that goes on for as long as a service is up."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import structlog

log = structlog.get_logger()

_FIRST_RETRY_SECONDS = 0.25
_LONGEST_RETRY_SECONDS = 5
_STARTING_SECONDS = 60
_NO_SUCH_TABLE_OR_COLUMN = ("42P01", "42703")


def _lacks_migration(error: Exception) -> bool:
    """Services start in any order, and some read tables that another makes."""
    return getattr(getattr(error, "orig", error), "sqlstate", None) in _NO_SUCH_TABLE_OR_COLUMN


async def _repeat(name: str, step: Callable[[], Awaitable[object]]) -> None:
    delay, started_by = _FIRST_RETRY_SECONDS, time.monotonic() + _STARTING_SECONDS
    task = asyncio.current_task()
    # A driver may swallow a cancellation, or report it as its own error; the count still shows it.
    while not (task and task.cancelling()):
        try:
            await step()
            delay = _FIRST_RETRY_SECONDS
        except Exception as error:  # noqa: BLE001 - a server that is down will come back
            if _lacks_migration(error) and time.monotonic() < started_by:
                log.info("waiting_for_migrations", task=name)
            else:
                log.warning("background_step_failed", task=name, error=repr(error))
            await asyncio.sleep(delay)
            delay = min(delay * 2, _LONGEST_RETRY_SECONDS)


@asynccontextmanager
async def repeating(**steps: Callable[[], Awaitable[object]]) -> AsyncIterator[None]:
    """Calls each step again and again, backing off while it fails. A step paces itself by waiting."""
    tasks = [asyncio.create_task(_repeat(name, step), name=name) for name, step in steps.items()]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
