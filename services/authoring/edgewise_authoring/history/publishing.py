from datetime import datetime
from uuid import UUID

from sqlmodel import col, select

from edgewise.models.history import Publication, Publications, PublishRequest
from edgewise_authoring.checks.gate import judge_if_gated, refuse_unless_passed
from edgewise_authoring.parts import Authoring
from edgewise_authoring.tables import PublicationRow
from edgewise_authoring.versions.writer import writing
from edgewise_core.running.program import VersionRef
from edgewise_platform.database import Session
from edgewise_platform.web.callers import Editor, Viewer
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.paging import BY_NUMBER, HistoryPaging
from edgewise_platform.web.routing import router

routes = router("history")


async def live_at(
    session: Session, tenant_id: UUID, workflow_id: str, moment: datetime | None
) -> Publication | None:
    """At this moment, or (None) now."""
    query = select(PublicationRow).filter_by(tenant_id=tenant_id, workflow_id=workflow_id)
    if moment:
        query = query.where(PublicationRow.published_at <= moment)
    row = (await session.exec(query.order_by(col(PublicationRow.published_at).desc()).limit(1))).first()
    return Publication.model_validate(row) if row else None


async def publications_after(
    session: Session, tenant_id: UUID, workflow_id: str, number: int, limit: int
) -> list[Publication]:
    query = select(PublicationRow).filter_by(tenant_id=tenant_id, workflow_id=workflow_id)
    query = query.where(PublicationRow.number > number).order_by(col(PublicationRow.number)).limit(limit)
    return [Publication.model_validate(row) for row in await session.exec(query)]


@routes.post("/workflows/{workflow_id}/publish")
async def publish_version(
    caller: Editor, attempt: Idempotent, workflow_id: str, body: PublishRequest, authoring: Authoring
) -> Publication:
    """Makes a valid version the one that runs, with its sub-workflows and activities pinned as they are now.

    It must pass the workflow's checks. Publishing the live version again renews its pins.
    If those are the same too, nothing is recorded.
    """
    tenant_id, versions = caller.tenant_id, authoring.versions
    judged = await judge_if_gated(authoring, caller, VersionRef(workflow_id, body.version))
    async with writing(authoring, caller, workflow_id) as writer:
        transaction, head = writer.transaction, await writer.head()
        head.refuse_if_archived()
        canvas = await writer.canvas(head.existing(body.version))
        pins = await versions.pin(transaction, tenant_id, canvas, workflow_id)
        await versions.compile(
            transaction, tenant_id, VersionRef(workflow_id, body.version), pins, authoring.settings
        )
        refuse_unless_passed(judged, writer.existing, pins)

        live = await live_at(transaction, tenant_id, workflow_id, None)
        if live is None or (live.version, live.pins) != (body.version, pins):
            row = PublicationRow(
                tenant_id=tenant_id,
                workflow_id=workflow_id,
                number=live.number + 1 if live else 1,
                version=body.version,
                pins=pins.model_dump(),
                published_at=await writer.now(after=live.published_at if live else None),
                published_by=caller.user,
                key_id=caller.key_id,
                reason=body.reason,
            )
            transaction.add(row)
            writer.existing.published_version, writer.existing.published_pins = row.version, row.pins
            await writer.announce()
            live = Publication.model_validate(row)
        if attempt:
            await attempt.record(transaction, live)
    return live


@routes.get("/workflows/{workflow_id}/publications")
async def list_publications(
    caller: Viewer, workflow_id: str, paging: HistoryPaging, authoring: Authoring
) -> Publications:
    """Who published what, and when. Oldest first."""
    async with authoring.database.session() as session:
        await authoring.versions.head(session, caller.tenant_id, workflow_id)
        after = paging.after(BY_NUMBER) or 0
        found = await publications_after(session, caller.tenant_id, workflow_id, after, paging.rows_to_fetch)
    return Publications(
        workflow_id=workflow_id, **vars(paging.page(found, lambda publication: publication.number))
    )
