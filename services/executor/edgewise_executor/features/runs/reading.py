from typing import Annotated

from fastapi import Query
from sqlmodel import col, select

from edgewise.models.common import Label, Moment, Page, VersionNumber
from edgewise.models.runs import Run, RunStatus
from edgewise_core.values.lines import line_id
from edgewise_executor.features.parts import Executor
from edgewise_executor.features.privacy.showing import Screened
from edgewise_executor.store.records import find_run, with_waits
from edgewise_executor.store.runs import RunRow
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.paging import BY_ID, Paging
from edgewise_platform.web.routing import router

routes = router("runs")


@routes.get("/runs/{run_id}")
async def get_run(caller: Viewer, run_id: str, executor: Executor, screen: Screened) -> Run:
    async with executor.database.session() as session:
        [run] = await with_waits(session, [await find_run(session, caller.tenant_id, run_id)])
    return await screen.run(run)


@routes.get("/workflows/{workflow_id}/runs")
async def list_runs(  # noqa: PLR0913
    caller: Viewer,
    workflow_id: str,
    paging: Paging,
    executor: Executor,
    screen: Screened,
    *,
    status: RunStatus | None = None,
    version: VersionNumber | None = None,
    reference: Label | None = None,
    branch: OnBranch = None,
    started_after: Annotated[Moment | None, Query()] = None,
    started_until: Annotated[Moment | None, Query()] = None,
) -> Page[Run]:
    """Newest first. The runs on a branch are listed apart, even once it is deleted."""
    wanted = {"status": status, "version": version, "reference": reference}
    query = select(RunRow).filter_by(
        tenant_id=caller.tenant_id,
        workflow_id=line_id(workflow_id, branch),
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
        if not (found := rows.all()) and branch:
            await executor.versions.head(session, caller.tenant_id, workflow_id, branch)
        page = paging.page(await with_waits(session, found), lambda run: run.id)
    page.items = [await screen.run(run) for run in page.items]
    return page
