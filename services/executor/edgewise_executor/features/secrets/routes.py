from datetime import UTC, datetime

from pydantic import TypeAdapter
from sqlalchemy import Executable, delete, update
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import select

from edgewise.models.common import FieldError, Page
from edgewise.models.secrets import Secret, SecretName, SecretValue
from edgewise_executor.features.parts import Executor
from edgewise_executor.secrets.tables import SecretRow
from edgewise_platform.refusals import Invalid, NotFound
from edgewise_platform.web.callers import Admin, Editor
from edgewise_platform.web.paging import Paging
from edgewise_platform.web.routing import router

routes = router("secrets")

_BY_NAME: TypeAdapter[str] = TypeAdapter(SecretName)


@routes.put("/secrets/{name}")
async def set_secret(caller: Admin, name: SecretName, body: SecretValue, executor: Executor) -> Secret:
    """No route gives the value back. Calls that start from now on use it."""
    key = {"tenant_id": caller.tenant_id, "name": name}
    changes = body.model_dump(exclude={"value"}, exclude_none=True)
    changes |= {"updated_by": caller.user, "updated_at": datetime.now(UTC)}
    change: Executable
    if body.value is None:
        change = update(SecretRow).filter_by(**key).values(changes).returning(SecretRow)
    else:
        changes["sealed"] = executor.cipher.seal(body.value)
        new = insert(SecretRow).values({"allow_code": False} | key | changes)
        change = new.on_conflict_do_update(index_elements=list(key), set_=changes).returning(SecretRow)
    async with executor.database.session() as session:
        if row := await session.scalar(change):
            return Secret.model_validate(row)
    error = FieldError(pointer="/value", detail=f"There is no secret {name} yet, so it needs a value")
    raise Invalid.fields("invalid_request", [error])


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
