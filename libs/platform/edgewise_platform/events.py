"""Events between services: an outbox in PostgreSQL, relayed to Redis streams.

An event is only a wake-up. Its consumer reads the truth from the database and also sweeps periodically, so
order, repeats and the loss of Redis do no harm.
"""

import asyncio
import socket
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

from prometheus_client.core import GaugeMetricFamily
from pydantic import BaseModel
from redis.asyncio import Redis
from redis.exceptions import ResponseError
from sqlalchemy import BigInteger, Column, Identity, MetaData, Table, Text, func
from sqlmodel import select

from edgewise_core.values.wire import dump_text
from edgewise_platform.database import Database, Session
from edgewise_platform.settings import Settings
from edgewise_platform.telemetry.tracing import Origin, current_origin

WORKFLOWS_STREAM = "edgewise:workflows"

_BATCH = 200
_STREAM_LENGTH = 100_000
_BLOCK_SECONDS = 5


class WorkflowChanged(BaseModel, frozen=True):
    tenant_id: UUID
    workflow_id: str


class _Traced(BaseModel):
    """What every event has besides its own fields."""

    origin: dict[str, str] = {}


def origin_of(event: bytes) -> Origin:
    return _Traced.model_validate_json(event).origin


def connect_redis(settings: Settings) -> Redis:
    redis: Redis = Redis.from_url(settings.needed("redis_url"), protocol=2, socket_timeout=2 * _BLOCK_SECONDS)
    return redis


def outbox_table(metadata: MetaData) -> Table:
    return Table(
        "outbox",
        metadata,
        Column("id", BigInteger, Identity(), primary_key=True),
        Column("stream", Text, nullable=False),
        Column("event", Text, nullable=False),
    )


class Outbox:
    def __init__(self, table: Table, database: Database, redis: Redis, poll_seconds: float) -> None:
        self._table = table
        self._database = database
        self._redis = redis
        self._poll_seconds = poll_seconds
        self._has_news = asyncio.Event()

    async def add(self, transaction: Session, stream: str, event: BaseModel) -> None:
        text = dump_text({**event.model_dump(), "origin": current_origin()})
        await transaction.exec(self._table.insert().values(stream=stream, event=text))

    async def depth(self) -> list[GaugeMetricFamily]:
        async with self._database.session() as session:
            count = (await session.exec(select(func.count()).select_from(self._table))).one()
        return [
            GaugeMetricFamily("edgewise_outbox_events", "Events that are not yet in their stream.", count)
        ]

    def wake(self) -> None:
        """Call after the commit, so that the relay need not wait for its next poll."""
        self._has_news.set()

    async def relay(self) -> None:
        """Sends one batch, or waits for there to be one."""
        self._has_news.clear()
        async with self._database.session() as session:
            connection = await session.connection()
            rows = (
                await connection.execute(self._table.select().order_by(self._table.c.id).limit(_BATCH))
            ).all()
        if not rows:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_news.wait(), self._poll_seconds)
            return
        async with self._redis.pipeline(transaction=False) as pipeline:
            for row in rows:
                pipeline.xadd(row.stream, {"event": row.event}, maxlen=_STREAM_LENGTH)
            await pipeline.execute()
        async with self._database.session() as session:
            await session.exec(self._table.delete().where(self._table.c.id.in_([row.id for row in rows])))


async def next_events(redis: Redis, stream: str, group: str) -> list[bytes]:
    """Waits a few seconds for events. Each goes to one member of the group.

    Nothing is acknowledged, as the sweep covers a member that dies with an event in hand.
    """
    try:
        replies: Any = await redis.xreadgroup(
            group, socket.gethostname(), {stream: ">"}, count=_BATCH, block=_BLOCK_SECONDS * 1000, noack=True
        )
    except ResponseError as error:
        if not str(error).startswith(("NOGROUP", "UNBLOCKED")):
            raise
        with suppress(ResponseError):  # another member got there first
            await redis.xgroup_create(stream, group, id="0", mkstream=True)
        return []
    return [fields[b"event"] for _, entries in replies for _, fields in entries]


async def stream_lag(redis: Redis, stream: str) -> list[GaugeMetricFamily]:
    """For the producer to report, as it matters most while the consumer is down."""
    labels = ["stream", "group"]
    events = GaugeMetricFamily(
        "edgewise_stream_lag_events", "Events that a group has not read.", None, labels
    )
    seconds = GaugeMetricFamily("edgewise_stream_lag_seconds", "The age of the oldest of them.", None, labels)
    groups: Any = await redis.xinfo_groups(stream) if await redis.exists(stream) else []
    for group in groups:
        names = [stream, group["name"].decode()]
        unread: Any = await redis.xrange(stream, b"(" + group["last-delivered-id"], count=1)
        # An entry's id begins with its time in milliseconds.
        seconds.add_metric(names, time.time() - int(unread[0][0].split(b"-")[0]) / 1000 if unread else 0)
        if group.get("lag") is not None:  # Redis cannot always tell
            events.add_metric(names, group["lag"])
    return [events, seconds]


class Watchers:
    """Wakes whoever in this process is waiting for news of a topic. Every process sees every event."""

    def __init__(self, redis: Redis, stream: str, topics_of: Callable[[bytes], Iterable[Hashable]]) -> None:
        self._redis = redis
        self._stream = stream
        self._topics_of = topics_of
        self._last_seen: str | bytes = "$"
        self._waiting: dict[Hashable, set[asyncio.Event]] = defaultdict(set)

    @contextmanager
    def watching(self, topic: Hashable) -> Iterator[asyncio.Event]:
        self._waiting[topic].add(changed := asyncio.Event())
        try:
            yield changed
        finally:
            self._waiting[topic].remove(changed)
            if not self._waiting[topic]:
                del self._waiting[topic]

    @property
    def topics(self) -> Iterable[Hashable]:
        return self._waiting.keys()

    def wake(self, topic: Hashable) -> None:
        for changed in self._waiting.get(topic, ()):
            changed.set()

    async def follow(self) -> None:
        replies: Any = await self._redis.xread({self._stream: self._last_seen}, _BATCH, _BLOCK_SECONDS * 1000)
        for entry_id, fields in (entry for _, entries in replies for entry in entries):
            self._last_seen = entry_id
            for topic in self._topics_of(fields[b"event"]):
                self.wake(topic)
