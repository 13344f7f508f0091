import secrets

from fastapi import Response

from edgewise.models.workflows import CreateRequest, Saved, SaveRequest
from edgewise_authoring.parts import Authoring, Parts
from edgewise_authoring.versions.preconditions import IfMatch, base_of, set_etag
from edgewise_authoring.versions.writer import Cause, writing
from edgewise_authoring.workflows.auto_reason import REASONER_DOWN, AutoReason, ask_reasoner
from edgewise_core.model import WorkflowId
from edgewise_platform.intake import assemble, unknown_keys
from edgewise_platform.refusals import Invalid
from edgewise_platform.web.callers import Caller, Editor
from edgewise_platform.web.idempotency import Attempt, Idempotent
from edgewise_platform.web.routing import CANVAS_LIMITS, router

routes = router("workflows")


def new_workflow_id() -> str:
    return f"wf_{secrets.token_hex(8)}"


@routes.post("/workflows", status_code=201, dependencies=[CANVAS_LIMITS])
async def create_workflow(
    caller: Editor, attempt: Idempotent, body: CreateRequest, response: Response, authoring: Authoring
) -> Saved:
    """Makes version 1 under a new id. An invalid canvas is saved as a draft, with its diagnostics."""
    if body.base_version is not None:
        raise Invalid("invalid_request", "A new workflow has no base_version. To change one, use PUT.")
    saved = await _save(authoring, caller, new_workflow_id(), body, None, attempt)
    set_etag(response, saved.version)
    response.headers["Location"] = f"/workflows/{saved.workflow_id}"
    return saved


@routes.put("/workflows/{workflow_id}", dependencies=[CANVAS_LIMITS], responses={201: {"model": Saved}})
async def save_workflow(
    caller: Editor,
    workflow_id: WorkflowId,
    body: SaveRequest,
    response: Response,
    authoring: Authoring,
    if_match: IfMatch = None,
) -> Saved:
    """Makes a version, unless the canvas is unchanged. A new id makes a new workflow."""
    saved = await _save(authoring, caller, workflow_id, body, base_of(body.base_version, if_match), None)
    set_etag(response, saved.version)
    response.status_code = 201 if saved.changed and saved.version == 1 else 200
    return saved


async def _save(
    parts: Parts,
    caller: Caller,
    workflow_id: str,
    body: CreateRequest,
    base: int | None,
    attempt: Attempt | None,
) -> Saved:
    reasoning = None
    if body.auto_reason:  # before the transaction, which must not wait on another service
        async with parts.database.session() as session:
            head = await parts.versions.find_head(session, caller.tenant_id, workflow_id)
            latest = None
            if head:
                latest = await parts.versions.canvas(session, caller.tenant_id, workflow_id, head.latest)
        reasoning = await ask_reasoner(parts, caller, assemble(body, latest))

    async with writing(parts, caller, workflow_id) as writer:
        await writer.check_base(base)
        canvas = assemble(body, await writer.previous())
        if reasoning:
            saved = await AutoReason(reasoning, body.min_confidence).save(writer, canvas, body)
        else:
            saved = await writer.save(canvas, body, Cause())
            saved.diagnostics += [REASONER_DOWN] if body.auto_reason else []
        saved.diagnostics += unknown_keys(body)
        if attempt:
            await attempt.record(writer.transaction, saved)
    return saved
