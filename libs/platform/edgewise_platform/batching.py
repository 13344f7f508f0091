"""Lets concurrent requests share one round trip to the database, and one flush of its log."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextvars import Context
from typing import Generic, TypeAlias, TypeVar

from edgewise_platform.database import is_outage

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_Waiter: TypeAlias = tuple[_Item, asyncio.Future[_Result]]

_LARGEST_BATCH = 100
_LONGEST_SECONDS = 30
"""Or a connection that has gone silent would hold up everyone until TCP gives up on it."""


class Batcher(Generic[_Item, _Result]):
    """Does one batch at a time, and makes the next of all that arrived meanwhile.

    Nothing waits for a batch to fill. A batch begins after its items were handed in, so a read is as fresh as
    one made alone. `work` must do all or nothing: when a batch is refused, each item is tried by itself, so
    that none fails for another's fault.
    """

    def __init__(self, work: Callable[[list[_Item]], Awaitable[Sequence[_Result]]]) -> None:
        self._work = work
        self._waiting: deque[_Waiter[_Item, _Result]] = deque()
        self._worker: asyncio.Task[None] | None = None

    async def submit(self, item: _Item) -> _Result:
        loop = asyncio.get_running_loop()
        result: asyncio.Future[_Result] = loop.create_future()
        self._waiting.append((item, result))
        if self._worker is None or self._worker.done():
            self._worker = loop.create_task(self._drain(), context=Context())  # it serves no one request
        return await result

    async def _drain(self) -> None:
        while self._waiting:
            taken = [self._waiting.popleft() for _ in range(min(len(self._waiting), _LARGEST_BATCH))]
            if wanted := [(item, result) for item, result in taken if not result.cancelled()]:
                await self._do(wanted)

    async def _do(self, batch: list[_Waiter[_Item, _Result]]) -> None:
        try:
            async with asyncio.timeout(_LONGEST_SECONDS):
                values = await self._work([item for item, _ in batch])
        except Exception as error:  # noqa: BLE001 - raised in those who wait
            if len(batch) > 1 and not is_outage(error):
                for waiter in batch:
                    await self._do([waiter])
                return
            for _, result in batch:
                if not result.cancelled():
                    result.set_exception(error)
        else:
            for (_, result), value in zip(batch, values, strict=True):
                if not result.cancelled():
                    result.set_result(value)
