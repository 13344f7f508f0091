import asyncio
from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import ValidationError
from sqlmodel import col, select

from edgewise.models.common import Label
from edgewise.models.workflows import Authorship, Imported, Inspection, Loss
from edgewise_authoring.formats.clouisle import CLOUISLE
from edgewise_authoring.formats.clouisle.package import is_archive, read_package
from edgewise_authoring.formats.credentials import with_secrets_stored
from edgewise_authoring.formats.dify import DIFY
from edgewise_authoring.formats.documents import FILE_BODY, read_document
from edgewise_authoring.formats.format import Format, Translation
from edgewise_authoring.formats.history import replay
from edgewise_authoring.formats.lda import LDA
from edgewise_authoring.formats.lemon import LEMON
from edgewise_authoring.formats.n8n import N8N
from edgewise_authoring.formats.native import NATIVE
from edgewise_authoring.parts import Authoring
from edgewise_authoring.tables import WorkflowRow
from edgewise_authoring.versions.preconditions import IfMatch, base_of, set_etag
from edgewise_authoring.versions.writer import Cause, Writer, writing
from edgewise_authoring.workflows.saving import new_workflow_id
from edgewise_core.canvas import Canvas
from edgewise_core.limits import Limits
from edgewise_core.model import WorkflowId, is_name, is_workflow_id
from edgewise_core.nodes.sub_workflow import callee_of, callees
from edgewise_core.values import TooDeep, check_shape
from edgewise_platform.refusals import Invalid
from edgewise_platform.web.callers import Editor
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.routing import router, too_deep

routes = router("imports")

FORMATS = (DIFY, LDA, CLOUISLE, LEMON, N8N, NATIVE)
"""Tried in this order."""
_HISTORY_NOT_KEPT = Loss(
    code="history_not_kept", message="This workflow has its own history, so only the last version was added."
)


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
    file_format, translation = await asyncio.to_thread(_translate, await request.body(), authoring.settings)
    canvas, origin_id = await with_secrets_stored(authoring, caller, translation), translation.origin_id
    if not canvas.name and default_name:
        canvas = canvas.model_copy(update={"name": default_name})
    authorship = Authorship(change_reason=f"Imported from a file in the {file_format.name} format")

    wanted = [origin_id] if origin_id and is_workflow_id(origin_id) else []
    original = None
    for candidate in [workflow_id] if workflow_id else [*wanted, new_workflow_id()]:
        async with writing(authoring, caller, candidate) as writer:
            if writer.row and not workflow_id:
                # An exact copy must not draw later callers away from its original.
                original = (
                    candidate if not writer.row.archived_at and await writer.previous() == canvas else None
                )
                continue
            await writer.check_base(base_of(None, if_match))
            response.status_code = 200 if writer.row else 201
            relinked = await _relinked(writer, canvas)
            losses = translation.losses + _lost_calls(relinked)
            if translation.history and not writer.row:
                saved = await replay(writer, translation.history, relinked, _relinked)
            else:
                saved = await writer.save(relinked, authorship, Cause("import"))
                losses += [_HISTORY_NOT_KEPT] if translation.history[1:] else []
            if origin_id and is_name(origin_id):
                await _remember_origin(writer, original or candidate, origin_id)
            imported = Imported(**vars(saved), format=file_format.name, losses=losses)
            if attempt:
                await attempt.record(writer.transaction, imported)
            break
    set_etag(response, imported.version)
    return imported


@routes.post("/imports/inspect", openapi_extra=FILE_BODY)
async def inspect_file(_caller: Editor, request: Request, authoring: Authoring) -> Inspection:
    """Reads a file without storing it, so that sub-workflows can be sent before their callers."""
    file_format, translation = await asyncio.to_thread(_translate, await request.body(), authoring.settings)
    canvas = translation.canvas
    return Inspection(
        format=file_format.name,
        name=canvas.name,
        origin_id=translation.origin_id,
        calls=sorted(callees(canvas)),
    )


def _translate(content: bytes, limits: Limits) -> tuple[Format, Translation]:
    document = read_package(content) if is_archive(content) else read_document(content)
    if isinstance(document, list) and len(document) == 1:  # as a tool's command line may export it
        document = document[0]
    file_format = next((f for f in FORMATS if isinstance(document, dict) and f.recognises(document)), None)
    if file_format is None:
        known = ", ".join(each.name for each in FORMATS)
        raise Invalid("unknown_format", f"The file is in no format that Edgewise knows: {known}.")
    try:
        translation = file_format.translate(document, limits)
        for canvas in (translation.canvas, *(past.canvas for past in translation.history if past.canvas)):
            check_shape(canvas.model_dump(), limits.max_nesting)
    except ValidationError as error:
        raise Invalid.document("invalid_file", error.errors()) from None
    except TooDeep:
        raise too_deep(limits) from None
    return file_format, translation


async def _remember_origin(writer: Writer, workflow_id: str, origin_id: str) -> None:
    row = await writer.transaction.get_one(WorkflowRow, (writer.caller.tenant_id, workflow_id))
    row.origin_id, row.imported_at = origin_id, await writer.now()


async def _relinked(writer: Writer, canvas: Canvas) -> Canvas:
    """Points each call at the workflow that was last imported with the id that the file uses."""
    if not (called := set(filter(is_name, callees(canvas)))):
        return canvas
    query = (
        select(WorkflowRow.origin_id, WorkflowRow.workflow_id)
        .filter_by(tenant_id=writer.caller.tenant_id, archived_at=None)
        .where(col(WorkflowRow.origin_id).in_(called))
        .order_by(col(WorkflowRow.imported_at))
    )
    newest = dict((await writer.transaction.exec(query)).all())
    nodes = [
        node.model_copy(update={"config": node.config | {"workflow_id": newest[callee]}})
        if (callee := callee_of(node)) in newest
        else node
        for node in canvas.nodes
    ]
    return canvas.model_copy(update={"nodes": nodes})


def _lost_calls(canvas: Canvas) -> list[Loss]:
    """A callee that arrives later is found only if it can keep its id."""
    message = "The sub-workflow {!r} is not here. Import it, and then this file again."
    return [
        Loss(node_id=node.id, code="unknown_sub_workflow", message=message.format(callee))
        for node in canvas.nodes
        if (callee := callee_of(node)) and not is_workflow_id(callee)
    ]
