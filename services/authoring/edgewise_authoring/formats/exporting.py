import asyncio
from typing import Annotated, Literal
from uuid import UUID

from fastapi import Query, Response
from sqlmodel import col

from edgewise.formats.history import History
from edgewise.formats.sheets.exporting import MEDIA_TYPES, export_sheet
from edgewise.models.common import VersionNumber
from edgewise_authoring.formats.bundles import bundle_of
from edgewise_authoring.formats.history import past_version
from edgewise_authoring.formats.mermaid import MERMAID_CONTENT, draw, mermaid_response
from edgewise_authoring.formats.python.module import export_python
from edgewise_authoring.parts import Authoring, Parts
from edgewise_authoring.tables import VersionRow, WorkflowRow
from edgewise_authoring.versions.info import version_rows
from edgewise_authoring.versions.reads import note_read
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import Canvas
from edgewise_core.running.program import VersionRef
from edgewise_core.values import JsonObject
from edgewise_core.values.lines import MAIN
from edgewise_core.values.model import Name
from edgewise_core.values.wire import dump_json
from edgewise_platform.database import Session
from edgewise_platform.refusals import Invalid
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("imports")

_DMN = "application/xml"
_PYTHON = "text/x-python"
_CONTENT: JsonObject = MERMAID_CONTENT | {
    each: {"schema": {"type": "string"}} for each in (_PYTHON, _DMN, *MEDIA_TYPES.values())
}


@routes.get("/workflows/{workflow_id}/export", response_model=Canvas, responses={200: {"content": _CONTENT}})
async def export_workflow(  # noqa: C901, PLR0913
    caller: Viewer,
    workflow_id: str,
    authoring: Authoring,
    *,
    file_format: Annotated[
        Literal["json", "bundle", "python", "mermaid", "dmn", "csv", "xlsx"], Query(alias="format")
    ] = "json",
    version: VersionNumber | None = None,
    history: Annotated[bool, Query(description="For JSON: add every version up to this one")] = False,
    node_id: Annotated[
        Name | None, Query(description="For a spreadsheet: which table, if there are several")
    ] = None,
    branch: OnBranch = None,
) -> Response:
    """`json` is the canvas with its `workflow_id`, and imports again as it is.

    `bundle` is for `edgewise.load`: the version with its pinned sub-workflows and its checks. By default
    it is of the version that a run would get, and the other formats are of the latest.

    `python` is a module that needs only the standard library, with the sub-workflows that a run would get.

    `dmn` is a model in DMN 1.3, for a workflow of tables, formulas and DMN nodes.

    `csv` and `xlsx` hold one decision table, and import as the same table.
    """
    if history and file_format != "json":
        raise Invalid("invalid_request", "Only a JSON export can hold the history.")
    if file_format == "bundle" and branch not in (None, MAIN):
        raise Invalid("invalid_request", "A bundle is of the main line. Merge the branch first.")
    tenant_id, versions = caller.tenant_id, authoring.versions
    async with authoring.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id, branch)
        usual = head.live if file_format == "bundle" else head.latest
        ref = VersionRef(head.workflow_id, head.existing(version or usual))
        canvas = await versions.canvas(session, tenant_id, *ref)
        past = await _history(authoring, session, tenant_id, ref) if history else History()
        if file_format == "json":
            await note_read(session, caller, *ref)
        if file_format == "dmn":
            origin_id = (await session.get_one(WorkflowRow, (tenant_id, workflow_id))).origin_id or ""
            namespace = origin_id if ":" in origin_id else f"urn:edgewise:workflow:{workflow_id}"
        if file_format in ("python", "dmn", "bundle"):
            pins = await versions.pins_for(session, tenant_id, head, ref.version)
            program = await versions.compile(session, tenant_id, ref, pins, authoring.settings)
        if file_format == "bundle":
            bundle = await bundle_of(authoring, session, tenant_id, ref, pins)
    if file_format == "python":
        return Response(await asyncio.to_thread(export_python, program), media_type=_PYTHON)
    if file_format == "dmn":
        return Response(await asyncio.to_thread(_as_dmn, program.flow, namespace), media_type=_DMN)
    if file_format in MEDIA_TYPES:
        content = await asyncio.to_thread(export_sheet, canvas, node_id, file_format)
        return Response(content, media_type=MEDIA_TYPES[file_format])
    if file_format == "mermaid":
        return mermaid_response(await asyncio.to_thread(draw, canvas))
    document = (
        bundle
        if file_format == "bundle"
        else {"workflow_id": workflow_id, **vars(canvas), **(vars(past) if history else {})}
    )
    return Response(
        await asyncio.to_thread(dump_json, document, indent=2) + b"\n", media_type="application/json"
    )


def _as_dmn(flow: Flow, namespace: str) -> bytes:
    from edgewise_authoring.formats.dmn.writing import export_dmn  # noqa: PLC0415 - slow to import

    return export_dmn(flow, namespace)


async def _history(parts: Parts, session: Session, tenant_id: UUID, last: VersionRef) -> History:
    query = version_rows(tenant_id, last.workflow_id).where(VersionRow.version <= last.version)
    *earlier, latest = (await session.exec(query.order_by(col(VersionRow.version)))).all()
    versions = [
        past_version(row, await parts.versions.canvas(session, tenant_id, row.workflow_id, row.version))
        for row in earlier
    ]
    return History(history=[*versions, past_version(latest, None)])
