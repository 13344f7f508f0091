"""A tenant's workflows, to learn from: the latest version of each that is in good standing."""

import asyncio
from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import Text, cast, func, literal
from sqlalchemy.dialects.postgresql import aggregate_order_by
from sqlmodel import select
from sqlmodel.sql.expression import Select

from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.catalog import Catalog
from edgewise_platform.database import Database, Session
from edgewise_platform.run_failures import KEEPS_FAILING
from edgewise_platform.versions import VERSIONS, WORKFLOWS, Versions
from edgewise_reasoner.ranking.memory import Memory
from edgewise_reasoner.ranking.sketching import sketch

_MOST_WORKFLOWS = 1000
_MOST_NODES = 8000
_PART_NODES = 80
_MOST_PARTS = 4

_IS_AN_EXAMPLE = WORKFLOWS.c.archived_at.is_(None) & ~KEEPS_FAILING
_FINGERPRINT = func.md5(
    func.string_agg(
        func.concat(WORKFLOWS.c.workflow_id, " ", cast(WORKFLOWS.c.version, Text), " ", _IS_AN_EXAMPLE),
        aggregate_order_by(literal(" "), WORKFLOWS.c.workflow_id),
    )
)
FINGERPRINTS = select(WORKFLOWS.c.tenant_id, _FINGERPRINT.label("history")).group_by(WORKFLOWS.c.tenant_id)


async def fingerprint(session: Session, tenant_id: UUID) -> str:
    row = (await session.exec(FINGERPRINTS.where(WORKFLOWS.c.tenant_id == tenant_id))).first()
    return str(row[1]) if row else ""


def examples_of(tenant_id: UUID) -> Select[str, int]:
    """Ids and versions, the most recently saved first."""
    return (
        select(WORKFLOWS.c.workflow_id, WORKFLOWS.c.version)
        .join(
            VERSIONS,
            (VERSIONS.c.tenant_id == WORKFLOWS.c.tenant_id)
            & (VERSIONS.c.workflow_id == WORKFLOWS.c.workflow_id)
            & (VERSIONS.c.version == WORKFLOWS.c.version),
        )
        .where(WORKFLOWS.c.tenant_id == tenant_id, _IS_AN_EXAMPLE)
        .order_by(VERSIONS.c.created_at.desc())
    )


async def read_history(database: Database, tenant_id: UUID) -> list[Flow]:
    """Drafts that are mostly unconnected teach nothing, and are left out."""
    async with database.session() as session:
        heads = list(await session.exec(examples_of(tenant_id).limit(_MOST_WORKFLOWS)))
    versions, flows, room = Versions(), [], _MOST_NODES  # its own cache, so as not to flush that of requests
    for workflow_id, version in heads:
        async with database.session() as session:
            canvas = await versions.canvas(session, tenant_id, workflow_id, version)
            catalog = await versions.catalog(session, tenant_id, canvas, workflow_id)
        if flow := await asyncio.to_thread(if_connected, canvas, catalog):
            flows.append(flow)
            if (room := room - min(len(flow.steps), _PART_NODES * _MOST_PARTS)) <= 0:
                break
    return flows


def if_connected(canvas: Canvas, catalog: Catalog) -> Flow | None:
    flow = Flow(canvas, catalog)
    connected = sum(bool(flow.incoming[step.id] or flow.outgoing[step.id]) for step in flow.steps)
    return flow if connected and 2 * connected >= len(flow.steps) else None


def memory_of(flows: Sequence[Flow]) -> Memory | None:
    """None if they have no edges. A large workflow is learnt in parts, and only its first few."""
    parts = [
        Memory.of(drawn)
        for flow in flows
        for at in range(0, len(flow.steps), _PART_NODES)[:_MOST_PARTS]
        if (drawn := sketch(flow, flow.steps[at : at + _PART_NODES], flow.canvas.description)).edges.any()
    ]
    return Memory.summed(parts, fewest_for_words=2) if parts else None
