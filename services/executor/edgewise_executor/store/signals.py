"""Wake-ups about runs, within this process and between executors.

Whatever is waited for is also polled, so a lost signal only costs time.
"""

import asyncio
from contextlib import AbstractContextManager
from enum import StrEnum
from uuid import UUID

from redis.asyncio import Redis

from edgewise_platform.events import Watchers

POLL_SECONDS = 1.0

_STREAM = "edgewise:runs"
_STREAM_LENGTH = 10_000
_GATHER_SECONDS = 0.025


class Topic(StrEnum):
    NEWS = "news"
    """Someone other than its leg added to a run's journal."""
    PROGRESS = "progress"
    """There is more to show."""
    RESTED = "rested"


class Signals:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._watchers = Watchers(redis, _STREAM, lambda message: message.decode().split())
        self._unsent: set[str] = set()
        self._has_unsent = asyncio.Event()
        self.has_legs = asyncio.Event()
        self.has_callbacks = asyncio.Event()

    def watching(self, topic: Topic, run_id: UUID) -> AbstractContextManager[asyncio.Event]:
        return self._watchers.watching(f"{topic}:{run_id}")

    def watched(self, topic: Topic) -> list[UUID]:
        """The runs that somebody in this process is waiting on."""
        named = (str(each).partition(":") for each in self._watchers.topics())
        return [UUID(run_id) for name, _, run_id in named if name == topic]

    def wake_here(self, topic: Topic, run_id: UUID) -> None:
        self._watchers.wake(f"{topic}:{run_id}")

    def work_added(self) -> None:
        """A transaction may have queued a leg or a callback. Only this process is told."""
        self.has_legs.set()
        self.has_callbacks.set()

    def journal_grew(self, run_id: UUID) -> None:
        self.work_added()
        self._send(Topic.NEWS, run_id)
        self._send(Topic.PROGRESS, run_id)

    def progressed(self, run_id: UUID) -> None:
        self._send(Topic.PROGRESS, run_id)

    def rested(self, run_id: UUID) -> None:
        self._send(Topic.RESTED, run_id)
        self._send(Topic.PROGRESS, run_id)

    async def publish(self) -> None:
        await self._has_unsent.wait()
        self._has_unsent.clear()
        topics, self._unsent = self._unsent, set()
        await self._redis.xadd(_STREAM, {"event": " ".join(topics)}, maxlen=_STREAM_LENGTH)
        await asyncio.sleep(_GATHER_SECONDS)

    async def follow(self) -> None:
        await self._watchers.follow()

    def _send(self, topic: Topic, run_id: UUID) -> None:
        self.wake_here(topic, run_id)
        self._unsent.add(f"{topic}:{run_id}")
        self._has_unsent.set()
