import asyncio
from typing import Annotated, Literal
from uuid import UUID

from fastapi import Query, Response
from sqlmodel import col

from edgewise.models.common import VersionNumber
from edgewise.models.history import Change, Changelog, Diff, RestoreRequest
from edgewise.models.workflows import Saved
from edgewise_authoring.branches.bases import branch_row, merge_base
from edgewise_authoring.formats.mermaid import MERMAID_CONTENT, draw_diff, mermaid_response
from edgewise_authoring.parts import Authoring
from edgewise_authoring.tables import VersionRow
from edgewise_authoring.versions.info import version_rows
from edgewise_authoring.versions.merging import check_base_or_merge, merged_in
from edgewise_authoring.versions.preconditions import IfMatch, base_of, set_etag
from edgewise_authoring.versions.writer import Cause, writing
from edgewise_core.canvas import Canvas
from edgewise_core.changes.diff import diff
from edgewise_core.running.program import VersionRef
from edgewise_core.values import JsonObject
from edgewise_core.values.lines import MAIN
from edgewise_platform.database import Session
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Editor, Viewer
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.paging import BY_NUMBER, HistoryPaging
from edgewise_platform.web.routing import router

routes = router("history")

VersionOrZero = Annotated[int, Query(ge=0, lt=2**31)]


def span(start: VersionRef, end: VersionRef) -> JsonObject:
    """The fields of a diff that say what it compares."""
    return {
        "workflow_id": end.workflow_id,
        "from_branch": None if start.workflow_id == end.workflow_id else MAIN,
        "from_version": start.version,
        "to_version": end.version,
    }


async def changes_after(
    session: Session, tenant_id: UUID, workflow_id: str, version: int, limit: int
) -> list[Change]:
    query = version_rows(tenant_id, workflow_id).where(VersionRow.version > version)
    return [
        Change.model_validate(
            vars(row)
            | row.details
            | {
                "type": row.change_type,
                "timestamp": row.created_at,
                "user": row.created_by,
                "reason": row.change_reason,
            }
        )
        for row in await session.exec(query.order_by(col(VersionRow.version)).limit(limit))
    ]


@routes.get("/workflows/{workflow_id}/changelog")
async def get_changelog(
    caller: Viewer,
    workflow_id: str,
    paging: HistoryPaging,
    authoring: Authoring,
    after_version: VersionOrZero = 0,
    branch: OnBranch = None,
) -> Changelog:
    """Who changed what, when and why. Oldest first."""
    after = paging.after(BY_NUMBER) or after_version
    async with authoring.database.session() as session:
        head = await authoring.versions.head(session, caller.tenant_id, workflow_id, branch)
        workflow_id = head.workflow_id
        changes = await changes_after(session, caller.tenant_id, workflow_id, after, paging.rows_to_fetch)
    page = paging.page(
        [change for change in changes if change.version <= head.latest], lambda change: change.version
    )
    return Changelog(
        workflow_id=workflow_id, total_versions=head.latest, changes=page.items, next_cursor=page.next_cursor
    )


@routes.get(
    "/workflows/{workflow_id}/diff", response_model=Diff, responses={200: {"content": MERMAID_CONTENT}}
)
async def get_diff(
    caller: Viewer,
    workflow_id: str,
    authoring: Authoring,
    from_version: Annotated[int | None, Query(ge=0, lt=2**31, description="0 is the empty canvas")] = None,
    to_version: VersionNumber | None = None,
    reply_format: Annotated[Literal["json", "mermaid"], Query(alias="format")] = "json",
    branch: OnBranch = None,
) -> Diff | Response:
    """Down to the field. `to_version` defaults to the latest, and `from_version` to the one before that.

    On a branch, with neither, it is all that a merge would bring to the main line.
    """
    tenant_id, versions = caller.tenant_id, authoring.versions
    async with authoring.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id, branch)
        end = VersionRef(head.workflow_id, head.existing(to_version or head.latest))
        if end.workflow_id != workflow_id and from_version is None and to_version is None:
            start = merge_base(await branch_row(session, tenant_id, end.workflow_id))
        else:
            start = end._replace(
                version=head.existing(end.version - 1 if from_version is None else from_version)
            )
        old = await versions.canvas(session, tenant_id, *start) if start.version else Canvas()
        new = await versions.canvas(session, tenant_id, *end)
    changes = await asyncio.to_thread(diff, old, new)
    if reply_format == "mermaid":
        return mermaid_response(await asyncio.to_thread(draw_diff, old, new, changes))
    return Diff(**vars(changes), **span(start, end))


@routes.post("/workflows/{workflow_id}/restore")
async def restore_version(  # noqa: PLR0913
    caller: Editor,
    attempt: Idempotent,
    workflow_id: str,
    body: RestoreRequest,
    response: Response,
    authoring: Authoring,
    *,
    if_match: IfMatch = None,
    branch: OnBranch = None,
) -> Saved:
    """Adds a version with exactly that version's canvas. Nothing is deleted, and what is published stays.

    With `merge`, it takes back only what happened between `version` and `base_version`.
    """
    async with writing(authoring, caller, workflow_id, branch) as writer:
        head = await writer.head()
        stale = await check_base_or_merge(writer, base_of(body.base_version, if_match), body)
        wanted = await writer.canvas(head.existing(body.version))
        canvas = await merged_in(writer, stale, wanted, body, force=body.force) if stale else wanted
        cause = Cause("restore", details={"restored_from": body.version}) if canvas is wanted else Cause()
        saved = await writer.save_completed(canvas, body, cause)
        if attempt:
            await attempt.record(writer.transaction, saved)
    set_etag(response, saved.version)
    return saved
