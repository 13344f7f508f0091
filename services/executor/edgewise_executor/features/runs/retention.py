from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from uuid import UUID

from sqlalchemy import delete, or_
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col, select

from edgewise_executor.features.privacy.erasing import files_given
from edgewise_executor.store.conversations import ConversationRow
from edgewise_executor.store.files.tables import FileReferenceRow, FileRow
from edgewise_executor.store.runs import RunRow, is_among
from edgewise_platform.database import Database, Session
from edgewise_platform.ids import first_id_at

_BATCH = 500


async def delete_old_runs(database: Database, days: float) -> None:
    """Those that ended so long ago, with their journals, waits and callbacks, and conversations as old."""
    cutoff = datetime.now(UTC) - timedelta(days=days)
    old = select(RunRow.id).where(RunRow.id < first_id_at(cutoff), col(RunRow.finished_at) < cutoff)
    batch = old.limit(_BATCH).with_for_update(skip_locked=True)
    async with database.session() as session:
        await session.exec(delete(ConversationRow).where(col(ConversationRow.updated_at) < cutoff))
    while True:
        async with database.transaction() as transaction:
            if not (run_ids := (await transaction.exec(batch)).all()):
                return
            await _keep_references(transaction, run_ids)
            await transaction.exec(delete(RunRow).where(is_among(RunRow.id, run_ids)))


async def _keep_references(transaction: Session, run_ids: Collection[UUID]) -> None:
    """Their files outlive the runs, and must still be found when a person asks to be forgotten."""
    named = select(RunRow.id, RunRow.tenant_id, RunRow.workflow_id, RunRow.reference)
    named = named.where(is_among(RunRow.id, run_ids), col(RunRow.reference).is_not(None))
    runs = {
        run_id: (tenant_id, workflow_id, reference)
        for run_id, tenant_id, workflow_id, reference in await transaction.exec(named)
    }
    given = await files_given(transaction, runs)
    is_upload = col(FileRow.run_id).is_(None) & is_among(FileRow.file_id, given)
    files = select(FileRow.tenant_id, FileRow.file_id, FileRow.run_id).where(
        is_among(FileRow.tenant_id, {tenant_id for tenant_id, _, _ in runs.values()}),
        or_(is_among(FileRow.run_id, runs), is_upload),
    )
    rows = [
        {"tenant_id": tenant_id, "file_id": file_id, "workflow_id": workflow_id, "reference": reference}
        for owner, file_id, maker in await transaction.exec(files.with_for_update(read=True, key_share=True))
        for tenant_id, workflow_id, reference in map(runs.__getitem__, [maker] if maker else given[file_id])
        if tenant_id == owner
    ]
    if rows:
        await transaction.exec(insert(FileReferenceRow).on_conflict_do_nothing(), params=rows)
