"""What each type of effect has lately cost a tenant, read from the executor's schema."""

from typing import NamedTuple
from uuid import UUID

from sqlalchemy import Float, Integer, Text, Uuid, column, table
from sqlmodel import select

from edgewise_platform.database import Session

_COSTS = table(
    "effect_costs",
    column("tenant_id", Uuid),
    column("node_type", Text),
    column("samples", Integer),
    column("seconds", Float),
    column("tokens", Float),
    schema="executor",
)


class Cost(NamedTuple):
    """Moving means over successful calls. They lag behind the runs by a second or so."""

    seconds: float
    tokens: float
    samples: int


async def typical_costs(session: Session, tenant_id: UUID) -> dict[str, Cost]:
    """By node type. One that has not run, or that the walk computes by itself, is absent."""
    query = select(_COSTS.c.node_type, _COSTS.c.seconds, _COSTS.c.tokens, _COSTS.c.samples)
    rows = await session.exec(query.where(_COSTS.c.tenant_id == tenant_id))
    return {node_type: Cost(*figures) for node_type, *figures in rows}
