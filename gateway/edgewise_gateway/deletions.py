"""Deleting a workflow for good takes in every service, so the gateway leads it."""

from http import HTTPStatus

from fastapi import Request

from edgewise.errors import Refused
from edgewise.models.library import Deletion, DeletionRequest
from edgewise.transport import route
from edgewise_core.values import JsonObject
from edgewise_core.values.model import is_workflow_id
from edgewise_platform.deleting import OWN_ROUTE
from edgewise_platform.refusals import Conflict, Unavailable
from edgewise_platform.versions import no_such_workflow
from edgewise_platform.web.callers import Admin, Caller
from edgewise_platform.web.remote import calls_to
from edgewise_platform.web.routing import router

routes = router("workflows")

_IN_ORDER = ("executor", "assistant", "authoring", "reasoner", "graphrag")
"""Runs need their versions, and the last two would learn again whatever authoring still has."""


@routes.get("/workflows/{workflow_id}/deletion")
async def preview_deletion(caller: Admin, workflow_id: str, request: Request) -> Deletion:
    """What deleting it for good would take along, and what that would break."""
    if not is_workflow_id(workflow_id):
        raise no_such_workflow(workflow_id)
    found: JsonObject = {}
    for service in ("authoring", "executor"):
        try:
            found |= await _ask(request, caller, service, "GET", route(OWN_ROUTE, workflow_id))
        except Refused as refusal:
            if refusal.status == HTTPStatus.NOT_FOUND:
                raise no_such_workflow(workflow_id) from None
            raise Unavailable("deletion_unfinished", f"Nothing was deleted. {refusal}") from None
    return Deletion.model_validate(found)


@routes.post("/workflows/{workflow_id}/deletion")
async def delete_workflow(
    caller: Admin, workflow_id: str, body: DeletionRequest, request: Request
) -> Deletion:
    """For good, with its history, branches, triggers and what its runs hold. Its id is not used again."""
    found = await preview_deletion(caller, workflow_id, request)
    if found.unfinished_calling_runs:
        detail = (
            f"Runs of other workflows still need {workflow_id}: {found.unfinished_calling_runs:,} in all. "
            "Let them end, or cancel them."
        )
        raise Conflict("in_use", detail, callers=found.callers)
    if found.callers and not body.force:
        listed = ", ".join(found.callers)
        detail = f"Without {workflow_id} these could not run: {listed}. Change them, or pass force."
        raise Conflict("in_use", detail, callers=found.callers)
    try:
        if found.versions:  # archived first, so that no new run or change comes in between
            await _ask(request, caller, "authoring", "DELETE", route("workflows", workflow_id), force=True)
        for service in _IN_ORDER:
            await _ask(request, caller, service, "DELETE", route(OWN_ROUTE, workflow_id))
    except Refused as refusal:
        raise Unavailable(
            "deletion_unfinished", f"The deletion is not finished, so repeat it. {refusal}"
        ) from None
    return found


async def _ask(
    request: Request, caller: Caller, name: str, method: str, path: str, **query: bool
) -> JsonObject:
    headers = caller.headers(request.app.state.internal_secret)
    async with calls_to(request.app.state.services[name]) as service:
        reply = await service.send(method, path, params=query, headers=headers)
    return reply.json() if reply.content else {}
