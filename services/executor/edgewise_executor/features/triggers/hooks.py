import hashlib
from functools import partial
from typing import Annotated

from fastapi import Body, Request, Response
from sqlmodel import select

from edgewise.models.runs import RunRequest
from edgewise.models.triggers import HookReply
from edgewise_core.values import JsonObject
from edgewise_executor.engine.launcher import Cause
from edgewise_executor.features.parts import Executor
from edgewise_executor.features.runs.replying import start_once
from edgewise_executor.features.triggers.schedules import caller_for
from edgewise_executor.features.triggers.tables import TriggerRow
from edgewise_platform.refusals import Conflict, Invalid, NotFound
from edgewise_platform.web.idempotency import IdempotencyKey, attempt_by
from edgewise_platform.web.routing import router

routes = router("triggers", takes_any_query=True)


def digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


@routes.post(
    "/hooks/{token}",
    status_code=201,
    response_model=HookReply,
    responses={202: {"model": HookReply, "description": "The run has not ended"}},
)
async def call_hook(
    token: str,
    inputs: Annotated[JsonObject, Body(examples=[{"age": 30}])],
    executor: Executor,
    request: Request,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Needs no key. The body is the run's inputs."""
    async with executor.database.session() as session:
        trigger = (await session.exec(select(TriggerRow).filter_by(token_digest=digest(token)))).first()
    if trigger is None:
        raise NotFound("trigger_not_found", "There is no such webhook.")
    caller = caller_for(trigger)
    asked = RunRequest(inputs=inputs | trigger.inputs, callback_url=trigger.callback_url)
    prepare = partial(executor.launcher.prepare, caller, trigger.workflow_id, asked, Cause("webhook"))
    attempt = await attempt_by(caller, request, idempotency_key)
    try:
        started = await start_once(executor, caller.tenant_id, attempt, prepare, wait=trigger.wait)
    except (Invalid, Conflict) as refusal:
        if refusal.code in ("invalid_workflow", "checks_not_passed"):  # the details are not for strangers
            raise Conflict(refusal.code, "The workflow behind this webhook cannot run at present.") from None
        raise
    run = started.run
    reply = HookReply(id=run["id"], status=run["status"])
    if trigger.wait:
        # The error's message may quote another server.
        reply.outcome, reply.output = run["outcome"], run["output"]
        reply.error_code = run["error"] and run["error"]["code"]
    return started.reply(reply)
