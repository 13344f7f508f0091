"""For a service whose requests keep a connection while they wait for a thread or a lock."""

from contextlib import AsyncExitStack
from contextvars import ContextVar
from typing import Self

from sqlalchemy.ext.asyncio import AsyncEngine
from sqlmodel.ext.asyncio.session import AsyncSession

from edgewise_platform.fairness import working_for
from edgewise_platform.fairness.slots import Slots

_has_turn: ContextVar[bool] = ContextVar("has_turn", default=False)


class SessionInTurn(AsyncSession):
    """One inside another shares its turn, or the two could wait for each other."""

    def __init__(self, engine: AsyncEngine, turns: Slots) -> None:
        super().__init__(engine, expire_on_commit=False)
        self._turns = turns
        self._held = AsyncExitStack()

    async def __aenter__(self) -> Self:
        if working_for.get() and not _has_turn.get():
            await self._held.enter_async_context(self._turns.taken())
            self._held.callback(_has_turn.reset, _has_turn.set(True))
        return self

    async def __aexit__(self, *error: object) -> None:
        async with self._held:
            await super().__aexit__(*error)
