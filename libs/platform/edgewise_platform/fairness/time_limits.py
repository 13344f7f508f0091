"""A time limit that stands still while its work waits for a worker."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar

_current: ContextVar["TimeLimit | None"] = ContextVar("time_limit", default=None)


class TimeLimit:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.waited = 0.0
        self._timeout: asyncio.Timeout | None = None
        self._began = self._waiting_since = 0.0
        self._waiters = 0

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Raises TimeoutError."""
        self._began, token = asyncio.get_running_loop().time(), _current.set(self)
        try:
            async with asyncio.timeout(self.seconds) as self._timeout:
                yield
        finally:
            self._timeout = None
            _current.reset(token)

    def add_waiters(self, count: int) -> None:
        """An agent's tools may wait at the same time."""
        now = asyncio.get_running_loop().time()
        self.waited += now - self._waiting_since if self._waiters else 0
        self._waiting_since, self._waiters = now, self._waiters + count
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(None if self._waiters else self._began + self.waited + self.seconds)


@contextmanager
def waiting() -> Iterator[None]:
    """What happens inside does not count towards the time limit around it."""
    if limit := _current.get():
        limit.add_waiters(1)
    try:
        yield
    finally:
        if limit:
            limit.add_waiters(-1)
