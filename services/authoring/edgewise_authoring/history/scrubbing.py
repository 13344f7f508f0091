"""The one change that is ever made to a stored version."""

from collections import Counter
from uuid import UUID

from sqlalchemy import Text, cast, func
from sqlmodel import col, select

from edgewise.models.common import Pins
from edgewise.models.secrets import ScrubRequest
from edgewise_authoring.parts import Parts
from edgewise_authoring.tables import METADATA, VersionRow, WorkflowRow
from edgewise_platform.database import Session
from edgewise_platform.refusals import Conflict
from edgewise_platform.scrubbing import Scrubber, Scrubbing, scrub_tables

_MOST_NAMED = 10


async def _scrub(parts: Parts, tenant_id: UUID, request: ScrubRequest) -> Counter[str]:
    scrubber = Scrubber(request.value)
    async with parts.database.transaction() as transaction:
        if not request.force and (used := await _in_use(transaction, tenant_id, scrubber)):
            raise Conflict(
                "in_use",
                f"These still run with the credential: {', '.join(used[:_MOST_NAMED])}. Save and publish "
                f"versions without it first, or pass force to have them run with it scrubbed.",
            )
        return await scrub_tables(await transaction.connection(), METADATA, tenant_id, scrubber)


async def _in_use(session: Session, tenant_id: UUID, scrubber: Scrubber) -> list[str]:
    """The latest, published, tried and pinned versions that hold it."""
    current: set[tuple[str, int | None]] = set()
    for row in await session.exec(select(WorkflowRow).filter_by(tenant_id=tenant_id, archived_at=None)):
        current |= {(row.workflow_id, row.version), (row.workflow_id, row.published_version)}
        pending = [Pins.model_validate(row.published_pins)] if row.published_pins else []
        if row.candidate:
            current.add((row.workflow_id, row.candidate["version"]))
            pending.append(Pins.model_validate(row.candidate["pins"]))
        while pending:
            current |= set((pins := pending.pop()).workflows.items())
            pending += pins.within.values()
    canvas = cast(VersionRow.canvas, Text)
    holding = select(VersionRow.workflow_id, VersionRow.version, canvas).where(
        col(VersionRow.tenant_id) == tenant_id, func.strpos(canvas, scrubber.needle) > 0
    )
    return sorted(
        [
            f"{workflow_id} version {version}"
            async for workflow_id, version, text in await session.stream(holding)
            if (workflow_id, version) in current and scrubber.json(text) != text
        ]
    )


SCRUBBING = Scrubbing(_scrub, forget=lambda parts: parts.versions.forget())
