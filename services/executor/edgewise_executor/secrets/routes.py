from datetime import UTC, datetime

from pydantic import TypeAdapter
from sqlalchemy import delete
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import select

from edgewise.models.common import Page
from edgewise.models.secrets import Secret, SecretName, SecretValue
from edgewise_executor.parts import Executor
from edgewise_executor.secrets.tables import SecretRow
from edgewise_platform.refusals import NotFound
from edgewise_platform.web.callers import Admin, Editor
from edgewise_platform.web.paging import Paging
from edgewise_platform.web.routing import router

routes = router("secrets")

_BY_NAME: TypeAdapter[str] = TypeAdapter(SecretName)


@routes.put("/secrets/{name}")
async def set_secret(caller: Admin, name: SecretName, body: SecretValue, executor: Executor) -> Secret:
    """No route gives the value back. Calls that start from now on use it."""
    secret = Secret(name=name, updated_by=caller.user, updated_at=datetime.now(UTC))
    row = secret.model_dump() | {"tenant_id": caller.tenant_id, "sealed": executor.cipher.seal(body.value)}
    async with executor.database.session() as session:
        await session.exec(
            insert(SecretRow)
            .values(row)
            .on_conflict_do_update(index_elements=["tenant_id", "name"], set_=row)
        )
    return secret


@routes.get("/secrets")
async def list_secrets(caller: Editor, paging: Paging, executor: Executor) -> Page[Secret]:
    query = select(SecretRow).filter_by(tenant_id=caller.tenant_id).order_by(SecretRow.name)
    if after := paging.after(_BY_NAME):
        query = query.where(SecretRow.name > after)
    async with executor.database.session() as session:
        rows = await session.exec(query.limit(paging.rows_to_fetch))
    return paging.page([Secret.model_validate(row) for row in rows], lambda secret: secret.name)


@routes.delete("/secrets/{name}", status_code=204)
async def delete_secret(caller: Admin, name: SecretName, executor: Executor) -> None:
    async with executor.database.session() as session:
        deleted = await session.exec(delete(SecretRow).filter_by(tenant_id=caller.tenant_id, name=name))
    if not deleted.rowcount:
        raise NotFound("secret_not_found", f"There is no secret {name!r}. GET /secrets lists them.")
