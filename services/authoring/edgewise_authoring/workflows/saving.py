import asyncio
import secrets
from difflib import get_close_matches
from itertools import islice

from fastapi import Response

from edgewise.intake import assemble, unknown_keys
from edgewise.models.common import FieldError
from edgewise.models.workflows import CreateRequest, Mergeable, Saved, SaveRequest
from edgewise_authoring.parts import Authoring, Parts
from edgewise_authoring.versions.merging import check_base_or_merge, merged_in
from edgewise_authoring.versions.preconditions import Base, IfMatch, base_of, set_etag
from edgewise_authoring.versions.writer import Cause, writing
from edgewise_authoring.workflows.auto_reason import REASONER_DOWN, AutoReason, ask_reasoner
from edgewise_authoring.workflows.naming import trimmed_at
from edgewise_core.analysis.completion import complete
from edgewise_core.canvas import CanvasFields
from edgewise_core.values.model import WorkflowId
from edgewise_core.values.paths import pointer
from edgewise_platform.refusals import Invalid
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Caller, Editor
from edgewise_platform.web.idempotency import Attempt, Idempotent
from edgewise_platform.web.routing import CANVAS_LIMITS, router

routes = router("workflows")

_OPTIONS = SaveRequest.model_fields.keys() - CanvasFields.model_fields.keys()


def new_workflow_id() -> str:
    return f"wf_{secrets.token_hex(8)}"


@routes.post("/workflows", status_code=201, dependencies=[CANVAS_LIMITS])
async def create_workflow(
    caller: Editor, attempt: Idempotent, body: CreateRequest, response: Response, authoring: Authoring
) -> Saved:
    """Makes version 1 under a new id. An invalid canvas is saved as a draft, with its diagnostics."""
    if body.base_version is not None:
        raise Invalid("invalid_request", "A new workflow has no base_version. To change one, use PUT.")
    saved = await _save(authoring, caller, new_workflow_id(), body, None, attempt=attempt)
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
    *,
    if_match: IfMatch = None,
    branch: OnBranch = None,
) -> Saved:
    """Makes a version, unless the canvas is unchanged. A new id makes a new workflow."""
    saved = await _save(
        authoring, caller, workflow_id, body, base_of(body.base_version, if_match), branch=branch
    )
    set_etag(response, saved.version)
    response.status_code = 201 if saved.changed and saved.version == 1 else 200
    return saved


async def _save(
    parts: Parts,
    caller: Caller,
    workflow_id: str,
    body: CreateRequest,
    base: Base | None,
    *,
    attempt: Attempt | None = None,
    branch: str | None = None,
) -> Saved:
    _refuse_misplaced_keys(body)
    reasoning = None
    if body.auto_reason:  # before the transaction, which must not wait on another service
        async with parts.database.session() as session:
            head = await parts.versions.find_head(session, caller.tenant_id, workflow_id)
            latest = None
            if head:
                head = await parts.versions.head(session, caller.tenant_id, workflow_id, branch)
                latest = await parts.versions.canvas(session, caller.tenant_id, head.workflow_id, head.latest)
        reasoning = await ask_reasoner(parts, caller, assemble(body, latest))

    async with writing(parts, caller, workflow_id, branch) as writer:
        merging = body if isinstance(body, Mergeable) else Mergeable()
        stale = await check_base_or_merge(writer, base, merging)
        earlier = stale or await writer.previous()
        canvas = assemble(body, earlier)
        if not earlier or canvas.name != earlier.name:
            canvas = canvas.model_copy(update={"name": trimmed_at("/name", canvas.name)})
        if stale:
            canvas = await asyncio.to_thread(complete, canvas, await writer.catalog(canvas), stale)
            canvas = await merged_in(writer, stale, canvas, merging, force=False)
        if reasoning:
            saved = await AutoReason(reasoning, body).save(writer, canvas)
        else:
            saved = await writer.save(canvas, body, Cause())
            saved.diagnostics += [REASONER_DOWN] if body.auto_reason else []
        saved.diagnostics += unknown_keys(body)
        if attempt:
            await attempt.record(writer.transaction, saved)
    return saved


def _refuse_misplaced_keys(body: CreateRequest) -> None:
    """Other unknown keys only get a warning. Going on without one of these would do the wrong thing."""
    for key in islice(body.model_extra or (), 100):
        if key == "canvas":
            detail = "The canvas's fields go at the top of the body"
        elif key == "branch":
            detail = "A branch goes in the address, as ?branch=NAME"
        elif key in _OPTIONS:
            detail = "A new workflow has nothing to merge with"
        elif close := get_close_matches(key[:64], _OPTIONS, n=1, cutoff=0.8):
            detail = f"There is no such option; it should probably be {close[0]}"
        else:
            continue
        raise Invalid.fields("invalid_request", [FieldError(pointer=pointer([key]), detail=detail)])
