from edgewise.models.proofs import CheckReport, CheckRequest, Checks, KeptChecks
from edgewise_authoring.checks.judging import checks_of, judge
from edgewise_authoring.parts import Authoring
from edgewise_authoring.tables import WorkflowRow
from edgewise_authoring.versions.writer import writing
from edgewise_core.running.program import VersionRef
from edgewise_platform.intake import refuse_large_values
from edgewise_platform.web.callers import Editor, Viewer
from edgewise_platform.web.routing import router

routes = router("checks")


@routes.put("/workflows/{workflow_id}/checks")
async def set_checks(caller: Editor, workflow_id: str, body: Checks, authoring: Authoring) -> KeptChecks:
    """They belong to the workflow and not to a version, so no edit or restore can drop them."""
    for case in body.cases:
        refuse_large_values(case.inputs, authoring.settings, case.stand_ins)
    async with writing(authoring, caller, workflow_id) as writer:
        writer.existing.checks = body.model_dump() if body.rules or body.cases else None
    return KeptChecks(workflow_id=workflow_id, **vars(body))


@routes.get("/workflows/{workflow_id}/checks")
async def get_checks(caller: Viewer, workflow_id: str, authoring: Authoring) -> KeptChecks:
    async with authoring.database.session() as session:
        await authoring.versions.head(session, caller.tenant_id, workflow_id)
        workflow = await session.get_one(
            WorkflowRow, {"tenant_id": caller.tenant_id, "workflow_id": workflow_id}
        )
    return KeptChecks(workflow_id=workflow_id, **vars(checks_of(workflow)))


@routes.post("/workflows/{workflow_id}/check")
async def check_version(
    caller: Viewer, workflow_id: str, body: CheckRequest, authoring: Authoring
) -> CheckReport:
    """Whether a version could be published now."""
    async with authoring.database.session() as session:
        head = await authoring.versions.head(session, caller.tenant_id, workflow_id)
        workflow = await session.get_one(
            WorkflowRow, {"tenant_id": caller.tenant_id, "workflow_id": workflow_id}
        )
    ref = VersionRef(workflow_id, head.existing(body.version or head.latest))
    return (await judge(authoring, caller, ref, checks_of(workflow))).report
