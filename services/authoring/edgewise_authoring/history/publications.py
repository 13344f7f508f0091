"""Reads what was published."""

from datetime import datetime
from uuid import UUID

from sqlmodel import col, select

from edgewise.models.history import Publication
from edgewise_authoring.tables import PublicationRow
from edgewise_platform.database import Session


async def live_at(
    session: Session, tenant_id: UUID, workflow_id: str, moment: datetime | None
) -> Publication | None:
    """At this moment, or (None) now."""
    query = select(PublicationRow).filter_by(tenant_id=tenant_id, workflow_id=workflow_id)
    if moment:
        query = query.where(PublicationRow.published_at <= moment)
    row = (await session.exec(query.order_by(col(PublicationRow.published_at).desc()).limit(1))).first()
    return Publication.model_validate(row) if row else None


async def last_of_version(
    session: Session, tenant_id: UUID, workflow_id: str, version: int
) -> Publication | None:
    query = select(PublicationRow).filter_by(tenant_id=tenant_id, workflow_id=workflow_id, version=version)
    row = (await session.exec(query.order_by(col(PublicationRow.number).desc()).limit(1))).first()
    return Publication.model_validate(row) if row else None


async def publications_after(
    session: Session, tenant_id: UUID, workflow_id: str, number: int, limit: int
) -> list[Publication]:
    query = select(PublicationRow).filter_by(tenant_id=tenant_id, workflow_id=workflow_id)
    query = query.where(PublicationRow.number > number).order_by(col(PublicationRow.number)).limit(limit)
    return [Publication.model_validate(row) for row in await session.exec(query)]
