from datetime import UTC, datetime
from uuid import UUID

from sqlmodel import col, select

from edgewise.models.accounts import CreatedKey, Key, KeyRequest
from edgewise.models.common import Page
from edgewise_gateway.accounts.credentials import digest, new_token
from edgewise_gateway.accounts.tenants import require_installation_admin
from edgewise_gateway.accounts.users import find_user
from edgewise_gateway.parts import Gateway
from edgewise_gateway.tables import KeyRow
from edgewise_platform.refusals import Conflict, Invalid, NotFound
from edgewise_platform.web.callers import Admin
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.paging import BY_ID, Paging
from edgewise_platform.web.routing import router

routes = router("accounts")


@routes.post("/keys", status_code=201)
async def create_key(caller: Admin, attempt: Idempotent, body: KeyRequest, gateway: Gateway) -> CreatedKey:
    if body.installation_admin:
        require_installation_admin(caller)
        if body.user_id or body.role != "admin":
            raise Invalid("invalid_request", "An installation admin key has the role admin and no user.")
    key = new_token()
    row = KeyRow(tenant_id=caller.tenant_id, digest=digest(key), **body.model_dump())
    created = CreatedKey(api_key=key, **Key.model_validate(row).model_dump())
    async with gateway.database.transaction() as transaction:
        if body.user_id:
            await find_user(transaction, caller, body.user_id)
        transaction.add(row)
        if attempt:
            await attempt.record(transaction, created)
    return created


@routes.get("/keys")
async def list_keys(caller: Admin, paging: Paging, gateway: Gateway) -> Page[Key]:
    """Revoked keys too, oldest first."""
    query = select(KeyRow).where(KeyRow.tenant_id == caller.tenant_id).order_by(col(KeyRow.id))
    if after := paging.after(BY_ID):
        query = query.where(KeyRow.id > after)
    async with gateway.database.session() as session:
        rows = await session.exec(query.limit(paging.rows_to_fetch))
    return paging.page([Key.model_validate(row) for row in rows], lambda key: key.id)


@routes.delete("/keys/{key_id}", status_code=204)
async def revoke_key(caller: Admin, key_id: UUID, gateway: Gateway) -> None:
    """The tenant's last admin key of its kind cannot be revoked, as nobody could then make another."""
    mine = (
        select(KeyRow).where(KeyRow.tenant_id == caller.tenant_id).order_by(col(KeyRow.id)).with_for_update()
    )
    async with gateway.database.transaction() as transaction:
        keys = (await transaction.exec(mine)).all()
        key = next((row for row in keys if row.id == key_id), None)
        if key is None:
            raise NotFound("key_not_found", f"There is no key {key_id}. GET /keys lists them.")
        if key.installation_admin:
            require_installation_admin(caller)
        admin_keys = [row for row in keys if row.role == "admin" and not row.user_id and not row.revoked_at]
        if [row for row in admin_keys if row.installation_admin >= key.installation_admin] == [key]:
            raise Conflict("last_admin_key", "This is the last key with these rights. Make another first.")
        key.revoked_at = key.revoked_at or datetime.now(UTC)
    gateway.authenticator.forget()
