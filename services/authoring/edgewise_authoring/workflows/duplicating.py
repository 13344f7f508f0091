from edgewise.models.library import DuplicateRequest
from edgewise.models.workflows import Authorship, Saved
from edgewise_authoring.checks.changing import copy_checks
from edgewise_authoring.parts import Authoring
from edgewise_authoring.versions.writer import Cause, writing
from edgewise_authoring.workflows.saving import new_workflow_id
from edgewise_platform.web.callers import Editor
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.routing import router

routes = router("workflows")


@routes.post("/workflows/{workflow_id}/duplicate", status_code=201)
async def duplicate_workflow(
    caller: Editor, attempt: Idempotent, workflow_id: str, body: DuplicateRequest, authoring: Authoring
) -> Saved:
    """A new, unpublished workflow with its latest canvas, its rules and its cases."""
    async with writing(authoring, caller, workflow_id) as writer:
        original, copy = writer.existing, await writer.beside(new_workflow_id())
        canvas = await writer.canvas(original.version)
        name = body.name or f"{canvas.name or workflow_id} (copy)"
        why = Authorship(change_reason=f"Copied from version {original.version} of {workflow_id}")
        saved = await copy.save_completed(canvas.model_copy(update={"name": name}), why, Cause())
        copy.existing.positions = original.positions
        await copy_checks(original, copy)
        if attempt:
            await attempt.record(writer.transaction, saved)
    return saved
