"""One-time links, which sign a browser in without a key being typed or left in its history."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from fastapi import Request
from sqlmodel import col, delete, select

from edgewise.models.accounts import LoginLink
from edgewise_gateway.accounts.credentials import digest, new_token
from edgewise_gateway.parts import Gateway
from edgewise_gateway.tables import KeyRow, LoginLinkRow
from edgewise_platform.database import Database
from edgewise_platform.refusals import Forbidden, Unauthenticated
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("accounts")

_LINK_LASTS = timedelta(minutes=15)


@routes.post("/login/links", status_code=201)
async def create_login_link(caller: Viewer, request: Request, gateway: Gateway) -> LoginLink:
    """A link that signs a browser in as the calling key. It works once, within 15 minutes."""
    if caller.key_id is None or not request.headers.get("authorization"):  # or a login could prolong itself
        raise Forbidden("forbidden", "A link is made with a key, and not with a login cookie.")
    return await issue_link(gateway.database, caller.key_id)


async def issue_link(database: Database, key_id: UUID) -> LoginLink:
    token, now = new_token(), datetime.now(UTC)
    async with database.transaction() as transaction:
        await transaction.exec(delete(LoginLinkRow).where(col(LoginLinkRow.expires_at) < now))
        transaction.add(LoginLinkRow(key_id=key_id, digest=digest(token), expires_at=now + _LINK_LASTS))
    return LoginLink(path=f"/console/#login={token}", link_token=token, expires_at=now + _LINK_LASTS)


async def spend_link(database: Database, token: str) -> UUID:
    """The id of the key that made it."""
    spend = delete(LoginLinkRow).where(
        col(LoginLinkRow.digest) == digest(token),
        col(LoginLinkRow.expires_at) > datetime.now(UTC),
        col(LoginLinkRow.key_id).in_(select(KeyRow.id).filter_by(revoked_at=None)),
    )
    async with database.transaction() as transaction:
        spent = await (await transaction.connection()).execute(spend.returning(col(LoginLinkRow.key_id)))
    key_id: UUID | None = spent.scalar()
    if key_id is None:
        raise Unauthenticated(
            "invalid_login", "This link was used or has expired. For another, run: edgewise console"
        )
    return key_id
