import asyncio
from typing import Annotated

from fastapi import Query, Response
from pydantic import TypeAdapter
from sqlalchemy import func, tuple_
from sqlmodel import col, select

from edgewise.models.common import Label, Moment, Page, VersionNumber
from edgewise.models.workflows import VersionMetadata, Workflow, WorkflowSummary
from edgewise_authoring.parts import Authoring
from edgewise_authoring.relations.changes import relation
from edgewise_authoring.tables import WorkflowRow
from edgewise_authoring.versions.info import read_version_info
from edgewise_authoring.versions.preconditions import set_etag
from edgewise_core.flow import Flow
from edgewise_core.model import WorkflowId
from edgewise_core.validation import validate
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
) -> Page[WorkflowSummary]:
    """Newest first."""
    row, age = WorkflowRow, (col(WorkflowRow.created_at), col(WorkflowRow.workflow_id))
    query = select(row).filter_by(tenant_id=caller.tenant_id, archived_at=None)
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
async def get_workflow(
    caller: Viewer,
    workflow_id: str,
    response: Response,
    authoring: Authoring,
    at_version: VersionNumber | None = None,
    as_of: Annotated[
        Moment | None, Query(description="An RFC 3339 time, or a date for its end in UTC")
    ] = None,
) -> Workflow:
    """The latest version, or an earlier one. Diagnostics take sub-workflows as they are today."""
    tenant_id, versions = caller.tenant_id, authoring.versions
    async with authoring.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id)
        version = await versions.choose(session, tenant_id, head, at_version, as_of)
        canvas = await versions.canvas(session, tenant_id, workflow_id, version)
        catalog = await versions.catalog(session, tenant_id, canvas, workflow_id)
        info = await read_version_info(session, tenant_id, workflow_id, version)
    set_etag(response, version)
    return Workflow(
        id=workflow_id,
        workflow_id=workflow_id,
        version=version,
        canvas=canvas,
        version_info=info,
        diagnostics=await asyncio.to_thread(lambda: validate(Flow(canvas, catalog))),
        latest_version=max(head.latest, version),
        published_version=head.published,
        archived_at=head.archived_at,
        as_of_timestamp=as_of or info.created_at,
        relations=[relation(edge, version) for edge in canvas.edges],
        metadata=VersionMetadata(**vars(info), changed_by=info.created_by),
    )
