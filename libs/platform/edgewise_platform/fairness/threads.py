"""The threads behind `asyncio.to_thread`.

Python runs one thread at a time, so each thread that computes takes a share of the event loop's time. A
tenant's large jobs therefore take turns in one thread, and its other jobs have a few threads of their own.
"""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from typing import ParamSpec, TypeVar
from uuid import UUID
from weakref import WeakValueDictionary

from edgewise_platform.fairness import working_for

_Given = ParamSpec("_Given")
_Result = TypeVar("_Result")

LARGE_BYTES = 64_000
is_large: ContextVar[bool] = ContextVar("is_large", default=False)
"""Whether this task works on a body or a canvas of over `LARGE_BYTES`."""

_THREADS_PER_TENANT = 4
_SWITCH_SECONDS = 0.0002
"""The loop waits this long for the interpreter after every system call. Python's default is 25 times it."""


class TenantThreads(ThreadPoolExecutor):
    """Its own threads do the installation's work."""

    def __init__(self) -> None:
        super().__init__()
        # A pool's threads end once nothing refers to it.
        self._pools: WeakValueDictionary[tuple[UUID, bool], ThreadPoolExecutor] = WeakValueDictionary()

    def submit(
        self, work: Callable[_Given, _Result], /, *given: _Given.args, **named: _Given.kwargs
    ) -> Future[_Result]:
        if (tenant := working_for.get()) is None:
            return super().submit(work, *given, **named)
        if (pool := self._pools.get(key := (tenant, is_large.get()))) is None:
            pool = self._pools[key] = ThreadPoolExecutor(1 if is_large.get() else _THREADS_PER_TENANT)
        future = pool.submit(work, *given, **named)
        future.add_done_callback(lambda _: pool)  # so the pool lasts as long as any of its jobs
        return future


def share_threads() -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    asyncio.get_running_loop().set_default_executor(TenantThreads())
