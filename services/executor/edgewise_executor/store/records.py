"""Finding a run's row, and showing it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from uuid import UUID

from sqlalchemy import bindparam
from sqlmodel import col, select

from edgewise.models.runs import Run, Wait
from edgewise_core.values import Json
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.waits import WaitRow
from edgewise_platform.database import Session
from edgewise_platform.refusals import Conflict, NotFound

_FIND = select(RunRow).where(RunRow.tenant_id == bindparam("tenant_id"), RunRow.id == bindparam("run_id"))
# This kind of lock lets a leg go on adding the rows that refer to the run.
_LOCK = _FIND.with_for_update(key_share=True)


async def find_run(session: Session, tenant_id: UUID, run_id: UUID | str, *, lock: bool = False) -> RunRow:
    """Whoever changes a run, or adds to its journal from outside its leg, holds the lock."""
    with suppress(ValueError):
        key = {"tenant_id": tenant_id, "run_id": UUID(str(run_id))}
        if row := (await session.exec(_LOCK if lock else _FIND, params=key)).first():
            return row
    raise NotFound("run_not_found", f"There is no run {str(run_id)[:80]!r}.")


def refuse_if_finished(run: RunRow) -> None:
    if run.finished_at:
        raise Conflict("run_finished", f"The run has ended: its status is {run.status}.")


def as_run(columns: Mapping[str, Json], waiting: Sequence[Wait] = ()) -> Run:
    setup = columns["setup"]
    is_binary = setup.get("has_binary_canvas") or not setup.get("revision")
    return Run.model_validate(
        {
            **columns,
            "conversation_id": setup["context"]["conversation_id"],
            "trigger": setup["context"]["trigger"],
            "dry_run": columns["is_dry"],
            "numbers": "binary" if is_binary else "decimal",
            "waiting": waiting,
        }
    )


async def with_waits(session: Session, rows: Sequence[RunRow]) -> list[Run]:
    waiting: dict[UUID, list[Wait]] = defaultdict(list)
    if unfinished := [row.id for row in rows if not row.finished_at]:
        query = select(WaitRow).where(col(WaitRow.run_id).in_(unfinished), col(WaitRow.closed_as).is_(None))
        for wait in await session.exec(query.order_by(col(WaitRow.id))):
            waiting[wait.run_id].append(wait.as_wait())
    return [as_run(vars(row), waiting[row.id]) for row in rows]
