from collections.abc import Sequence
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import delete, update
from sqlmodel import col, select

from edgewise import Client
from edgewise.models.assistant import Draft, DraftAcceptance, DraftFeedback, DraftRequest
from edgewise.models.common import Page
from edgewise.models.usage import Usage
from edgewise.models.workflows import Saved
from edgewise.transport import given
from edgewise_assistant.drafts.pictures import picture_part
from edgewise_assistant.drafts.reading import Reading, read_picture
from edgewise_assistant.language_models import AUTHOR, as_refusal
from edgewise_assistant.owners import OwnAttempt, owner_of
from edgewise_assistant.parts import Assistant, CallersClient, Parts
from edgewise_assistant.tables import DraftRow
from edgewise_core.values import JsonObject, NodeFailure
from edgewise_platform.ids import new_id
from edgewise_platform.refusals import Conflict, NotFound
from edgewise_platform.web.callers import Caller, Editor, Viewer
from edgewise_platform.web.paging import BY_ID, Paging
from edgewise_platform.web.routing import router

routes = router("assistant")


async def _own_draft(assistant: Parts, caller: Caller, draft_id: UUID) -> DraftRow:
    query = select(DraftRow).filter_by(id=draft_id, tenant_id=caller.tenant_id, owner=owner_of(caller))
    async with assistant.database.session() as session:
        if row := (await session.exec(query)).first():
            return row
    raise NotFound("draft_not_found", f"You have no draft {draft_id}. GET /assistant/drafts lists yours.")


def _reply(row: DraftRow) -> Draft:
    is_valid = all(found["severity"] != "error" for found in row.diagnostics)
    return Draft(**row.model_dump(), doubts=row.reading["doubts"], valid=is_valid)


async def _read(
    assistant: Parts,
    caller: Caller,
    client: Client,
    file_id: UUID,
    remarks: Sequence[str],
    earlier: JsonObject | None = None,
) -> Reading:
    picture = await picture_part(client, file_id, assistant.settings.max_image_bytes)
    model = await assistant.models.for_pictures(caller.tenant_id)
    try:
        return await read_picture(model, picture, remarks, earlier)
    except NodeFailure as error:
        raise as_refusal(error) from None


def _columns(reading: Reading, spent: Usage) -> JsonObject:
    return {
        "reading": reading.answer,
        "canvas": reading.canvas.model_dump(),
        "diagnostics": [found.model_dump() for found in reading.diagnostics],
        "usage": (spent + reading.usage).model_dump(),
    }


@routes.post("/assistant/drafts", status_code=201)
async def create_draft(
    caller: Editor, attempt: OwnAttempt, body: DraftRequest, assistant: Assistant, client: CallersClient
) -> Draft:
    """Has a model read a picture or PDF of a flowchart. No workflow is made."""
    reading = await _read(assistant, caller, client, body.file_id, [body.notes])
    row = DraftRow(
        id=new_id(),
        tenant_id=caller.tenant_id,
        owner=owner_of(caller),
        created_at=datetime.now(UTC),
        file_id=body.file_id,
        revision=1,
        remarks=[body.notes],
        **_columns(reading, Usage()),
    )
    async with assistant.database.transaction() as transaction:
        transaction.add(row)
        if attempt:
            await attempt.record(transaction, _reply(row))
    return _reply(row)


@routes.get("/assistant/drafts")
async def list_drafts(caller: Viewer, paging: Paging, assistant: Assistant) -> Page[Draft]:
    """Your own, newest first."""
    query = select(DraftRow).filter_by(tenant_id=caller.tenant_id, owner=owner_of(caller))
    if after := paging.after(BY_ID):
        query = query.where(DraftRow.id < after)
    async with assistant.database.session() as session:
        rows = await session.exec(query.order_by(col(DraftRow.id).desc()).limit(paging.rows_to_fetch))
    return paging.page([_reply(row) for row in rows], lambda draft: draft.id)


@routes.get("/assistant/drafts/{draft_id}")
async def get_draft(caller: Viewer, draft_id: UUID, assistant: Assistant) -> Draft:
    return _reply(await _own_draft(assistant, caller, draft_id))


@routes.post("/assistant/drafts/{draft_id}/feedback")
async def refine_draft(
    caller: Editor, draft_id: UUID, body: DraftFeedback, assistant: Assistant, client: CallersClient
) -> Draft:
    """The model looks at the picture again, with its last answer and all the feedback so far."""
    row = await _own_draft(assistant, caller, draft_id)
    remarks = [*row.remarks, body.feedback]
    reading = await _read(assistant, caller, client, row.file_id, remarks, row.reading)
    revised: JsonObject = _columns(reading, Usage(**row.usage)) | {
        "remarks": remarks,
        "revision": row.revision + 1,
        "workflow_id": None,
    }
    async with assistant.database.session() as session:
        stored = await session.exec(
            update(DraftRow).filter_by(id=row.id, revision=row.revision).values(revised)
        )
    if not stored.rowcount:
        raise Conflict("draft_changed", "The draft changed meanwhile. Read it, and send the feedback again.")
    return _reply(DraftRow(**row.model_dump() | revised))


@routes.post("/assistant/drafts/{draft_id}/accept")
async def accept_draft(
    caller: Editor, draft_id: UUID, body: DraftAcceptance, assistant: Assistant, client: CallersClient
) -> Saved:
    """Saves the draft as a workflow, which is not published."""
    row = await _own_draft(assistant, caller, draft_id)
    if row.workflow_id and not body.workflow_id:
        detail = f"This draft is already the workflow {row.workflow_id}."
        raise Conflict("draft_accepted", detail, workflow_id=row.workflow_id)
    if not row.canvas.get("nodes"):
        raise Conflict("draft_empty", "This draft has no nodes. Read its doubts, and send feedback.")
    authorship = {"user_id": AUTHOR, "change_reason": f"Read from the picture {row.file_id}"}
    if body.workflow_id:
        # Saving under a mistyped id would make a workflow.
        await client.get_workflow(body.workflow_id, unseen=True)
        drawn = {key: row.canvas[key] for key in ("contract", "nodes", "edges")} | given(name=body.name)
        saved = await client.save_workflow(
            body.workflow_id, drawn | authorship, base_version=body.base_version
        )
    else:
        canvas = row.canvas | given(name=body.name) | authorship
        saved = await client.create_workflow(canvas, idempotency_key=f"draft-{row.id}-{row.revision}")
    async with assistant.database.session() as session:
        this_revision = update(DraftRow).filter_by(id=row.id, revision=row.revision)
        await session.exec(this_revision.values(workflow_id=saved.workflow_id))
    return saved


@routes.delete("/assistant/drafts/{draft_id}", status_code=204)
async def delete_draft(caller: Editor, draft_id: UUID, assistant: Assistant) -> None:
    """Its picture stays among the files."""
    row = await _own_draft(assistant, caller, draft_id)
    async with assistant.database.session() as session:
        await session.exec(delete(DraftRow).filter_by(id=row.id))
