"""How services read authoring's rollouts, and which runs a canary gets."""

import hashlib
import random
from datetime import datetime
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import JSON, DateTime, Float, Integer, Select, Text, Uuid, column, or_, select, table

from edgewise.models.common import Pins
from edgewise.models.rollouts import Rollout
from edgewise_platform.database import Session

ROLLOUTS = table(
    "rollouts",
    column("tenant_id", Uuid),
    *(column(name, Integer) for name in ("number", "version", "live_version")),
    *(column(name, JSON) for name in ("pins", "live_pins")),
    column("share", Float),
    *(column(name, DateTime(timezone=True)) for name in ("started_at", "ended_at")),
    *(
        column(name, Text)
        for name in ("workflow_id", "started_by", "reason", "ended_by", "ended_as", "end_reason")
    ),
    schema="authoring",
)


class Candidate(BaseModel, frozen=True):
    """The rollout that is under way, as the workflow's row has it."""

    number: int
    version: int
    pins: Pins
    share: float

    def answers(self, workflow_id: str, name: str | None) -> bool:
        """A name keeps its lot as the share grows. Each version draws anew, so nobody is always first."""
        if name is None:
            return random.random() < self.share  # noqa: S311 - nothing to guess
        lot = hashlib.blake2b(f"{workflow_id}/{self.version}/{name}".encode(), digest_size=8).digest()
        return int.from_bytes(lot) < self.share * 2**64


def rollouts_of(tenant_id: UUID, workflow_id: str) -> Select[tuple[object, ...]]:
    listed = select(ROLLOUTS, (ROLLOUTS.c.share == 0).label("shadow"))
    return listed.where(ROLLOUTS.c.tenant_id == tenant_id, ROLLOUTS.c.workflow_id == workflow_id)


async def read_rollouts(session: Session, query: Select[tuple[object, ...]]) -> list[Rollout]:
    return [Rollout.model_validate(row) for row in await (await session.connection()).execute(query)]


async def find_rollout(
    session: Session,
    tenant_id: UUID,
    workflow_id: str,
    *,
    number: int | None = None,
    at: datetime | None = None,
) -> Rollout | None:
    """The one with this number, or that was under way at this moment, or else the latest."""
    query, ended_at = rollouts_of(tenant_id, workflow_id), ROLLOUTS.c.ended_at
    if number:
        query = query.where(ROLLOUTS.c.number == number)
    if at:
        query = query.where(ROLLOUTS.c.started_at <= at, or_(ended_at.is_(None), ended_at > at))
    return next(iter(await read_rollouts(session, query.order_by(ROLLOUTS.c.number.desc()).limit(1))), None)
