from sqlalchemy import delete
from sqlmodel import col, select

from edgewise.models.common import Page
from edgewise.models.steps import Callback, SigningSecret
from edgewise_core.values import NodeFailure
from edgewise_executor.features.callbacks.signing import signing_secret
from edgewise_executor.features.parts import Executor
from edgewise_executor.store.callbacks import CallbackRow, SigningKeyRow
from edgewise_executor.store.records import find_run
from edgewise_platform.refusals import Conflict
from edgewise_platform.web.callers import Admin, Viewer
from edgewise_platform.web.paging import BY_ID, Paging
from edgewise_platform.web.routing import router

routes = router("callbacks")


@routes.get("/runs/{run_id}/callbacks")
async def list_callbacks(caller: Viewer, run_id: str, paging: Paging, executor: Executor) -> Page[Callback]:
    """Whether each was delivered, and if not, why."""
    async with executor.database.session() as session:
        run = await find_run(session, caller.tenant_id, run_id)
        query = select(CallbackRow).filter_by(run_id=run.id).order_by(col(CallbackRow.id))
        if after := paging.after(BY_ID):
            query = query.where(CallbackRow.id > after)
        rows = await session.exec(query.limit(paging.rows_to_fetch))
    return paging.page([Callback.model_validate(row) for row in rows], lambda callback: callback.id)


@routes.get("/callbacks/secret")
async def get_signing_secret(caller: Admin, executor: Executor) -> SigningSecret:
    async with executor.database.session() as session:
        try:
            return SigningSecret(secret=await signing_secret(session, executor.cipher, caller.tenant_id))
        except NodeFailure as failure:
            raise Conflict(failure.code, failure.message) from None


@routes.post("/callbacks/secret/rotate")
async def rotate_signing_secret(caller: Admin, executor: Executor) -> SigningSecret:
    """Every attempt from now on is signed with the new one."""
    async with executor.database.transaction() as transaction:
        await transaction.exec(delete(SigningKeyRow).filter_by(tenant_id=caller.tenant_id))
        return SigningSecret(secret=await signing_secret(transaction, executor.cipher, caller.tenant_id))
