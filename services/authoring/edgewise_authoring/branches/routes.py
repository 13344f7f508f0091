from typing import Annotated

from fastapi import Query, Response
from pydantic import TypeAdapter
from sqlalchemy import and_
from sqlmodel import col, select

from edgewise.models.branches import Branch, BranchRequest, MergeRequest, UpdateRequest
from edgewise.models.common import FieldError, Page
from edgewise.models.workflows import Authorship, Saved
from edgewise_authoring.branches.bases import branch_row, merge_base
from edgewise_authoring.parts import Authoring
from edgewise_authoring.reviews.progress import note_branch_deleted, note_merged
from edgewise_authoring.tables import BranchRow, WorkflowRow
from edgewise_authoring.versions.merging import merged_in
from edgewise_authoring.versions.preconditions import IfMatch, base_of, set_etag
from edgewise_authoring.versions.writer import Cause, Writer, writing
from edgewise_core.values import canonical
from edgewise_core.values.lines import MAIN, SEPARATOR, BranchName, line_id, split_line
from edgewise_platform.refusals import Conflict, Invalid
from edgewise_platform.web.callers import Editor, Viewer
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.paging import Paging
from edgewise_platform.web.routing import router

routes = router("branches")

_BY_NAME: TypeAdapter[str] = TypeAdapter(BranchName)


def _shown(row: BranchRow, line: WorkflowRow, latest: int) -> Branch:
    return Branch(
        **vars(row),
        version=line.version,
        updated_at=line.updated_at,
        is_behind=row.main_version < latest,
        has_changes=line.version != row.clean_version,
    )


def _refuse_main(name: str, at: FieldError) -> None:
    if name == MAIN:
        raise Invalid.fields("invalid_request", [at])


@routes.post("/workflows/{workflow_id}/branches", status_code=201)
async def create_branch(
    caller: Editor, attempt: Idempotent, workflow_id: str, body: BranchRequest, authoring: Authoring
) -> Branch:
    """Its first version is a copy of one of the main line. Edit it with `?branch=`."""
    _refuse_main(body.name, FieldError(pointer="/name", detail="This is the name of the main line"))
    async with writing(authoring, caller, workflow_id) as main:
        head = await main.head()
        head.refuse_if_archived()
        version = head.existing(body.from_version or head.latest)
        if await main.transaction.get(BranchRow, (caller.tenant_id, workflow_id, body.name)):
            raise Conflict("branch_exists", f"{workflow_id} already has a branch {body.name}.")
        # A name that is used again goes on counting, as runs still refer to its earlier versions.
        branch = await main.beside(line_id(workflow_id, body.name))
        cause = Cause("branch", details={"merged_branch": MAIN, "merged_version": version})
        await branch.save_copy(await main.canvas(version), Authorship(), cause)
        line = branch.existing
        line.archived_at = line.archived_by = None
        line.positions = main.existing.positions if version == head.latest else None
        row = BranchRow(
            tenant_id=caller.tenant_id,
            workflow_id=workflow_id,
            name=body.name,
            main_version=version,
            clean_version=line.version,
            created_at=line.updated_at,
            created_by=caller.user,
        )
        main.transaction.add(row)
        created = _shown(row, line, head.latest)
        if attempt:
            await attempt.record(main.transaction, created)
    return created


@routes.get("/workflows/{workflow_id}/branches")
async def list_branches(
    caller: Viewer, workflow_id: str, paging: Paging, authoring: Authoring
) -> Page[Branch]:
    """By name."""
    is_its_line = and_(
        col(WorkflowRow.tenant_id) == BranchRow.tenant_id,
        col(WorkflowRow.workflow_id) == col(BranchRow.workflow_id) + SEPARATOR + col(BranchRow.name),
    )
    query = (
        select(BranchRow, WorkflowRow)
        .join(WorkflowRow, is_its_line)
        .where(BranchRow.tenant_id == caller.tenant_id, BranchRow.workflow_id == workflow_id)
        .where(BranchRow.name > (paging.after(_BY_NAME) or ""))
    )
    async with authoring.database.session() as session:
        head = await authoring.versions.head(session, caller.tenant_id, workflow_id)
        rows = await session.exec(query.order_by(col(BranchRow.name)).limit(paging.rows_to_fetch))
        return paging.page([_shown(*each, head.latest) for each in rows], lambda branch: branch.name)


@routes.delete("/workflows/{workflow_id}/branches/{branch}", status_code=204)
async def delete_branch(
    caller: Editor,
    workflow_id: str,
    branch: BranchName,
    authoring: Authoring,
    *,
    force: Annotated[bool, Query(description="Even if it has edits that are not merged")] = False,
) -> None:
    """Its open change request is closed. Its runs stay readable, and go on."""
    _refuse_main(branch, FieldError(parameter="branch", detail="The main line cannot be deleted"))
    async with writing(authoring, caller, workflow_id, branch) as writer:
        line, row = (
            writer.existing,
            await branch_row(writer.transaction, caller.tenant_id, writer.workflow_id),
        )
        if line.version != row.clean_version and not force:
            detail = f"The branch {branch} has unmerged edits. Merge it, or pass force to drop them."
            raise Conflict("unmerged_changes", detail)
        await writer.transaction.delete(row)
        line.archived_at, line.archived_by = await writer.now(), caller.user
        await note_branch_deleted(writer)


@routes.post("/workflows/{workflow_id}/merge")
async def merge_branch(
    caller: Editor,
    attempt: Idempotent,
    workflow_id: str,
    body: MergeRequest,
    response: Response,
    authoring: Authoring,
    if_match: IfMatch = None,
) -> Saved:
    """Makes one version of the main line (`ours`) with the edits of the branch (`theirs`)."""
    _refuse_main(body.branch, FieldError(pointer="/branch", detail="Name a branch, not the main line"))
    async with writing(authoring, caller, workflow_id, body.branch) as branch:
        main, latest = await branch.beside(workflow_id), branch.existing.version
        if body.branch_version not in (None, latest):
            detail = f"The branch {body.branch} is at version {latest}, not {body.branch_version}."
            raise Conflict("version_conflict", detail, branch_version=latest)
        row = await branch_row(main.transaction, caller.tenant_id, branch.workflow_id)
        saved = await _merge(main, branch, row, body, if_match)
        row.merged_version, row.clean_version, row.merged_as = latest, latest, saved.version
        if canonical(saved.canvas.model_dump()) == canonical((await branch.canvas(latest)).model_dump()):
            row.main_version = saved.version
        await note_merged(branch, saved.version)
        if attempt:
            await attempt.record(main.transaction, saved)
    set_etag(response, saved.version)
    return saved


@routes.post("/workflows/{workflow_id}/branches/{branch}/update")
async def update_branch(  # noqa: PLR0913
    caller: Editor,
    attempt: Idempotent,
    workflow_id: str,
    branch: BranchName,
    body: UpdateRequest,
    response: Response,
    authoring: Authoring,
    *,
    if_match: IfMatch = None,
) -> Saved:
    """Merges the other way: into the branch, which is `ours`, from the main line, which is `theirs`."""
    _refuse_main(branch, FieldError(parameter="branch", detail="Name a branch, not the main line"))
    async with writing(authoring, caller, workflow_id, branch) as writer:
        main = await writer.beside(workflow_id)
        row = await branch_row(writer.transaction, caller.tenant_id, writer.workflow_id)
        was_clean = row.clean_version == writer.existing.version
        saved = await _merge(writer, main, row, body, if_match)
        row.main_version = main.existing.version
        row.clean_version = saved.version if was_clean else row.clean_version
        if attempt:
            await attempt.record(writer.transaction, saved)
    set_etag(response, saved.version)
    return saved


async def _merge(
    into: Writer, source: Writer, row: BranchRow, request: UpdateRequest, if_match: list[str] | None
) -> Saved:
    if base := base_of(request.base_version, if_match):  # none is needed, as a merge has its own
        await into.check_base(base)
    version, name = source.existing.version, split_line(source.workflow_id)[1]
    common = await into.parts.versions.canvas(into.transaction, row.tenant_id, *merge_base(row))
    members = {"branch_version": version} if name else {}
    canvas = await merged_in(
        into, common, await source.canvas(version), request, force=request.force, **members
    )
    details = {
        "merged_branch": name or MAIN,
        "merged_version": version,
        "resolved": list(request.resolutions),
    }
    saved = await into.save_completed(canvas, request, Cause("merge", details=details))
    if moved := source.existing.positions:
        theirs = {node.id: moved[node.id] for node in canvas.nodes if node.id in moved}
        into.existing.positions = theirs | (into.existing.positions or {})
    return saved
