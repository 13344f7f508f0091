import secrets
from contextlib import suppress
from datetime import UTC, datetime
from uuid import UUID
from zoneinfo import available_timezones

from cronsim import CronSimError
from sqlalchemy import delete
from sqlmodel import col, select

from edgewise.intake import check_inputs, refuse_large_values
from edgewise.models.common import FieldError, Page
from edgewise.models.triggers import CreatedTrigger, Trigger, TriggerRequest
from edgewise_core.language.checking import did_you_mean
from edgewise_executor.features.parts import Executor
from edgewise_executor.features.triggers.hooks import digest
from edgewise_executor.features.triggers.schedules import next_time
from edgewise_executor.features.triggers.tables import TriggerRow
from edgewise_executor.secrets.tables import SecretRow
from edgewise_platform.ids import new_id
from edgewise_platform.refusals import Invalid, NotFound
from edgewise_platform.web.callers import Editor
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.paging import BY_ID, Paging
from edgewise_platform.web.routing import router

routes = router("triggers")


@routes.post("/workflows/{workflow_id}/triggers", status_code=201)
async def create_trigger(
    caller: Editor, attempt: Idempotent, workflow_id: str, body: TriggerRequest, executor: Executor
) -> CreatedTrigger:
    """A trigger runs the published version, else the latest if the workflow has no checks."""
    now, is_schedule = datetime.now(UTC), body.cron is not None
    time_zone = (body.time_zone or "UTC") if is_schedule else None
    async with executor.database.session() as session:
        head = await executor.versions.head(session, caller.tenant_id, workflow_id)
        head.refuse_if_archived()
        pinned = await executor.programs.for_new_run(session, caller.tenant_id, head, head.live)
        if body.signature and not await session.get(SecretRow, (caller.tenant_id, body.signature.secret)):
            detail = "There is no such secret. An admin makes one with `edgewise secrets set`"
            raise Invalid.fields("invalid_request", [FieldError(pointer="/signature/secret", detail=detail)])
    if is_schedule:
        check_inputs(pinned.program, body.inputs, executor.settings)
    else:
        refuse_large_values(body.inputs, executor.settings)
    token = None if is_schedule else secrets.token_urlsafe(32)
    row = TriggerRow(
        **body.model_dump(exclude={"time_zone"}),
        id=new_id(),
        tenant_id=caller.tenant_id,
        workflow_id=workflow_id,
        time_zone=time_zone,
        token_digest=digest(token) if token else None,
        created_by=caller.user,
        created_at=now,
        next_run_at=_first_time(body.cron, time_zone, now) if body.cron and time_zone else None,
    )
    created = CreatedTrigger(**vars(row), path=token and f"/hooks/{token}")
    async with executor.database.transaction() as transaction:
        transaction.add(row)
        if attempt:
            await attempt.record(transaction, created)
    return created


def _first_time(cron: str, time_zone: str, now: datetime) -> datetime:
    def refusal(field: str, detail: str) -> Invalid:
        return Invalid.fields("invalid_request", [FieldError(pointer=f"/{field}", detail=detail)])

    if time_zone not in (known := available_timezones()):
        raise refusal("time_zone", f"{did_you_mean(time_zone, known)}Should be a name such as Europe/Berlin")
    try:
        first = next_time(cron, time_zone, now)
    except (CronSimError, ValueError) as error:
        raise refusal(
            "cron", f"{error}. Write minute, hour, day, month and weekday, as in 30 6 * * mon"
        ) from None
    if first is None:
        raise refusal("cron", "This time never comes")
    return first


@routes.get("/workflows/{workflow_id}/triggers")
async def list_triggers(
    caller: Editor, workflow_id: str, paging: Paging, executor: Executor
) -> Page[Trigger]:
    query = select(TriggerRow).filter_by(tenant_id=caller.tenant_id, workflow_id=workflow_id)
    if after := paging.after(BY_ID):
        query = query.where(TriggerRow.id > after)
    async with executor.database.session() as session:
        await executor.versions.head(session, caller.tenant_id, workflow_id)
        rows = await session.exec(query.order_by(col(TriggerRow.id)).limit(paging.rows_to_fetch))
    return paging.page([Trigger.model_validate(row) for row in rows], lambda trigger: trigger.id)


@routes.delete("/workflows/{workflow_id}/triggers/{trigger_id}", status_code=204)
async def delete_trigger(caller: Editor, workflow_id: str, trigger_id: str, executor: Executor) -> None:
    async with executor.database.session() as session:
        await executor.versions.head(session, caller.tenant_id, workflow_id)
        with suppress(ValueError):
            wanted = {"tenant_id": caller.tenant_id, "workflow_id": workflow_id, "id": UUID(trigger_id)}
            if (await session.exec(delete(TriggerRow).filter_by(**wanted))).rowcount:
                return
    raise NotFound("trigger_not_found", f"{workflow_id} has no trigger {trigger_id[:80]!r}.")
