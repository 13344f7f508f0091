"""Gives work to DBOS, in the transaction that makes it necessary, so that none is ever lost."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import text

from edgewise_core.values.wire import dump_text
from edgewise_platform.database import Session
from edgewise_platform.telemetry.tracing import current_origin

# DBOS stores these names with its work, so they stay as they are from release to release.
APPLICATION, APPLICATION_VERSION = "edgewise", "1"
RUN_QUEUE, RUN_WORKFLOW = "legs", "leg"
TIMER_QUEUE, TIMER_WORKFLOW = "timers", "timer"

_OURS = f"application_name => '{APPLICATION}', app_version => '{APPLICATION_VERSION}'"
_ENQUEUE = text(f"""
    SELECT count(dbos.enqueue_workflow(
        workflow_name => '{RUN_WORKFLOW}', queue_name => '{RUN_QUEUE}', {_OURS},
        workflow_id => name, queue_partition_key => :tenant,
        positional_args => ARRAY[to_json(name), CAST(CAST(:origin AS text) AS json)]
    ))
    FROM unnest(CAST(:names AS text[])) AS name
""")  # noqa: S608 - of our own names
_SET_TIMER = text(f"""
    SELECT dbos.enqueue_workflow(
        workflow_name => '{TIMER_WORKFLOW}', queue_name => '{TIMER_QUEUE}', {_OURS},
        delay_until_epoch_ms => :at, positional_args => ARRAY[CAST(CAST(:timer AS text) AS json)]
    )
""")


class Activation(NamedTuple):
    """One stretch of a run: until it ends, or has only people or a distant retry to wait for."""

    run_id: UUID
    number: int

    def __str__(self) -> str:
        return f"{self.run_id}:{self.number}"

    @classmethod
    def named(cls, name: str) -> "Activation":
        run_id, _, number = name.partition(":")
        return cls(UUID(run_id), int(number))


async def enqueue(transaction: Session, tenant_id: UUID, activations: Iterable[Activation]) -> None:
    asked = {
        "names": list(map(str, activations)),
        "tenant": str(tenant_id),
        "origin": dump_text(current_origin()),
    }
    await (await transaction.connection()).execute(_ENQUEUE, asked)


async def set_timer(
    transaction: Session, at: datetime, tenant_id: UUID, run_id: UUID, **cause: object
) -> None:
    """`timers.fire` gets all but `at`."""
    timer = dump_text({"tenant_id": tenant_id, "run_id": run_id, **cause})
    asked = {"at": int(at.timestamp() * 1000) + 1, "timer": timer}
    await (await transaction.connection()).execute(_SET_TIMER, asked)
