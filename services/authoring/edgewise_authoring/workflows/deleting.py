from sqlalchemy import func
from sqlmodel import col, select

from edgewise.models.library import Deletion
from edgewise_authoring.parts import Parts
from edgewise_authoring.tables import METADATA, BranchRow, DeletionRow, WorkflowRow
from edgewise_authoring.versions.writer import writing
from edgewise_authoring.workflows.usage import users_of
from edgewise_core.nodes.sub_workflow import callees
from edgewise_platform.deleting import Deleting, delete_rows, is_line_of
from edgewise_platform.web.callers import Caller


async def _survey(parts: Parts, caller: Caller, workflow_id: str) -> Deletion:
    tenant_id = caller.tenant_id
    async with writing(parts, caller, workflow_id) as writer:
        if await writer.was_deleted():  # a deletion that was cut short can be repeated
            return Deletion()
        row, session = writer.existing, writer.transaction
        branches = select(func.count()).select_from(BranchRow).filter_by(tenant_id=tenant_id)
        branches = branches.where(is_line_of(col(BranchRow.workflow_id), workflow_id))
        # A caller's pins also name what it calls by way of others.
        pinning = select(WorkflowRow.workflow_id).filter_by(tenant_id=tenant_id, archived_at=None)
        pinning = pinning.where(col(WorkflowRow.published_pins)["workflows"][workflow_id].as_integer() > 0)
        calling = await users_of(session, parts.versions, tenant_id, workflow_id, callees)
        return Deletion(
            versions=row.version,
            branches=(await session.exec(branches)).one(),
            is_published=row.published_version is not None,
            callers=sorted({*calling, *await session.exec(pinning)} - {workflow_id}),
        )


async def _delete(parts: Parts, caller: Caller, workflow_id: str) -> None:
    async with writing(parts, caller, workflow_id) as writer:
        if writer.row:
            await delete_rows(writer.transaction, METADATA, caller.tenant_id, workflow_id)
            writer.transaction.add(
                DeletionRow(
                    tenant_id=caller.tenant_id, workflow_id=workflow_id, deleted_at=await writer.now()
                )
            )


DELETING = Deleting(_delete, _survey)
