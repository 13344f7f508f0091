"""Queues legs with DBOS, in the transaction that makes them necessary, so that none is ever stranded.

A leg is one stretch of a run: it ends when the run does, or when nothing is left but to wait for people.
"""

from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from edgewise_core.values.wire import dump_text
from edgewise_executor.store.runs import RunRow
from edgewise_platform.database import Session
from edgewise_platform.telemetry.tracing import Origin, current_origin

QUEUE = "legs"
WORKFLOW = "leg"
APPLICATION = "edgewise"
APPLICATION_VERSION = "1"
"""Fixed, as DBOS otherwise leaves the legs of an earlier release lying. A leg needs only the journal."""

_ENQUEUE = text(f"""
    SELECT dbos.enqueue_workflow(
        workflow_name => '{WORKFLOW}', queue_name => '{QUEUE}',
        application_name => '{APPLICATION}', app_version => '{APPLICATION_VERSION}',
        workflow_id => CAST(:leg AS text), queue_partition_key => :tenant,
        positional_args => ARRAY[to_json(CAST(:leg AS text)), CAST(CAST(:origin AS text) AS json)]
    )
""")


class Leg(NamedTuple):
    tenant_id: UUID
    run_id: UUID
    number: int
    origin: Origin


def read_leg_id(leg_id: str) -> tuple[UUID, int]:
    run_id, _, number = leg_id.partition(":")
    return UUID(run_id), int(number)


async def enqueue_legs(transaction: AsyncConnection, legs: Iterable[Leg]) -> None:
    rows = [
        {"leg": f"{run_id}:{number}", "tenant": str(tenant_id), "origin": dump_text(origin)}
        for tenant_id, run_id, number, origin in legs
    ]
    await transaction.execute(_ENQUEUE, rows)


async def ensure_leg(transaction: Session, locked: RunRow) -> None:
    if not locked.has_leg:
        locked.legs, locked.has_leg, locked.wake_at = locked.legs + 1, True, None
        locked.status = "paused" if locked.status == "paused" else "queued"
        leg = Leg(locked.tenant_id, locked.id, locked.legs, current_origin())
        await enqueue_legs(await transaction.connection(), [leg])
