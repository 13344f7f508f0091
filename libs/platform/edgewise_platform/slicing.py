"""Runs a long computation on the event loop a slice at a time, so that it holds up no other request.

A thread would not do: the loop would wait for the interpreter's lock after each system call, and nothing
could stop the work. The computation must call the core's `give_way` often, as a walk does.
"""

import asyncio
from collections.abc import Callable
from contextvars import copy_context
from functools import lru_cache
from math import inf
from time import monotonic
from typing import TypeVar

from greenlet import greenlet

from edgewise_core.values.yielding import ON_YIELD

_Result = TypeVar("_Result")

_SLICE_SECONDS = 0.001


class TookTooLong(Exception):
    pass


@lru_cache(maxsize=1)
def _turns(_loop: asyncio.AbstractEventLoop) -> asyncio.Lock:
    """However many computations there are, a pass of the loop has one slice."""
    return asyncio.Lock()


async def in_slices(work: Callable[[], _Result], most_seconds: float = inf) -> _Result:
    """If it is cancelled or takes too long, the work stops half done."""
    slice_began = began = monotonic()

    def on_yield() -> None:
        if monotonic() - slice_began > _SLICE_SECONDS:
            greenlet.getcurrent().parent.switch()

    worker = greenlet(work)
    worker.gr_context = context = copy_context()
    context.run(ON_YIELD.set, on_yield)
    result: _Result = worker.switch()
    try:
        while not worker.dead:
            async with _turns(asyncio.get_running_loop()):
                await asyncio.sleep(0)
                if (slice_began := monotonic()) - began > most_seconds:
                    raise TookTooLong
                result = worker.switch()
    finally:
        if not worker.dead:
            worker.throw()
    return result
