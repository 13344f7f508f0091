import asyncio
from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import Query, Response
from pydantic import TypeAdapter
from sqlalchemy import func, tuple_
from sqlmodel import col, select

from edgewise.models.common import Label, Moment, Page, VersionNumber, rfc3339
from edgewise.models.history import Publication
from edgewise.models.workflows import VersionMetadata, Workflow, WorkflowSummary
from edgewise_authoring.history.publications import live_at
from edgewise_authoring.parts import Authoring
from edgewise_authoring.relations.changes import relation
from edgewise_authoring.tables import WorkflowRow
from edgewise_authoring.versions.info import read_version_info
from edgewise_authoring.versions.preconditions import set_etag
from edgewise_authoring.versions.reads import Unseen, note_read
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation import validate
from edgewise_core.values.model import WorkflowId
from edgewise_platform.database import Session
from edgewise_platform.refusals import Invalid, NotFound
from edgewise_platform.rollouts import find_rollout
from edgewise_platform.versions import is_main_line
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.paging import Paging
from edgewise_platform.web.routing import router

routes = router("workflows")

_BY_AGE = TypeAdapter(tuple[Moment, WorkflowId])


@routes.get("/workflows")
async def list_workflows(
    caller: Viewer,
    paging: Paging,
    authoring: Authoring,
    q: Annotated[Label | None, Query(description="Text in the id, name, description, domain or tags")] = None,
    tag: Label | None = None,
    *,
    archived: Annotated[bool, Query(description="List the archived ones instead")] = False,
) -> Page[WorkflowSummary]:
    """Newest first."""
    row, age = WorkflowRow, (col(WorkflowRow.created_at), col(WorkflowRow.workflow_id))
    query = (
        select(row).filter_by(tenant_id=caller.tenant_id).where(col(row.archived_at).is_not(None) == archived)
    )
    query = query.where(is_main_line(col(row.workflow_id)))
    if q:
        tags = func.array_to_string(row.tags, "\n")
        text = func.concat_ws("\n", row.workflow_id, row.name, row.description, row.domain, tags)
        query = query.where(text.icontains(q, autoescape=True))
    if tag:
        query = query.where(col(row.tags).contains([tag]))
    if after := paging.after(_BY_AGE):
        query = query.where(tuple_(*age) < after)
    async with authoring.database.session() as session:
        rows = await session.exec(
            query.order_by(*(column.desc() for column in age)).limit(paging.rows_to_fetch)
        )
    return paging.page(
        [WorkflowSummary.model_validate(row) for row in rows],
        lambda last: (last.created_at, last.workflow_id),
    )


@routes.get("/workflows/{workflow_id}")
async def get_workflow(  # noqa: PLR0913
    caller: Viewer,
    workflow_id: str,
    response: Response,
    authoring: Authoring,
    at_version: VersionNumber | None = None,
    as_of: Annotated[
        Moment | None, Query(description="An RFC 3339 time, or a date for its end in UTC")
    ] = None,
    *,
    published: Annotated[bool, Query(description="The version that is live, or was at as_of")] = False,
    unseen: Unseen = False,
    branch: OnBranch = None,
) -> Workflow:
    """The latest version, or an earlier one."""
    tenant_id, versions = caller.tenant_id, authoring.versions
    async with authoring.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id, branch, or_deleted=bool(at_version))
        line = head.workflow_id
        if published and line != workflow_id:
            raise Invalid(
                "invalid_request", "Only the main line is published. Leave out branch or published."
            )
        if published:
            live = await _publication(session, tenant_id, workflow_id, at_version, as_of)
            version, pins = live.version, live.pins
        else:
            version = await versions.choose(session, tenant_id, head, at_version, as_of)
            pins = await versions.pins_for(session, tenant_id, head, version)
        canvas = await versions.canvas(session, tenant_id, line, version)
        catalog = await versions.catalog(session, tenant_id, canvas, workflow_id, pins)
        info = await read_version_info(session, tenant_id, line, version)
        row = await session.get_one(WorkflowRow, (tenant_id, workflow_id))
        rollout = None
        if as_of or head.candidate:
            number = head.candidate.number if head.candidate and not as_of else None
            rollout = await find_rollout(session, tenant_id, line, number=number, at=as_of)
        if not unseen:
            await note_read(session, caller, line, version)
    set_etag(response, version)
    return Workflow(
        id=workflow_id,
        workflow_id=line,
        version=version,
        canvas=canvas,
        version_info=info,
        diagnostics=await asyncio.to_thread(lambda: validate(Flow(canvas, catalog))),
        latest_version=max(head.latest, version),
        published_version=head.published,
        rollout=rollout,
        pins=pins,
        require_base_version=row.require_base_version,
        archived_at=head.archived_at,
        as_of_timestamp=as_of or info.created_at,
        relations=[relation(edge, version) for edge in canvas.edges],
        metadata=VersionMetadata(**vars(info), changed_by=info.created_by),
    )


async def _publication(
    session: Session, tenant_id: UUID, workflow_id: str, at_version: int | None, as_of: datetime | None
) -> Publication:
    if at_version:
        raise Invalid("invalid_request", "Ask for the published version or for at_version, not for both.")
    if live := await live_at(session, tenant_id, workflow_id, as_of):
        return live
    when = f"by {rfc3339(as_of)}" if as_of else "yet"
    raise NotFound("version_not_found", f"No version of {workflow_id} had been published {when}.")
