import asyncio
from contextlib import suppress
from datetime import UTC, datetime

from pydantic import TypeAdapter
from sqlalchemy import delete
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import select

from edgewise.models.common import FieldError, Page
from edgewise.models.named_models import ModelName, ModelSettings, NamedModel
from edgewise_core.values import JsonObject, NodeFailure
from edgewise_executor.effects.models.tables import ModelRow
from edgewise_executor.features.parts import Executor
from edgewise_platform.egress.http import web_url
from edgewise_platform.egress.rule import EgressRefused, EgressRule
from edgewise_platform.refusals import Invalid, NotFound
from edgewise_platform.web.callers import Admin, Viewer
from edgewise_platform.web.paging import Paging
from edgewise_platform.web.routing import router

routes = router("models")

_BY_NAME: TypeAdapter[str] = TypeAdapter(ModelName)
_LOOK_UP_SECONDS = 2


@routes.put("/models/{name:path}")
async def set_model(caller: Admin, name: ModelName, body: ModelSettings, executor: Executor) -> NamedModel:
    """Replaces all of it, the key too, so that a stored key never goes to a new address."""
    await _check_address(EgressRule(executor.settings.egress_allow), body.base_url)
    row: JsonObject = body.model_dump(exclude={"api_key"}) | {
        "tenant_id": caller.tenant_id,
        "name": name,
        "model": body.model or name,
        "sealed_key": executor.cipher.seal(body.api_key) if body.api_key else None,
        "updated_by": caller.user,
        "updated_at": datetime.now(UTC),
    }
    async with executor.database.session() as session:
        await session.exec(
            insert(ModelRow).values(row).on_conflict_do_update(index_elements=["tenant_id", "name"], set_=row)
        )
    return NamedModel.model_validate(ModelRow(**row))


@routes.get("/models")
async def list_models(caller: Viewer, paging: Paging, executor: Executor) -> Page[NamedModel]:
    query = select(ModelRow).filter_by(tenant_id=caller.tenant_id).order_by(ModelRow.name)
    if after := paging.after(_BY_NAME):
        query = query.where(ModelRow.name > after)
    async with executor.database.session() as session:
        rows = await session.exec(query.limit(paging.rows_to_fetch))
    return paging.page([NamedModel.model_validate(row) for row in rows], lambda model: model.name)


@routes.get("/models/{name:path}")
async def get_model(caller: Viewer, name: ModelName, executor: Executor) -> NamedModel:
    async with executor.database.session() as session:
        if row := await session.get(ModelRow, (caller.tenant_id, name)):
            return NamedModel.model_validate(row)
    raise _no_such_model(name)


@routes.delete("/models/{name:path}", status_code=204)
async def delete_model(caller: Admin, name: ModelName, executor: Executor) -> None:
    """Nodes that name it get the default model from now on."""
    async with executor.database.session() as session:
        deleted = await session.exec(delete(ModelRow).filter_by(tenant_id=caller.tenant_id, name=name))
    if not deleted.rowcount:
        raise _no_such_model(name)


async def _check_address(rule: EgressRule, base_url: str) -> None:
    """Only to tell the admin early: each call is checked again. A name that does not resolve yet is taken."""
    try:
        url = web_url(base_url)
        with suppress(OSError):
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                await rule.resolve(url.raw_host or "", url.port or 0)
    except (EgressRefused, NodeFailure, UnicodeError) as error:
        code = "egress_refused" if isinstance(error, EgressRefused) else "invalid_request"
        raise Invalid.fields(code, [FieldError(pointer="/base_url", detail=str(error).rstrip("."))]) from None


def _no_such_model(name: str) -> NotFound:
    return NotFound("model_not_found", f"There is no model {name!r}. GET /models lists them.")
