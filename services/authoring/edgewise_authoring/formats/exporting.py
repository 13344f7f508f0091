import asyncio
from typing import Annotated, Literal
from uuid import UUID

from fastapi import Query, Response
from pydantic_core import to_json
from sqlmodel import col

from edgewise.models.common import VersionNumber
from edgewise_authoring.formats.history import History, PastVersion
from edgewise_authoring.formats.mermaid import MERMAID_CONTENT, draw, mermaid_response
from edgewise_authoring.formats.python.module import export_python
from edgewise_authoring.parts import Authoring, Parts
from edgewise_authoring.tables import VersionRow
from edgewise_authoring.versions.info import version_rows
from edgewise_authoring.versions.reads import note_read
from edgewise_core.canvas import Canvas
from edgewise_core.running.program import VersionRef
from edgewise_core.values import JsonObject
from edgewise_platform.database import Session
from edgewise_platform.refusals import Invalid
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("imports")

_PYTHON = "text/x-python"
_CONTENT: JsonObject = MERMAID_CONTENT | {_PYTHON: {"schema": {"type": "string"}}}


@routes.get("/workflows/{workflow_id}/export", response_model=Canvas, responses={200: {"content": _CONTENT}})
async def export_workflow(
    caller: Viewer,
    workflow_id: str,
    authoring: Authoring,
    *,
    file_format: Annotated[Literal["json", "python", "mermaid"], Query(alias="format")] = "json",
    version: VersionNumber | None = None,
    history: Annotated[bool, Query(description="For JSON: add every version up to this one")] = False,
) -> Response:
    """`json` is the canvas with its `workflow_id`, and imports again as it is.

    `python` is a module that needs only the standard library, with the sub-workflows that a run would get.
    """
    if history and file_format != "json":
        raise Invalid("invalid_request", "Only a JSON export can hold the history.")
    tenant_id, versions = caller.tenant_id, authoring.versions
    async with authoring.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id)
        ref = VersionRef(workflow_id, head.existing(version or head.latest))
        canvas = await versions.canvas(session, tenant_id, *ref)
        past = await _history(authoring, session, tenant_id, ref) if history else History()
        if file_format == "json":
            await note_read(session, caller, *ref)
        if file_format == "python":
            pins = await versions.pins_for(session, tenant_id, head, ref.version)
            program = await versions.compile(session, tenant_id, ref, pins, authoring.settings)
    if file_format == "python":
        return Response(await asyncio.to_thread(export_python, program), media_type=_PYTHON)
    if file_format == "mermaid":
        return mermaid_response(await asyncio.to_thread(draw, canvas))
    document = {"workflow_id": workflow_id, **vars(canvas), **(vars(past) if history else {})}
    return Response(
        await asyncio.to_thread(to_json, document, indent=2) + b"\n", media_type="application/json"
    )


async def _history(parts: Parts, session: Session, tenant_id: UUID, last: VersionRef) -> History:
    query = version_rows(tenant_id, last.workflow_id).where(VersionRow.version <= last.version)
    *earlier, latest = (await session.exec(query.order_by(col(VersionRow.version)))).all()
    versions = [
        PastVersion.of(row, await parts.versions.canvas(session, tenant_id, row.workflow_id, row.version))
        for row in earlier
    ]
    return History(history=[*versions, PastVersion.of(latest, None)])
