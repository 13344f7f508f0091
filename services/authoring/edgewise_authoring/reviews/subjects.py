"""What a change request is about at present."""

import asyncio
import hashlib
from dataclasses import dataclass

from sqlmodel import col, select

from edgewise.models.common import Pins
from edgewise.models.history import Publication
from edgewise_authoring.branches.bases import branch_row
from edgewise_authoring.history.publications import live_at
from edgewise_authoring.tables import ApprovalRow, ChangeRequestRow, PublicationRow
from edgewise_core.canvas import Canvas
from edgewise_core.running.program import VersionRef
from edgewise_core.values import JsonObject, canonical
from edgewise_core.values.lines import line_id
from edgewise_core.values.wire import dump_json
from edgewise_platform.database import Session
from edgewise_platform.versions import Versions


@dataclass(frozen=True, slots=True)
class Subject:
    ref: VersionRef
    canvas: Canvas
    pins: Pins
    revision: str
    live: Publication | None
    """What it would replace, or did."""
    is_behind: bool


def key_of(request: ChangeRequestRow) -> JsonObject:
    """Of its comments and approvals."""
    return {"tenant_id": request.tenant_id, "workflow_id": request.workflow_id, "request": request.number}


async def approvals_of(session: Session, request: ChangeRequestRow) -> list[ApprovalRow]:
    query = select(ApprovalRow).filter_by(**key_of(request)).order_by(col(ApprovalRow.created_at))
    return list(await session.exec(query))


async def subject_of(
    session: Session, versions: Versions, request: ChangeRequestRow, pins: Pins | None = None
) -> Subject:
    """By default it has the pins that publishing would make now, or did make."""
    tenant_id, workflow_id = request.tenant_id, request.workflow_id
    head, line = await versions.head(session, tenant_id, workflow_id), line_id(workflow_id, request.branch)
    edited_as, is_behind = request.branch_version if request.branch else request.version, False
    if edited_as is None:
        edited_as = (await versions.head(session, tenant_id, workflow_id, request.branch)).latest
        if request.branch:
            is_behind = (await branch_row(session, tenant_id, line)).main_version < head.latest
    ref = VersionRef(workflow_id, request.version) if request.version else VersionRef(line, edited_as)
    canvas = await versions.canvas(session, tenant_id, *ref)
    if request.pins is None:
        live = await live_at(session, tenant_id, workflow_id, None)
        pins = pins or await versions.pin(session, tenant_id, canvas, workflow_id)
    else:
        replaced = await session.get(PublicationRow, (tenant_id, workflow_id, request.replaced or 0))
        live = Publication.model_validate(replaced) if replaced else None
        pins = pins or Pins.model_validate(request.pins)
    # So a merge that adds nothing to the branch keeps the revision, and an edit that is undone does not.
    content = [line, edited_as, canonical(pins.model_dump())]
    digest = await asyncio.to_thread(lambda: hashlib.sha256(dump_json([*content, canvas.model_dump()])))
    return Subject(ref, canvas, pins, digest.hexdigest()[:32], live, is_behind)
