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
from edgewise_platform.fairness.slots import Slots

_Result = TypeVar("_Result")

_SLICE_SECONDS = 0.001


class TookTooLong(Exception):
    pass


class _Slicer:
    """That of one event loop."""

    def __init__(self) -> None:
        self.turns = Slots(1)
        """However many computations there are, a pass of the loop has a slice or two. Tenants take turns."""
        self.slice_began = 0.0
        self.spare: greenlet | None = None
        """Making one costs a third of a short walk."""

    def on_yield(self) -> None:
        if monotonic() - self.slice_began > _SLICE_SECONDS:
            greenlet.getcurrent().parent.switch(())


@lru_cache(maxsize=1)
def _slicer(_loop: asyncio.AbstractEventLoop) -> _Slicer:
    return _Slicer()


def _serve(jobs: list[Callable[[], object]]) -> None:
    """Hands back each result in a list, as `on_yield` hands back none."""
    while True:
        jobs = greenlet.getcurrent().parent.switch([jobs.pop()()])


async def in_slices(work: Callable[[], _Result], most_seconds: float = inf) -> _Result:
    """If it is cancelled or takes too long, the work stops half done."""
    slicer = _slicer(asyncio.get_running_loop())
    worker, slicer.spare = slicer.spare or greenlet(_serve), None
    worker.gr_context = context = copy_context()
    context.run(ON_YIELD.set, slicer.on_yield)
    slicer.slice_began = began = monotonic()
    results: list[_Result] = worker.switch([work])
    try:
        while not results:
            async with slicer.turns.taken():
                await asyncio.sleep(0)
                slicer.slice_began = monotonic()
                if slicer.slice_began - began > most_seconds:
                    raise TookTooLong
                results = worker.switch()
    finally:
        if results:
            slicer.spare = worker
        elif not worker.dead:
            worker.throw()
    return results.pop()
