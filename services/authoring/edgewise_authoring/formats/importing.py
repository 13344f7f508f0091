import asyncio
from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Query, Request, Response
from pydantic import TypeAdapter
from sqlmodel import col

from edgewise.formats.format import without_version
from edgewise.formats.sheets.importing import SheetFormat, SheetOptions
from edgewise.formats.sheets.pasting import read_cells
from edgewise.models.common import Label, Page, VersionNumber
from edgewise.models.library import PastImport
from edgewise.models.tables import SheetCells, TableCells
from edgewise.models.workflows import Imported, Inspection
from edgewise_authoring.formats.arrival import Arrival, last_imported
from edgewise_authoring.formats.credentials import storing, with_secrets_named
from edgewise_authoring.formats.models import with_our_models
from edgewise_authoring.formats.translating import translate_file
from edgewise_authoring.parts import Authoring
from edgewise_authoring.tables import VersionRow
from edgewise_authoring.versions.info import version_rows
from edgewise_authoring.versions.preconditions import IfMatch, set_etag
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.sub_workflow import callees
from edgewise_core.values.model import Name, WorkflowId
from edgewise_platform.default_model import model_names
from edgewise_platform.refusals import Invalid
from edgewise_platform.web.branches import OnBranch
from edgewise_platform.web.callers import Editor, Viewer
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.paging import Paging
from edgewise_platform.web.routing import FILE_BODY, router

routes = router("imports")

_BY_VERSION: TypeAdapter[int] = TypeAdapter(VersionNumber)


async def _sheet_options(
    outputs: Annotated[
        list[str] | None,
        Query(
            max_length=100,
            description="For a spreadsheet: its output columns, as in `Rate,Fee`. By default, the last",
        ),
    ] = None,
    hit_policy: Annotated[
        Name | None,
        Query(description="For a spreadsheet: such as `first` or `collect_sum`. By default, `unique`"),
    ] = None,
    sheet: Annotated[
        Name | None, Query(description="For a workbook with several tables: which sheet")
    ] = None,
) -> SheetOptions:
    return SheetOptions(",".join(outputs or ()), hit_policy, sheet)


ForSheets = Annotated[SheetOptions, Depends(_sheet_options)]


async def _latest(
    authoring: Authoring, caller: Editor, workflow_id: str, branch: str | None = None
) -> Canvas | None:
    async with authoring.database.session() as session:
        head = await authoring.versions.find_head(session, caller.tenant_id, workflow_id)
        if head is None:
            return None
        head = await authoring.versions.head(session, caller.tenant_id, workflow_id, branch)
        return await authoring.versions.canvas(session, caller.tenant_id, head.workflow_id, head.latest)


async def _imported(authoring: Authoring, caller: Editor, origin_ids: list[str]) -> dict[str, Canvas]:
    if not origin_ids:
        return {}
    async with authoring.database.session() as session:
        found = await last_imported(session, caller.tenant_id, origin_ids)
    canvases = {origin_id: await _latest(authoring, caller, each) for origin_id, each in found.items()}
    return {origin_id: canvas for origin_id, canvas in canvases.items() if canvas}


@routes.post("/imports", status_code=201, openapi_extra=FILE_BODY, responses={200: {"model": Imported}})
async def import_file(  # noqa: PLR0913
    caller: Editor,
    attempt: Idempotent,
    request: Request,
    response: Response,
    authoring: Authoring,
    options: ForSheets,
    *,
    workflow_id: Annotated[WorkflowId | None, Query(description="Make a version of this workflow")] = None,
    default_name: Annotated[Label | None, Query(description="The name to use if the file has none")] = None,
    node_id: Annotated[
        Name | None, Query(description="The table that a spreadsheet replaces, if there are several")
    ] = None,
    if_match: IfMatch = None,
    branch: OnBranch = None,
) -> Imported:
    """Makes a new workflow, under the id that it has in the file if that is free."""
    if branch and not workflow_id:
        raise Invalid("invalid_request", "Say whose branch it is, with workflow_id.")
    if workflow_id:
        options = replace(
            options, node_id=node_id, earlier=await _latest(authoring, caller, workflow_id, branch)
        )
    file_format, translation = await asyncio.to_thread(
        translate_file, await request.body(), authoring.settings, options
    )
    if models := await _imported(authoring, caller, translation.imports):
        file_format, translation = await asyncio.to_thread(
            translate_file, await request.body(), authoring.settings, options, models
        )
    if file_format.has_own_models:
        ours = await model_names(authoring.database, authoring.settings, caller.tenant_id)
        translation = with_our_models(translation, ours)
    translation, secrets = await asyncio.to_thread(with_secrets_named, authoring, caller, translation)
    canvas = translation.canvas
    if (name := canvas.name.strip() or (default_name or "").strip()) != canvas.name:
        canvas = canvas.model_copy(update={"name": name})
    made_from = options.earlier if isinstance(file_format, SheetFormat) else None
    arrival = Arrival(
        authoring, caller, file_format, translation, canvas, workflow_id, if_match, made_from, branch
    )
    if secrets:  # another service keeps them, and they are surest not to be left there if never sent
        await arrival.rehearse()
    async with storing(authoring, caller, secrets):
        imported, is_new = await arrival.save(attempt)
    response.status_code = 201 if is_new else 200
    set_etag(response, imported.version)
    return imported


@routes.post("/imports/cells")
async def read_sheet_cells(_caller: Editor, body: SheetCells) -> TableCells:
    """Reads cells as an import does, for pasting into a decision table. Nothing is stored."""
    return await asyncio.to_thread(read_cells, body)


@routes.post("/imports/inspect", openapi_extra=FILE_BODY)
async def inspect_file(
    _caller: Editor, request: Request, authoring: Authoring, options: ForSheets
) -> Inspection:
    """Reads a file without storing it, so that sub-workflows can be sent before their callers."""
    file_format, translation = await asyncio.to_thread(
        translate_file, await request.body(), authoring.settings, options
    )
    canvas = translation.canvas
    return Inspection(
        format=file_format.name,
        name=canvas.name,
        origin_id=translation.origin_id,
        calls=sorted({*map(without_version, callees(canvas)), *translation.imports}),
    )


@routes.get("/workflows/{workflow_id}/imports")
async def list_imports(
    caller: Viewer, workflow_id: str, paging: Paging, authoring: Authoring
) -> Page[PastImport]:
    """The versions that came from files, newest first, each with what did not carry over."""
    query = version_rows(caller.tenant_id, workflow_id).filter_by(change_type="import")
    query = query.where(col(VersionRow.details)["format"].as_string().is_not(None))
    if after := paging.after(_BY_VERSION):
        query = query.where(VersionRow.version < after)
    async with authoring.database.session() as session:
        await authoring.versions.head(session, caller.tenant_id, workflow_id)
        rows = await session.exec(query.order_by(col(VersionRow.version).desc()).limit(paging.rows_to_fetch))
    return paging.page(
        [PastImport.model_validate(vars(row) | row.details) for row in rows], lambda last: last.version
    )
