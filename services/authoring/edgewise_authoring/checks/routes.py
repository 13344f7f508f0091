from typing import Annotated

from fastapi import Query
from sqlmodel import col, select

from edgewise.intake import refuse_large_values
from edgewise.models.common import Page
from edgewise.models.proofs import CheckChange, CheckReport, CheckRequest, Checks, KeptChecks
from edgewise_authoring.checks.changing import checks_version, replace_checks
from edgewise_authoring.checks.judging import checks_of
from edgewise_authoring.checks.reporting import check_report
from edgewise_authoring.parts import Authoring
from edgewise_authoring.tables import CheckChangeRow, WorkflowRow
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Editor, Viewer
from edgewise_platform.web.paging import BY_NUMBER, Paging
from edgewise_platform.web.routing import router

routes = router("checks")


@routes.put("/workflows/{workflow_id}/checks")
async def set_checks(
    caller: Editor,
    workflow_id: str,
    body: Checks,
    authoring: Authoring,
    base_version: Annotated[
        int | None, Query(ge=0, description="The checks' `version` as you read it. A stale one is a 409")
    ] = None,
) -> KeptChecks:
    """They belong to the workflow and not to a version, so no edit or restore can drop them.

    Only an admin may remove or change one that guards the live version.
    """
    for case in body.cases:
        refuse_large_values(case.inputs, authoring.settings, case.stand_ins)
    version = await replace_checks(authoring, caller, workflow_id, body, base_version)
    return KeptChecks(workflow_id=workflow_id, version=version, **vars(body))


@routes.get("/workflows/{workflow_id}/checks")
async def get_checks(caller: Viewer, workflow_id: str, authoring: Authoring) -> KeptChecks:
    async with authoring.database.session() as session:
        await authoring.versions.head(session, caller.tenant_id, workflow_id)
        # First, so that it is never newer than the checks.
        version = await checks_version(session, caller.tenant_id, workflow_id)
        workflow = await session.get_one(
            WorkflowRow, {"tenant_id": caller.tenant_id, "workflow_id": workflow_id}
        )
    return KeptChecks(workflow_id=workflow_id, version=version, **vars(checks_of(workflow)))


@routes.get("/workflows/{workflow_id}/checks/history")
async def list_check_changes(
    caller: Viewer, workflow_id: str, paging: Paging, authoring: Authoring
) -> Page[CheckChange]:
    """Who added and removed which checks, and when. Oldest first."""
    query = select(CheckChangeRow).filter_by(tenant_id=caller.tenant_id, workflow_id=workflow_id)
    query = query.where(CheckChangeRow.number > (paging.after(BY_NUMBER) or 0))
    async with authoring.database.session() as session:
        await authoring.versions.head(session, caller.tenant_id, workflow_id)
        rows = await session.exec(query.order_by(col(CheckChangeRow.number)).limit(paging.rows_to_fetch))
    return paging.page([CheckChange.model_validate(row) for row in rows], lambda change: change.number)


@routes.post("/workflows/{workflow_id}/check")
async def check_version(
    caller: Viewer, workflow_id: str, body: CheckRequest, authoring: Authoring, branch: OnBranch = None
) -> CheckReport:
    """Whether a version could be published now."""
    return await check_report(authoring, caller, workflow_id, branch, body.version)
