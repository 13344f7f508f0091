import asyncio

from edgewise.intake import assemble, unknown_keys
from edgewise.models.editing import ValidateRequest, Validation
from edgewise_authoring.parts import Authoring
from edgewise_core.analysis.completion import complete
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation.callees import validate_with_callees
from edgewise_core.canvas.diagnostics import Diagnostic, errors_in
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import CANVAS_LIMITS, router

routes = router("workflows")


@routes.post("/workflows/{workflow_id}/validate", dependencies=[CANVAS_LIMITS])
async def validate_workflow(
    caller: Viewer, workflow_id: str, body: ValidateRequest, authoring: Authoring, branch: OnBranch = None
) -> Validation:
    """Everything that would stop it from being published, in its sub-workflows too, and all the warnings."""
    tenant_id, versions = caller.tenant_id, authoring.versions
    async with authoring.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id, branch)
        workflow_id = head.workflow_id
        version = head.existing(body.version or head.latest)
        stored = await versions.canvas(session, tenant_id, workflow_id, version)
        canvas = assemble(body, stored) if body.model_fields_set - {"version"} else stored
        catalog = await versions.catalog(session, tenant_id, canvas, workflow_id)

    def diagnose() -> list[Diagnostic]:
        flow = Flow(stored if canvas is stored else complete(canvas, catalog, stored), catalog)
        return validate_with_callees(flow, authoring.settings)

    diagnostics = await asyncio.to_thread(diagnose) + unknown_keys(body)
    return Validation(
        workflow_id=workflow_id, version=version, valid=not errors_in(diagnostics), diagnostics=diagnostics
    )
