"""Where nodes have been moved since the latest version. A move changes no result, so it makes no version."""

from edgewise.models.editing import Layout, LayoutChange
from edgewise_authoring.parts import Authoring
from edgewise_authoring.tables import WorkflowRow
from edgewise_authoring.versions.writer import writing
from edgewise_platform.versions import no_such_workflow
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Editor, Viewer
from edgewise_platform.web.routing import router

routes = router("workflows")


@routes.get("/workflows/{workflow_id}/layout")
async def get_layout(
    caller: Viewer, workflow_id: str, authoring: Authoring, branch: OnBranch = None
) -> Layout:
    async with authoring.database.session() as session:
        head = await authoring.versions.head(session, caller.tenant_id, workflow_id, branch)
        if not (row := await session.get(WorkflowRow, (caller.tenant_id, head.workflow_id))):
            raise no_such_workflow(workflow_id)
        return Layout(positions=row.positions or {})


@routes.patch("/workflows/{workflow_id}/layout")
async def move_nodes(
    caller: Editor, workflow_id: str, body: LayoutChange, authoring: Authoring, branch: OnBranch = None
) -> Layout:
    """Makes no version. A position lasts until a version gives its node another, or another container."""
    async with writing(authoring, caller, workflow_id, branch) as writer:
        (await writer.head()).refuse_if_archived()
        row = writer.existing
        wanted = Layout(positions=row.positions or {}).positions | body.positions
        positions = {
            node.id: position
            for node in (await writer.canvas(row.version)).nodes
            if (position := wanted.get(node.id)) and position != node.position
        }
        row.positions = {node_id: position.model_dump() for node_id, position in positions.items()}
    return Layout(positions=positions)
