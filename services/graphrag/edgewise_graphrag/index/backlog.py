"""Which workflows the index is behind on."""

from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import ColumnElement, Join, and_, case, func, or_
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Mapped
from sqlmodel import col, select

from edgewise.models.queries import IndexFailure, IndexStatus
from edgewise_graphrag.tables import INDEX_FORMAT, CursorRow
from edgewise_graphrag.vectors.encoder import Encoder
from edgewise_platform.database import Session, searchable
from edgewise_platform.embedding import first_line
from edgewise_platform.versions import VERSIONS, WORKFLOWS

_FIRST_RETRY = timedelta(seconds=2)
_MOST_DOUBLINGS = 10
_REPORTED_AFTER_FAILURES = 3


def _with_cursors() -> Join:
    is_its_cursor = and_(
        col(CursorRow.tenant_id) == WORKFLOWS.c.tenant_id,
        col(CursorRow.workflow_id) == WORKFLOWS.c.workflow_id,
    )
    return WORKFLOWS.outerjoin(CursorRow, is_its_cursor)


def _if_readable(version: ColumnElement[int] | Mapped[int]) -> ColumnElement[int]:
    """What was indexed in another format counts for nothing."""
    return case((col(CursorRow.format) == INDEX_FORMAT, version), else_=0)


def _versions_behind(encoder: Encoder) -> ColumnElement[int]:
    """Without a model, a version is as searchable as it can be once its facts are stored."""
    embedded = case((col(CursorRow.embedded_by) == encoder.name, CursorRow.embedded_version), else_=0)
    reached = col(CursorRow.version) if encoder.status.state == "unavailable" else embedded
    return WORKFLOWS.c.version - _if_readable(reached)


async def due(session: Session, encoder: Encoder) -> list[tuple[UUID, str]]:
    query = (
        select(WORKFLOWS.c.tenant_id, WORKFLOWS.c.workflow_id)
        .select_from(_with_cursors())
        .where(_versions_behind(encoder) > 0)
        .where(or_(col(CursorRow.retry_at).is_(None), col(CursorRow.retry_at) <= func.now()))
    )
    return list(await session.exec(query))


async def without_facts(session: Session, tenant_id: UUID, moment: datetime) -> dict[str, bool]:
    """The workflows in use at a moment whose facts do not reach it, and whether each has been set aside."""
    stored = _if_readable(col(CursorRow.version))
    is_the_next = and_(
        VERSIONS.c.tenant_id == WORKFLOWS.c.tenant_id,
        VERSIONS.c.workflow_id == WORKFLOWS.c.workflow_id,
        VERSIONS.c.version == stored + 1,
    )
    query = (
        select(WORKFLOWS.c.workflow_id, func.coalesce(col(CursorRow.retry_at) > func.now(), False))
        .select_from(_with_cursors().join(VERSIONS, is_the_next))
        .where(WORKFLOWS.c.tenant_id == tenant_id, WORKFLOWS.c.version > stored)
        .where(VERSIONS.c.created_at <= moment)
        .where(or_(WORKFLOWS.c.archived_at.is_(None), WORKFLOWS.c.archived_at > moment))
        .order_by(WORKFLOWS.c.workflow_id)
    )
    return dict((await session.exec(query)).all())


async def record_failure(session: Session, tenant_id: UUID, workflow_id: str, error: Exception) -> None:
    """Sets the workflow aside for longer each time, so that it cannot hold up the others."""
    message = searchable(first_line(error))
    first = CursorRow(tenant_id=tenant_id, workflow_id=workflow_id, failures=1, error=message).model_dump()
    delay = _FIRST_RETRY * func.power(2, func.least(CursorRow.failures, _MOST_DOUBLINGS))
    again = {"failures": col(CursorRow.failures) + 1, "error": message, "retry_at": func.now() + delay}
    await session.exec(
        insert(CursorRow).values(first).on_conflict_do_update(constraint="cursors_pkey", set_=again)
    )


async def pending(session: Session, tenant_id: UUID, encoder: Encoder) -> int:
    behind = select(func.coalesce(func.sum(_versions_behind(encoder)), 0)).select_from(_with_cursors())
    return (await session.exec(behind.where(WORKFLOWS.c.tenant_id == tenant_id))).one()


async def status(session: Session, tenant_id: UUID, encoder: Encoder) -> IndexStatus:
    failing = (
        select(CursorRow).filter_by(tenant_id=tenant_id).where(CursorRow.failures >= _REPORTED_AFTER_FAILURES)
    )
    model = encoder.status
    if model.state == "ready" and model.error:
        model = model.model_copy(update={"state": "failing"})
    return IndexStatus(
        pending=await pending(session, tenant_id, encoder),
        failing=[
            IndexFailure(workflow_id=row.workflow_id, attempts=row.failures, error=row.error or "")
            for row in await session.exec(failing)
        ],
        embedding_model=model,
    )
