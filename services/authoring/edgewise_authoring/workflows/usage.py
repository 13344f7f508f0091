"""Refuses to take out of use what other workflows still need."""

from collections.abc import Callable, Collection
from typing import Annotated
from uuid import UUID

from fastapi import Query
from sqlalchemy import Text, cast, func
from sqlmodel import col, select

from edgewise_authoring.tables import VersionRow, WorkflowRow
from edgewise_core.canvas import Canvas
from edgewise_platform.database import Session
from edgewise_platform.refusals import Conflict
from edgewise_platform.versions import Versions, is_main_line

Force = Annotated[bool, Query(description="Do it even if workflows still use it")]

_MOST_NAMED = 5


async def users_of(
    session: Session,
    versions: Versions,
    tenant_id: UUID,
    name: str,
    names_in: Callable[[Canvas], Collection[str]],
) -> list[str]:
    """A workflow uses it if `names_in` finds it in its latest version, its live one or the one on trial."""
    tried = col(WorkflowRow.candidate)["version"].as_integer()
    mentioning = (
        select(WorkflowRow.workflow_id, VersionRow.version)
        .join(VersionRow)
        .where(WorkflowRow.tenant_id == tenant_id, col(WorkflowRow.archived_at).is_(None))
        .where(is_main_line(col(WorkflowRow.workflow_id)))
        .where(
            col(VersionRow.version).in_([col(WorkflowRow.version), col(WorkflowRow.published_version), tried])
        )
        .where(func.strpos(cast(VersionRow.canvas, Text), f'"{name}"') > 0)
    )
    return sorted(
        {
            workflow_id
            for workflow_id, version in (await session.exec(mentioning)).all()
            if name in names_in(await versions.canvas(session, tenant_id, workflow_id, version))
        }
    )


async def refuse_if_used(
    session: Session,
    versions: Versions,
    tenant_id: UUID,
    name: str,
    names_in: Callable[[Canvas], Collection[str]],
) -> None:
    if callers := await users_of(session, versions, tenant_id, name, names_in):
        listed = ", ".join(callers[:_MOST_NAMED]) + (" and more" if callers[_MOST_NAMED:] else "")
        detail = (
            f"{name} is used by {listed}. What is published would go on working, but nothing else "
            "that uses it could run or be published. Change those first, or pass force."
        )
        raise Conflict("in_use", detail, callers=callers)
