"""The runs of a deleted workflow are erased, and all else of it goes."""

from sqlalchemy import func
from sqlmodel import col, select

from edgewise.models.library import Deletion
from edgewise_executor.features.parts import Parts
from edgewise_executor.features.privacy.erasing import delete_files_left, erase
from edgewise_executor.features.triggers.tables import TriggerRow
from edgewise_executor.store.files.tables import FileReferenceRow
from edgewise_executor.store.runs import RunRow, is_among
from edgewise_executor.store.schema import METADATA
from edgewise_platform.deleting import Deleting, delete_rows, is_line_of
from edgewise_platform.web.callers import Caller

_RUNS_AT_ONCE = 5000


async def _survey(executor: Parts, caller: Caller, workflow_id: str) -> Deletion:
    is_its = is_line_of(col(RunRow.workflow_id), workflow_id)
    is_calling = ~is_its & (col(RunRow.pins)["workflows"][workflow_id].as_integer() > 0)
    counts = select(func.count(), func.count().filter(col(RunRow.finished_at).is_(None))).select_from(RunRow)
    counts = counts.filter_by(tenant_id=caller.tenant_id, erased_at=None)
    triggers = (
        select(func.count())
        .select_from(TriggerRow)
        .filter_by(tenant_id=caller.tenant_id, workflow_id=workflow_id)
    )
    async with executor.database.session() as session:
        runs, unfinished = (await session.exec(counts.where(is_its))).one()
        calling, unfinished_calling = (await session.exec(counts.where(is_calling))).one()
        return Deletion(
            runs=runs,
            unfinished_runs=unfinished,
            triggers=(await session.exec(triggers)).one(),
            calling_runs=calling,
            unfinished_calling_runs=unfinished_calling,
        )


async def _delete(executor: Parts, caller: Caller, workflow_id: str) -> None:
    left = select(RunRow.id).filter_by(tenant_id=caller.tenant_id, erased_at=None)
    left = left.where(is_line_of(col(RunRow.workflow_id), workflow_id)).limit(_RUNS_AT_ONCE)
    while True:
        async with executor.database.session() as session:
            if not (run_ids := (await session.exec(left)).all()):
                break
        await erase(executor, caller.tenant_id, is_among(RunRow.id, run_ids), with_later_runs=True)
    async with executor.database.transaction() as transaction:
        its = is_line_of(col(FileReferenceRow.workflow_id), workflow_id)
        await delete_files_left(transaction, caller.tenant_id, its)
        await delete_rows(transaction, METADATA, caller.tenant_id, workflow_id, but=["runs"])


DELETING = Deleting(_delete, _survey)
