"""Moves change requests along as their versions are merged and published, and demands an approval."""

from collections.abc import Sequence

from sqlalchemy import and_, or_
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from edgewise.models.common import Pins
from edgewise_authoring.reviews.subjects import approvals_of, subject_of
from edgewise_authoring.tables import ChangeRequestRow, WorkflowRow
from edgewise_authoring.versions.writer import Writer
from edgewise_core.running.program import VersionRef
from edgewise_core.values.lines import main_of, split_line
from edgewise_platform.database import Session
from edgewise_platform.refusals import Conflict
from edgewise_platform.versions import Versions, was_published


def _requests(writer: Writer) -> SelectOfScalar[ChangeRequestRow]:
    return select(ChangeRequestRow).filter_by(
        tenant_id=writer.caller.tenant_id, workflow_id=main_of(writer.workflow_id)
    )


async def open_request(writer: Writer, branch: str | None) -> ChangeRequestRow | None:
    """A line has one at most."""
    return (await writer.transaction.exec(_requests(writer).filter_by(status="open", branch=branch))).first()


async def note_merged(branch: Writer, version: int) -> None:
    if request := await open_request(branch, split_line(branch.workflow_id)[1]):
        request.status, request.version, request.branch_version = "merged", version, branch.existing.version


async def note_branch_deleted(branch: Writer) -> None:
    if request := await open_request(branch, split_line(branch.workflow_id)[1]):
        request.status, request.branch_version = "closed", branch.existing.version


async def note_trial_ended(writer: Writer, version: int) -> None:
    """A canary that was not promoted is under review again, so its approval can be taken back."""
    transaction, ref = writer.transaction, VersionRef(writer.workflow_id, version)
    for request in (
        await transaction.exec(_requests(writer).filter_by(status="published", version=version))
    ).all():
        if not await was_published(transaction, request.tenant_id, ref, Pins.model_validate(request.pins)):
            request.status, request.pins, request.replaced = "merged", None, None


async def _about(session: Session, workflow: WorkflowRow, version: int) -> Sequence[ChangeRequestRow]:
    row = ChangeRequestRow
    follows_it = and_(col(row.status) == "open", col(row.branch).is_(None), version == workflow.version)  # type: ignore[arg-type]
    query = select(row).filter_by(tenant_id=workflow.tenant_id, workflow_id=workflow.workflow_id)
    query = query.where(row.status != "closed", or_(col(row.version) == version, follows_it))
    return (await session.exec(query.order_by(col(row.number)))).all()


async def lacks_approval(
    session: Session, versions: Versions, workflow: WorkflowRow, version: int, pins: Pins
) -> bool:
    """Whether the policy keeps this version from going live with these pins."""
    ref = VersionRef(workflow.workflow_id, version)
    if not workflow.require_approval or await was_published(session, workflow.tenant_id, ref, pins):
        return False
    for request in await _about(session, workflow, version):
        subject = await subject_of(session, versions, request, pins)
        if any(each.revision == subject.revision for each in await approvals_of(session, request)):
            return False
    return True


async def admit(writer: Writer, version: int, pins: Pins, *, is_shadow: bool) -> None:
    """Call before a version with these pins gets live runs. What was live before needs no approval.

    A shadow answers nobody, so it leaves its change request as it is.
    """
    transaction, workflow, versions = writer.transaction, writer.existing, writer.parts.versions
    if await was_published(transaction, workflow.tenant_id, VersionRef(workflow.workflow_id, version), pins):
        return
    requests = await _about(transaction, workflow, version)
    if await lacks_approval(transaction, versions, workflow, version, pins):
        waiting = [request.number for request in requests]
        remedy = (
            f"Change request {waiting[-1]} has no approval of it as it is now, with its sub-workflows."
            if waiting
            else "Open a change request for the latest version."
        )
        raise Conflict(
            "approval_required",
            f"Someone other than its authors must approve version {version} before it goes live. {remedy}",
            change_requests=waiting,
        )
    for request in requests:
        if request.status != "published" and not is_shadow:
            live = (await subject_of(transaction, versions, request, pins)).live
            request.status, request.version, request.pins = "published", version, pins.model_dump()
            request.replaced = live.number if live else None
