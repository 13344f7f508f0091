"""Deletes for good what one service has stored of a workflow."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from fastapi import APIRouter, Request
from sqlalchemy import ColumnElement, MetaData, SQLColumnExpression

from edgewise.models.library import Deletion
from edgewise_core.values.lines import SEPARATOR
from edgewise_platform.database import Session
from edgewise_platform.web.callers import Admin, Caller
from edgewise_platform.web.routing import router

OWN_ROUTE = "deletions"
"""The gateway calls it on each service, and passes no caller's request on to it."""


def is_line_of(line: SQLColumnExpression[str], workflow_id: str) -> ColumnElement[bool]:
    """Its main line, or one of its branches."""
    return (line == workflow_id) | line.startswith(workflow_id + SEPARATOR, autoescape=True)


async def delete_rows(
    transaction: Session, tables: MetaData, tenant_id: UUID, workflow_id: str, but: Collection[str] = ()
) -> None:
    """From every table that names a workflow, so that one which is added later is covered too."""
    for table in reversed(tables.sorted_tables):
        if "workflow_id" in table.c and table.name not in but:
            its = table.c.tenant_id == tenant_id, is_line_of(table.c.workflow_id, workflow_id)
            await transaction.exec(table.delete().where(*its))


@dataclass(frozen=True, slots=True)
class Deleting:
    """A service's part in a deletion. Each function is first given what the service's `start` yielded."""

    delete: Callable[[Any, Caller, str], Awaitable[None]]
    """It must be safe to repeat."""
    survey: Callable[[Any, Caller, str], Awaitable[Deletion]] | None = None
    """Sets the fields that this service knows."""

    def routes(self, forget: Callable[[Any], None]) -> APIRouter:
        routes, path = router("workflows"), f"/{OWN_ROUTE}/{{workflow_id}}"

        @routes.get(path, include_in_schema=False)
        async def survey_deletion(caller: Admin, workflow_id: str, request: Request) -> dict[str, Any]:
            found = await self.survey(request.app.state.parts, caller, workflow_id) if self.survey else None
            return found.model_dump(exclude_unset=True) if found else {}

        @routes.delete(path, include_in_schema=False, status_code=204)
        async def delete_part(caller: Admin, workflow_id: str, request: Request) -> None:
            await self.delete(request.app.state.parts, caller, workflow_id)
            forget(request.app.state.parts)

        return routes
