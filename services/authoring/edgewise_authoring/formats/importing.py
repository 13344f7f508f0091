import asyncio
from typing import Annotated

from fastapi import Query, Request, Response

from edgewise.models.common import Label
from edgewise.models.workflows import Imported, Inspection
from edgewise_authoring.formats.arrival import Arrival
from edgewise_authoring.formats.credentials import storing, with_secrets_named
from edgewise_authoring.formats.documents import FILE_BODY
from edgewise_authoring.formats.models import with_our_models
from edgewise_authoring.formats.translating import translate_file
from edgewise_authoring.parts import Authoring
from edgewise_authoring.versions.preconditions import IfMatch, set_etag
from edgewise_core.nodes.sub_workflow import callees
from edgewise_core.values.model import WorkflowId
from edgewise_platform.default_model import model_names
from edgewise_platform.web.callers import Editor
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.routing import router

routes = router("imports")


@routes.post("/imports", status_code=201, openapi_extra=FILE_BODY, responses={200: {"model": Imported}})
async def import_file(  # noqa: PLR0913
    caller: Editor,
    attempt: Idempotent,
    request: Request,
    response: Response,
    authoring: Authoring,
    *,
    workflow_id: Annotated[WorkflowId | None, Query(description="Make a version of this workflow")] = None,
    default_name: Annotated[Label | None, Query(description="The name to use if the file has none")] = None,
    if_match: IfMatch = None,
) -> Imported:
    """Makes a new workflow, under the id that it has in the file if that is free."""
    file_format, translation = await asyncio.to_thread(
        translate_file, await request.body(), authoring.settings
    )
    if file_format.has_own_models:
        ours = await model_names(authoring.database, authoring.settings, caller.tenant_id)
        translation = with_our_models(translation, ours)
    translation, secrets = await asyncio.to_thread(with_secrets_named, authoring, caller, translation)
    canvas = translation.canvas
    if not canvas.name and default_name:
        canvas = canvas.model_copy(update={"name": default_name})
    arrival = Arrival(authoring, caller, file_format, translation, canvas, workflow_id, if_match)
    if secrets:  # another service keeps them, and they are surest not to be left there if never sent
        await arrival.rehearse()
    async with storing(authoring, caller, secrets):
        imported, is_new = await arrival.save(attempt)
    response.status_code = 201 if is_new else 200
    set_etag(response, imported.version)
    return imported


@routes.post("/imports/inspect", openapi_extra=FILE_BODY)
async def inspect_file(_caller: Editor, request: Request, authoring: Authoring) -> Inspection:
    """Reads a file without storing it, so that sub-workflows can be sent before their callers."""
    file_format, translation = await asyncio.to_thread(
        translate_file, await request.body(), authoring.settings
    )
    canvas = translation.canvas
    return Inspection(
        format=file_format.name,
        name=canvas.name,
        origin_id=translation.origin_id,
        calls=sorted(callees(canvas)),
    )
