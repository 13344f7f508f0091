"""What can change about a workflow without making a version."""

from edgewise.models.editing import WorkflowOptions
from edgewise.models.workflows import WorkflowSummary
from edgewise_authoring.parts import Authoring
from edgewise_authoring.versions.writer import writing
from edgewise_authoring.workflows.usage import Force, refuse_if_used
from edgewise_core.nodes.sub_workflow import callees
from edgewise_platform.web.callers import Editor
from edgewise_platform.web.routing import router

routes = router("workflows")


@routes.patch("/workflows/{workflow_id}")
async def set_workflow_options(
    caller: Editor, workflow_id: str, body: WorkflowOptions, authoring: Authoring
) -> WorkflowSummary:
    async with writing(authoring, caller, workflow_id) as writer:
        writer.existing.require_base_version = body.require_base_version
    return WorkflowSummary.model_validate(writer.existing)


@routes.delete("/workflows/{workflow_id}")
async def archive_workflow(
    caller: Editor, workflow_id: str, authoring: Authoring, *, force: Force = False
) -> WorkflowSummary:
    """It leaves lists and search, and takes no more changes or runs. Its history and runs stay readable."""
    async with writing(authoring, caller, workflow_id) as writer:
        if writer.existing.archived_at is None:
            if not force:
                await refuse_if_used(
                    writer.transaction, authoring.versions, caller.tenant_id, workflow_id, callees
                )
            writer.existing.archived_at, writer.existing.archived_by = await writer.now(), caller.user
    return WorkflowSummary.model_validate(writer.existing)


@routes.post("/workflows/{workflow_id}/unarchive")
async def unarchive_workflow(caller: Editor, workflow_id: str, authoring: Authoring) -> WorkflowSummary:
    async with writing(authoring, caller, workflow_id) as writer:
        writer.existing.archived_at = writer.existing.archived_by = None
    return WorkflowSummary.model_validate(writer.existing)
