"""A scrub takes in every service, so the gateway leads it and keeps its record."""

from datetime import UTC, datetime
from http import HTTPStatus

from fastapi import Request
from sqlmodel import col, select

from edgewise.errors import Refused
from edgewise.models.common import Page
from edgewise.models.secrets import Scrub, ScrubRequest
from edgewise_gateway.parts import Gateway
from edgewise_gateway.routing import SERVICES
from edgewise_gateway.tables import ScrubRow
from edgewise_platform.refusals import Conflict, Unavailable
from edgewise_platform.scrubbing import OWN_ROUTE, Scrubber
from edgewise_platform.web.callers import Admin
from edgewise_platform.web.paging import BY_ID, Paging
from edgewise_platform.web.remote import calls_to
from edgewise_platform.web.routing import router

routes = router("secrets")


@routes.post("/scrubs", status_code=201)
async def scrub(caller: Admin, body: ScrubRequest, request: Request, gateway: Gateway) -> Scrub:
    """Replaces a leaked credential with `[scrubbed]` in every version, run and conversation, for good."""
    row = ScrubRow(
        tenant_id=caller.tenant_id,
        created_by=caller.user,
        key_id=caller.key_id,
        reason=Scrubber(body.value).text(body.reason),
        changed={},
    )
    headers = caller.headers(request.app.state.internal_secret)
    await _record(gateway, row)  # first, so that no change is ever without its record
    for name in SERVICES:  # authoring leads, as it may refuse and the others read its versions
        try:
            async with calls_to(request.app.state.services[name]) as service:
                row.changed = (
                    row.changed | (await service.send("POST", OWN_ROUTE, body, headers=headers)).json()
                )
        except Refused as refusal:
            if refusal.status != HTTPStatus.CONFLICT:
                raise Unavailable(
                    "scrub_unfinished", f"The scrub is not finished, so repeat it. {refusal}"
                ) from None
            async with gateway.database.transaction() as transaction:
                await transaction.delete(row)
            raise Conflict(refusal.code, refusal.problem.detail) from None
        row.finished_at = datetime.now(UTC) if name == SERVICES[-1] else None
        await _record(gateway, row)
    return Scrub.model_validate(row)


async def _record(gateway: Gateway, row: ScrubRow) -> None:
    async with gateway.database.transaction() as transaction:
        transaction.add(row)


@routes.get("/scrubs")
async def list_scrubs(caller: Admin, paging: Paging, gateway: Gateway) -> Page[Scrub]:
    """Oldest first. No record has the credential."""
    query = select(ScrubRow).filter_by(tenant_id=caller.tenant_id).order_by(col(ScrubRow.id))
    if after := paging.after(BY_ID):
        query = query.where(ScrubRow.id > after)
    async with gateway.database.session() as session:
        rows = await session.exec(query.limit(paging.rows_to_fetch))
    return paging.page([Scrub.model_validate(row) for row in rows], lambda each: each.id)
