import asyncio

from edgewise.models.reasoning import Reasoning, ReasonRequest, StoredReasonRequest
from edgewise_platform.intake import assemble
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import CANVAS_LIMITS, router
from edgewise_reasoner.parts import Reasoner
from edgewise_reasoner.suggestions.reasoning import reason

routes = router("suggestions")


@routes.post("/reason", dependencies=[CANVAS_LIMITS])
async def reason_about_canvas(caller: Viewer, body: ReasonRequest, reasoner: Reasoner) -> Reasoning:
    """Stores nothing. When the whole canvas is completed, the findings take the suggestions as accepted."""
    canvas = assemble(body)
    async with reasoner.database.session() as session:
        catalog = await reasoner.versions.catalog(session, caller.tenant_id, canvas, None)
    return await asyncio.to_thread(reason, canvas, catalog, body)


@routes.post("/workflows/{workflow_id}/reason")
async def reason_about_workflow(
    caller: Viewer, workflow_id: str, body: StoredReasonRequest, reasoner: Reasoner
) -> Reasoning:
    """The same, for a stored version."""
    tenant_id, versions = caller.tenant_id, reasoner.versions
    async with reasoner.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id)
        canvas = await versions.canvas(
            session, tenant_id, workflow_id, head.existing(body.version or head.latest)
        )
        catalog = await versions.catalog(session, tenant_id, canvas, workflow_id)
    reasoning = await asyncio.to_thread(reason, canvas, catalog, body)
    reasoning.workflow_id = workflow_id
    return reasoning
