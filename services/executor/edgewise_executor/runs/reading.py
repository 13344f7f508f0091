from contextlib import suppress
from typing import Annotated, Literal
from uuid import UUID

from fastapi import Query
from sqlmodel import col, select

from edgewise.models.common import Label, Moment, Page, VersionNumber
from edgewise.models.runs import Run
from edgewise_executor.parts import Executor
from edgewise_executor.tables import RunRow
from edgewise_platform.refusals import NotFound
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.paging import BY_ID, Paging
from edgewise_platform.web.routing import router

routes = router("runs")


@routes.get("/runs/{run_id}")
async def get_run(caller: Viewer, run_id: str, executor: Executor) -> Run:
    row = None
    with suppress(ValueError):
        query = select(RunRow).filter_by(tenant_id=caller.tenant_id, id=UUID(run_id))
        async with executor.database.session() as session:
            row = (await session.exec(query)).first()
    if row is None:
        raise NotFound("run_not_found", f"There is no run {run_id[:80]!r}.")
    return Run.model_validate(row)


@routes.get("/workflows/{workflow_id}/runs")
async def list_runs(  # noqa: PLR0913
    caller: Viewer,
    workflow_id: str,
    paging: Paging,
    executor: Executor,
    *,
    status: Literal["queued", "running", "waiting", "paused", "succeeded", "failed", "cancelled"]
    | None = None,
    version: VersionNumber | None = None,
    reference: Label | None = None,
    started_after: Annotated[Moment | None, Query()] = None,
    started_until: Annotated[Moment | None, Query()] = None,
) -> Page[Run]:
    """Newest first."""
    wanted = {"status": status, "version": version, "reference": reference}
    query = select(RunRow).filter_by(
        tenant_id=caller.tenant_id,
        workflow_id=workflow_id,
        **{column: value for column, value in wanted.items() if value is not None},
    )
    if started_after:
        query = query.where(RunRow.started_at > started_after)
    if started_until:
        query = query.where(RunRow.started_at <= started_until)
    if after := paging.after(BY_ID):
        query = query.where(RunRow.id < after)
    async with executor.database.session() as session:
        await executor.versions.head(session, caller.tenant_id, workflow_id)
        rows = await session.exec(query.order_by(col(RunRow.id).desc()).limit(paging.rows_to_fetch))
    return paging.page([Run.model_validate(row) for row in rows], lambda run: run.id)
