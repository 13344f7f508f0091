import asyncio
from typing import Annotated

from fastapi import Path, Query
from sqlalchemy import delete, func
from sqlalchemy.orm import defer
from sqlmodel import col, select

from edgewise.models.common import Page
from edgewise.models.history import Diff
from edgewise.models.reviews import (
    Approval,
    ApprovalRequest,
    ChangeRequest,
    ChangeRequestSummary,
    Comment,
    CommentRequest,
    NewChangeRequest,
    RequestStatus,
    ReviewPolicy,
    ReviewPolicyRequest,
)
from edgewise_authoring.history.changelog import span
from edgewise_authoring.parts import Authoring
from edgewise_authoring.reviews.authors import authors_of
from edgewise_authoring.reviews.evidence import evidence_for
from edgewise_authoring.reviews.progress import open_request
from edgewise_authoring.reviews.subjects import approvals_of, key_of, subject_of
from edgewise_authoring.tables import ApprovalRow, ChangeRequestRow, CommentRow, WorkflowRow
from edgewise_authoring.versions.writer import Writer, writing
from edgewise_core.canvas import Canvas
from edgewise_core.changes.diff import diff
from edgewise_core.running.program import VersionRef
from edgewise_core.values import JsonObject
from edgewise_core.values.lines import split_line
from edgewise_platform.database import Session
from edgewise_platform.refusals import Conflict, Forbidden, Invalid, NotFound
from edgewise_platform.web.callers import Admin, Caller, Editor, Viewer
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.paging import BY_NUMBER, Paging
from edgewise_platform.web.routing import router

routes = router("reviews")

Number = Annotated[int, Path(ge=1, lt=2**31)]

_REQUESTS = "/workflows/{workflow_id}/change-requests"
_MOST_COMMENTS = 1000


@routes.get("/workflows/{workflow_id}/review-policy")
async def get_review_policy(caller: Viewer, workflow_id: str, authoring: Authoring) -> ReviewPolicy:
    async with authoring.database.session() as session:
        await authoring.versions.head(session, caller.tenant_id, workflow_id)
        return ReviewPolicy.model_validate(
            await session.get_one(WorkflowRow, (caller.tenant_id, workflow_id))
        )


@routes.put("/workflows/{workflow_id}/review-policy")
async def set_review_policy(
    caller: Admin, workflow_id: str, body: ReviewPolicyRequest, authoring: Authoring
) -> ReviewPolicy:
    """It binds admins too. A rollback needs no approval."""
    async with writing(authoring, caller, workflow_id) as writer:
        writer.existing.require_approval = body.require_approval
    return ReviewPolicy.model_validate(writer.existing)


@routes.post(_REQUESTS, status_code=201)
async def open_change_request(
    caller: Editor, attempt: Idempotent, workflow_id: str, body: NewChangeRequest, authoring: Authoring
) -> ChangeRequestSummary:
    """Asks for a review of a branch, or of the main line. It follows later edits there."""
    async with writing(authoring, caller, workflow_id, body.branch) as writer:
        (await writer.head()).refuse_if_archived()
        branch = split_line(writer.workflow_id)[1]
        if other := await open_request(writer, branch):
            detail = f"Change request {other.number} is already open for {branch or 'the main line'}."
            raise Conflict("change_request_exists", detail, number=other.number)
        owner = {"tenant_id": caller.tenant_id, "workflow_id": workflow_id}
        count = select(func.count()).select_from(ChangeRequestRow).filter_by(**owner)
        row = ChangeRequestRow(
            tenant_id=caller.tenant_id,
            workflow_id=workflow_id,
            number=(await writer.transaction.exec(count)).one() + 1,
            title=body.title,
            description=body.description,
            branch=branch,
            status="open",
            created_at=await writer.now(),
            created_by=caller.user,
        )
        writer.transaction.add(row)
        opened = ChangeRequestSummary.model_validate(row)
        if attempt:
            await attempt.record(writer.transaction, opened)
    return opened


@routes.get(_REQUESTS)
async def list_change_requests(
    caller: Viewer,
    workflow_id: str,
    paging: Paging,
    authoring: Authoring,
    status: RequestStatus | None = None,
) -> Page[ChangeRequestSummary]:
    """Newest first."""
    query = select(ChangeRequestRow).filter_by(tenant_id=caller.tenant_id, workflow_id=workflow_id)
    query = query.options(defer(ChangeRequestRow.evidence))  # type: ignore[arg-type]
    if status:
        query = query.filter_by(status=status)
    if after := paging.after(BY_NUMBER):
        query = query.where(ChangeRequestRow.number < after)
    async with authoring.database.session() as session:
        await authoring.versions.head(session, caller.tenant_id, workflow_id)
        rows = await session.exec(
            query.order_by(col(ChangeRequestRow.number).desc()).limit(paging.rows_to_fetch)
        )
        return paging.page(list(map(ChangeRequestSummary.model_validate, rows)), lambda each: each.number)


@routes.get(f"{_REQUESTS}/{{number}}")
async def get_change_request(
    caller: Viewer,
    workflow_id: str,
    number: Number,
    authoring: Authoring,
    *,
    evidence: Annotated[bool, Query(description="With false, it is left out, and the reply is quick")] = True,
) -> ChangeRequest:
    """With its diff, proofs and backtest. After an edit they are made afresh, which may take a while."""
    tenant_id, versions = caller.tenant_id, authoring.versions
    async with authoring.database.session() as session:
        await versions.head(session, tenant_id, workflow_id)
        row = await _find(session, caller, workflow_id, number)
        subject = await subject_of(session, versions, row)
        live, authors = subject.live, await authors_of(session, row, subject)
        old = await versions.canvas(session, tenant_id, workflow_id, live.version) if live else Canvas()
        comments = select(CommentRow).filter_by(**key_of(row)).order_by(col(CommentRow.number))
        said = list(map(Comment.model_validate, await session.exec(comments)))
        approvals = [
            Approval(**vars(each), is_void=each.revision != subject.revision)
            for each in await approvals_of(session, row)
        ]
        checks = (await session.get_one(WorkflowRow, (tenant_id, workflow_id))).checks
    changes = Diff(
        **vars(await asyncio.to_thread(diff, old, subject.canvas)),
        **span(VersionRef(workflow_id, live.version if live else 0), subject.ref),
    )
    return ChangeRequest(
        **vars(ChangeRequestSummary.model_validate(row)),
        version=subject.ref.version,
        revision=subject.revision,
        pins=subject.pins,
        live_pins=live.pins if live else None,
        is_behind=subject.is_behind,
        is_approved=any(not each.is_void for each in approvals),
        authors=authors,
        diff=changes,
        evidence=await evidence_for(authoring, caller, row, subject, checks) if evidence else None,
        comments=said,
        approvals=approvals,
    )


@routes.delete(f"{_REQUESTS}/{{number}}")
async def close_change_request(
    caller: Editor, workflow_id: str, number: Number, authoring: Authoring
) -> ChangeRequestSummary:
    """It stays readable, but its approvals no longer count."""
    async with writing(authoring, caller, workflow_id) as writer:
        row = await _locked(writer, number)
        _refuse_unless(row, "open", "merged", "closed")
        if row.status == "open":
            latest = (await subject_of(writer.transaction, authoring.versions, row)).ref.version
            row.branch_version, row.version = (latest, None) if row.branch else (None, latest)
        row.status = "closed"
    return ChangeRequestSummary.model_validate(row)


@routes.post(f"{_REQUESTS}/{{number}}/comments", status_code=201)
async def comment_on_change(
    caller: Editor,
    attempt: Idempotent,
    workflow_id: str,
    number: Number,
    body: CommentRequest,
    authoring: Authoring,
) -> Comment:
    async with writing(authoring, caller, workflow_id) as writer:
        transaction, request = writer.transaction, await _locked(writer, number)
        count = select(func.count()).select_from(CommentRow).filter_by(**key_of(request))
        if (earlier := (await transaction.exec(count)).one()) >= _MOST_COMMENTS:
            raise Invalid("limit_exceeded", f"A change request takes {_MOST_COMMENTS:,} comments at most.")
        row = CommentRow(
            **key_of(request),
            **vars(body),
            number=earlier + 1,
            revision=(await subject_of(transaction, authoring.versions, request)).revision,
            created_at=await writer.now(),
            created_by=caller.user,
        )
        transaction.add(row)
        if attempt:
            await attempt.record(transaction, Comment.model_validate(row))
    return Comment.model_validate(row)


@routes.put(f"{_REQUESTS}/{{number}}/approval")
async def approve_change(
    caller: Editor, workflow_id: str, number: Number, body: ApprovalRequest, authoring: Authoring
) -> Approval:
    """For a user who is none of its `authors`. The approval is of this revision alone."""
    async with writing(authoring, caller, workflow_id) as writer:
        transaction, request = writer.transaction, await _locked(writer, number)
        _refuse_unless(request, "open", "merged")
        subject = await subject_of(transaction, authoring.versions, request)
        if caller.user_id is None:
            raise Forbidden("not_a_person", "A key that belongs to no user cannot approve. Use a user's key.")
        if caller.user in await authors_of(transaction, request, subject):
            raise Forbidden(
                "own_change", f"{caller.user} had a hand in this change. Someone else must approve it."
            )
        if body.revision != subject.revision:
            raise Conflict(
                "revision_outdated", "That is not the revision that it has now. Read the change again."
            )
        if subject.is_behind:
            detail = f"The main line has moved on. Update the branch {request.branch}, and review the result."
            raise Conflict("branch_behind", detail)
        key: JsonObject = key_of(request) | {"user_id": caller.user_id, "revision": subject.revision}
        row = await transaction.get(ApprovalRow, key)
        row = row or ApprovalRow(**key, created_at=await writer.now(), created_by=caller.user)
        transaction.add(row)
    return Approval(**vars(row), is_void=False)


@routes.delete(f"{_REQUESTS}/{{number}}/approval", status_code=204)
async def withdraw_approval(caller: Editor, workflow_id: str, number: Number, authoring: Authoring) -> None:
    """Takes back your own, unless the change is published."""
    async with writing(authoring, caller, workflow_id) as writer:
        request = await _locked(writer, number)
        _refuse_unless(request, "open", "merged")
        own = delete(ApprovalRow).filter_by(**key_of(request), user_id=caller.user_id)
        if not (await writer.transaction.exec(own)).rowcount:
            raise NotFound("approval_not_found", f"{caller.user} has not approved change request {number}.")


async def _find(session: Session, caller: Caller, workflow_id: str, number: int) -> ChangeRequestRow:
    if row := await session.get(ChangeRequestRow, (caller.tenant_id, workflow_id, number)):
        return row
    raise NotFound("change_request_not_found", f"{workflow_id} has no change request {number}.")


async def _locked(writer: Writer, number: int) -> ChangeRequestRow:
    return await _find(writer.transaction, writer.caller, writer.existing.workflow_id, number)


def _refuse_unless(request: ChangeRequestRow, *statuses: RequestStatus) -> None:
    if request.status not in statuses:
        raise Conflict("change_request_ended", f"Change request {request.number} is {request.status}.")
