from sqlalchemy import text
from sqlmodel import select

from edgewise.models.accounts import CreatedTenant, TenantRequest
from edgewise_gateway.accounts.credentials import digest, new_token
from edgewise_gateway.parts import Gateway
from edgewise_gateway.tables import KeyRow, TenantRow
from edgewise_platform.database import Database, Session
from edgewise_platform.refusals import Forbidden
from edgewise_platform.settings import SetupError
from edgewise_platform.web.callers import Admin, Caller
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.routing import router

routes = router("accounts")

_SHORTEST_KEY = 16


def require_installation_admin(caller: Caller) -> None:
    if not caller.installation_admin:
        raise Forbidden("forbidden", "This needs the installation's admin key.")


@routes.post("/tenants", status_code=201)
async def create_tenant(
    caller: Admin, attempt: Idempotent, body: TenantRequest, gateway: Gateway
) -> CreatedTenant:
    """For the installation's admin only."""
    require_installation_admin(caller)
    async with gateway.database.transaction() as transaction:
        created = await _add_tenant(transaction, body.name, new_token(), installation_admin=False)
        if attempt:
            await attempt.record(transaction, created)
    return created


async def install(database: Database, admin_key: str | None) -> None:
    """At the first start, makes the first tenant and the installation's admin key."""
    async with database.transaction() as transaction:
        await (await transaction.connection()).execute(
            text("LOCK gateway.tenants IN SHARE ROW EXCLUSIVE MODE")
        )
        if (await transaction.exec(select(TenantRow.id).limit(1))).first():
            return
        if not (
            admin_key and len(admin_key) >= _SHORTEST_KEY and admin_key.isascii() and admin_key.isprintable()
        ):
            raise SetupError(
                f"At the first start, set EDGEWISE_API_KEY to the admin key: "
                f"{_SHORTEST_KEY} or more ASCII characters."
            )
        await _add_tenant(transaction, "default", admin_key.strip(), installation_admin=True)


async def add_admin_key(database: Database, admin_key: str) -> None:
    """For whoever has the database in hand, but has lost the installation's key."""
    async with database.transaction() as transaction:
        first = (
            await transaction.exec(select(KeyRow.tenant_id).filter_by(installation_admin=True).limit(1))
        ).one()
        transaction.add(
            KeyRow(
                tenant_id=first, name="admin", role="admin", digest=digest(admin_key), installation_admin=True
            )
        )


async def _add_tenant(
    transaction: Session, name: str, key: str, *, installation_admin: bool
) -> CreatedTenant:
    tenant = TenantRow(name=name)
    transaction.add(tenant)
    await transaction.flush()
    transaction.add(
        KeyRow(
            tenant_id=tenant.id,
            name="admin",
            role="admin",
            digest=digest(key),
            installation_admin=installation_admin,
        )
    )
    return CreatedTenant(customer_id=tenant.id, name=name, created_at=tenant.created_at, api_key=key)
