"""Provisional text, kept for a while in one Redis stream for each run. Losing it loses nothing."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress
from typing import Any
from uuid import UUID

from pydantic import BaseModel
from redis.asyncio import Redis
from redis.exceptions import RedisError

from edgewise_core.running.results import StepKey
from edgewise_executor.store.signals import Signals

_KEPT_SECONDS = 600
_MOST_KEPT = 50_000
_PATIENCE_SECONDS = 1


class Token(BaseModel):
    key: StepKey
    attempt: int
    offset: int
    text: str


def _stream_of(run_id: UUID) -> str:
    return f"edgewise:tokens:{run_id}"


class Tokens:
    def __init__(self, redis: Redis, signals: Signals) -> None:
        self._redis = redis
        self._signals = signals

    @asynccontextmanager
    async def streaming(
        self, run_id: UUID, key: StepKey, attempt: int
    ) -> AsyncIterator[Callable[[str], None]]:
        """All has been sent when the block ends, so a follower gets a step's tokens before its result."""
        unsent: list[str] = []
        offset = 0
        sender: asyncio.Task[None] | None = None

        async def send() -> None:
            nonlocal offset
            while unsent:
                token = Token(key=key, attempt=attempt, offset=offset, text="".join(unsent))
                unsent.clear()
                offset += len(token.text)
                await self._add(run_id, token)

        def stream(text: str) -> None:
            nonlocal sender
            unsent.append(text)
            if sender is None or sender.done():
                sender = asyncio.create_task(send())

        try:
            yield stream
            if sender:
                await sender
        finally:
            if sender:
                sender.cancel()

    async def read(self, run_id: UUID, after: str) -> tuple[list[Token], str]:
        """Returns them with the position to go on from. The first position is "0"."""
        with suppress(RedisError, OSError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                entries: Any = await self._redis.xrange(_stream_of(run_id), f"({after}")
            if entries:
                return [Token.model_validate_json(fields[b"token"]) for _, fields in entries], entries[-1][
                    0
                ].decode()
        return [], after

    async def forget(self, run_ids: Collection[UUID]) -> None:
        """If Redis is away, they expire by themselves."""
        with suppress(RedisError, OSError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await self._redis.delete(*map(_stream_of, run_ids))

    async def _add(self, run_id: UUID, token: Token) -> None:
        with suppress(RedisError, OSError, ValueError):
            async with (
                asyncio.timeout(_PATIENCE_SECONDS),
                self._redis.pipeline(transaction=False) as pipeline,
            ):
                pipeline.xadd(_stream_of(run_id), {"token": token.model_dump_json()}, maxlen=_MOST_KEPT)
                pipeline.expire(_stream_of(run_id), _KEPT_SECONDS)
                await pipeline.execute()
        self._signals.progressed(run_id)
