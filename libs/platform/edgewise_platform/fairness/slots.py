"""Turns at something of which there are only a few, such as worker processes."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import UUID

from edgewise_platform.fairness import working_for
from edgewise_platform.fairness.time_limits import waiting


class Slots:
    """A free slot goes to the tenant that holds the fewest, and among equals to each in turn.

    One tenant may use all `count` of them. As many again are spare, each for a tenant that holds none, so
    that its short job need not wait for the end of another's long one.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self.most = 2 * count
        self._held: Counter[UUID | None] = Counter()
        self._queues: dict[UUID | None, deque[asyncio.Future[None]]] = {}

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[None]:
        tenant, turn = working_for.get(), asyncio.get_running_loop().create_future()
        self._queues.setdefault(tenant, deque()).append(turn)
        self._hand_out()
        try:
            with waiting():
                await turn
            yield
        finally:
            if not turn.cancel() and not turn.cancelled():
                self._held -= Counter([tenant])
                self._hand_out()

    def _hand_out(self) -> None:
        while self._queues:
            tenant = min(self._queues, key=self._held.__getitem__)
            if self._held.total() >= (self._count if self._held[tenant] else self.most):
                return
            queue = self._queues.pop(tenant)
            if not (turn := queue.popleft()).cancelled():
                self._held[tenant] += 1
                turn.set_result(None)
            if queue:
                self._queues[tenant] = queue
