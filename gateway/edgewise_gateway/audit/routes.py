from http import HTTPStatus
from typing import Annotated

from fastapi import Query
from sqlalchemy import case, func, select

from edgewise.models.audit import AuditEntry, AuditResult
from edgewise.models.common import Label, Moment, Page
from edgewise_gateway.audit.tables import ENTRIES, RESULTS
from edgewise_gateway.parts import Gateway
from edgewise_platform.web.callers import Admin
from edgewise_platform.web.paging import BY_ID, Paging
from edgewise_platform.web.routing import router

routes = router("audit")

_DONE = ("succeeded", "unknown")
_STATUS = func.coalesce(RESULTS.c.status, HTTPStatus.OK.value)
_RESULT = case(
    (RESULTS.c.entry_id.is_(None) | (HTTPStatus.INTERNAL_SERVER_ERROR.value <= _STATUS), "unknown"),
    (HTTPStatus.BAD_REQUEST.value <= _STATUS, "refused"),
    else_="succeeded",
)


@routes.get("/audit")
async def list_audit_entries(  # noqa: PLR0913, PLR0917
    caller: Admin,
    paging: Paging,
    gateway: Gateway,
    user: Annotated[Label | None, Query()] = None,
    action: Annotated[list[Label] | None, Query(description="Repeat it for any of several")] = None,
    about: Annotated[Label | None, Query(description="The id or name of a workflow, run, key…")] = None,
    result: Annotated[AuditResult | None, Query(description="By default, all but `refused`")] = None,
    after: Annotated[Moment | None, Query()] = None,
    until: Annotated[Moment | None, Query()] = None,
) -> Page[AuditEntry]:
    """Who changed anything, or read what is sensitive. Newest first. No entry can be changed or removed."""
    query = (
        select(ENTRIES, RESULTS.c.status, RESULTS.c.details, _RESULT.label("result"))
        .outerjoin(RESULTS, RESULTS.c.entry_id == ENTRIES.c.id)
        .where(ENTRIES.c.tenant_id == caller.tenant_id, _RESULT.in_([result] if result else _DONE))
        .order_by(ENTRIES.c.id.desc())
    )
    if user:
        query = query.where(ENTRIES.c.user == user)
    if action:
        query = query.where(ENTRIES.c.action.in_(action))
    if about:
        in_path = select(ENTRIES.c.id).where(ENTRIES.c.about.contains([about]))
        in_details = select(RESULTS.c.entry_id).where(RESULTS.c.about.contains([about]))
        query = query.where(ENTRIES.c.id.in_(in_path.correlate(None).union(in_details.correlate(None))))
    if after:
        query = query.where(ENTRIES.c.at > after)
    if until:
        query = query.where(ENTRIES.c.at <= until)
    if last := paging.after(BY_ID):
        query = query.where(ENTRIES.c.id < last)
    async with gateway.database.connection() as connection:
        rows = (await connection.execute(query.limit(paging.rows_to_fetch))).mappings()
    entries = [AuditEntry.model_validate({**row, "details": row["details"] or {}}) for row in rows]
    return paging.page(entries, lambda entry: entry.id)
