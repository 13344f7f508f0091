"""Finding a run's row, and showing it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from uuid import UUID

from sqlalchemy import bindparam
from sqlmodel import col, select

from edgewise.models.common import rfc3339
from edgewise.models.runs import Run, Wait
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.lines import split_line
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.setups import MANUAL
from edgewise_executor.store.waits import WaitRow
from edgewise_platform.database import Session
from edgewise_platform.refusals import Conflict, NotFound

ERASED = "(erased)"

_FIND = select(RunRow).where(RunRow.tenant_id == bindparam("tenant_id"), RunRow.id == bindparam("run_id"))
# This kind of lock lets a driver go on adding the rows that refer to the run.
_LOCK = _FIND.with_for_update(key_share=True)


async def find_run(session: Session, tenant_id: UUID, run_id: UUID | str, *, lock: bool = False) -> RunRow:
    """Whoever changes a run, or adds to its journal without being its driver, holds the lock."""
    with suppress(ValueError):
        key = {"tenant_id": tenant_id, "run_id": UUID(str(run_id))}
        if row := (await session.exec(_LOCK if lock else _FIND, params=key)).first():
            return row
    raise NotFound("run_not_found", f"There is no run {str(run_id)[:80]!r}.")


def refuse_if_finished(run: RunRow) -> None:
    if run.finished_at:
        raise Conflict("run_finished", f"The run has ended: its status is {run.status}.")


def refuse_if_erased(run: RunRow) -> None:
    if run.erased_at:
        raise Conflict("run_erased", "The run has been erased. Start a new one.")


def shown(columns: Mapping[str, Json], waiting: Sequence[Wait] = ()) -> JsonObject:
    """The fields of a `Run`, for a reply that has no time to make one. Null columns may be left out."""
    setup, get, finished_at = columns["setup"], columns.get, columns.get("finished_at")
    context = setup.get("context", {})
    workflow_id, branch = split_line(columns["workflow_id"])
    run = {
        "id": columns["id"],
        "workflow_id": workflow_id,
        **({"branch": branch} if branch else {}),
        "version": columns["version"],
        "pins": columns["pins"],
        "reference": get("reference"),
        "conversation_id": context.get("conversation_id"),
        "trigger": context.get("trigger", MANUAL),
        "dry_run": columns["is_dry"],
        "numbers": "binary" if setup.get("has_binary_canvas") or not setup.get("revision") else "decimal",
        "retry_of": get("retry_of"),
        "started_by": columns["started_by"],
        "started_at": rfc3339(columns["started_at"]),
        "finished_at": finished_at and rfc3339(finished_at),
        "inputs": columns["inputs"],
        "status": columns["status"],
        "outcome": get("outcome"),
        "output": get("output"),
        "error": get("error"),
        "path": columns["path"],
        "usage": columns["usage"],
        "waiting": waiting,
    }
    if erased_at := get("erased_at"):
        run |= {"erased_at": rfc3339(erased_at), "trigger": ERASED, "numbers": ERASED}
    return run


def as_run(columns: Mapping[str, Json], waiting: Sequence[Wait] = ()) -> Run:
    return Run.model_validate(shown(columns, waiting))


async def open_waits(session: Session, rows: Sequence[RunRow]) -> dict[UUID, list[Wait]]:
    waiting: dict[UUID, list[Wait]] = defaultdict(list)
    if unfinished := [row.id for row in rows if not row.finished_at]:
        query = select(WaitRow).where(col(WaitRow.run_id).in_(unfinished), col(WaitRow.closed_as).is_(None))
        for wait in await session.exec(query.order_by(col(WaitRow.id))):
            waiting[wait.run_id].append(wait.as_wait())
    return waiting


async def with_waits(session: Session, rows: Sequence[RunRow]) -> list[Run]:
    waiting = await open_waits(session, rows)
    return [as_run(vars(row), waiting[row.id]) for row in rows]
