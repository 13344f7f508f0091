"""Wake-ups about runs, within this process and between executors.

They travel through Redis. One query a second looks at all the runs that are watched, so a lost one only
costs time.
"""

import asyncio
from collections.abc import Hashable
from contextlib import AbstractContextManager
from enum import StrEnum
from uuid import UUID

from redis.asyncio import Redis
from sqlalchemy import text

from edgewise_platform.database import Database
from edgewise_platform.events import Watchers

POLL_SECONDS = 1.0

_STREAM = "edgewise:runs"
_STREAM_LENGTH = 10_000
_GATHER_SECONDS = 0.025
_STATES = text("""
    SELECT asked.id, (SELECT status FROM executor.runs WHERE id = CAST(asked.id AS uuid)),
        (SELECT max(number) FROM executor.journal WHERE run_id = CAST(asked.id AS uuid))
    FROM unnest(CAST(:ids AS text[])) AS asked (id)
""")


class Topic(StrEnum):
    NEWS = "news"
    """Someone other than its driver added to a run's journal."""
    PROGRESS = "progress"
    """There is more to show."""
    STOPPED = "stopped"
    """It has ended, or is suspended."""


class Signals:
    def __init__(self, redis: Redis, database: Database) -> None:
        self._redis = redis
        self._database = database
        self._watchers = Watchers(redis, _STREAM, lambda message: message.decode().split())
        self._unsent: set[str] = set()
        self._has_unsent = asyncio.Event()
        self._states: dict[str, Hashable] = {}
        self.has_callbacks = asyncio.Event()

    def watching(self, topic: Topic, run_id: UUID) -> AbstractContextManager[asyncio.Event]:
        return self._watchers.watching(f"{topic}:{run_id}")

    def journal_grew(self, run_id: UUID) -> None:
        self._send(Topic.NEWS, run_id)
        self._send(Topic.PROGRESS, run_id)

    def progressed(self, run_id: UUID) -> None:
        self._send(Topic.PROGRESS, run_id)

    def stopped(self, run_id: UUID) -> None:
        self._send(Topic.STOPPED, run_id)
        self._send(Topic.PROGRESS, run_id)

    async def publish(self) -> None:
        await self._has_unsent.wait()
        self._has_unsent.clear()
        topics, self._unsent = self._unsent, set()
        await self._redis.xadd(_STREAM, {"event": " ".join(topics)}, maxlen=_STREAM_LENGTH)
        await asyncio.sleep(_GATHER_SECONDS)

    async def follow(self) -> None:
        await self._watchers.follow()

    async def poll(self) -> None:
        await asyncio.sleep(POLL_SECONDS)
        states: dict[str, Hashable] = {}
        if watched := {str(topic).partition(":")[2] for topic in self._watchers.topics}:
            async with self._database.connection() as connection:
                rows = await connection.execute(_STATES, {"ids": list(watched)})
            states = {run_id: (status, length) for run_id, status, length in rows}
        for run_id, _ in states.items() - self._states.items():
            for topic in Topic:
                self._watchers.wake(f"{topic}:{run_id}")
        self._states = states

    def _send(self, topic: Topic, run_id: UUID) -> None:
        self._watchers.wake(name := f"{topic}:{run_id}")
        self._unsent.add(name)
        self._has_unsent.set()
