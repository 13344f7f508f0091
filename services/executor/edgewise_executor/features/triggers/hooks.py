import asyncio
import hashlib
from functools import partial
from uuid import UUID

from fastapi import Request, Response
from sqlmodel import col, delete, select

from edgewise.models.runs import RunRequest
from edgewise.models.triggers import HookReply, Signature
from edgewise_core.values import Json, JsonObject, schemas
from edgewise_executor.engine.launcher import Cause
from edgewise_executor.features.parts import Executor, Parts
from edgewise_executor.features.runs.replying import Started, start_once
from edgewise_executor.features.triggers.deliveries import (
    Delivery,
    form_fields,
    named,
    read_delivery,
    typed,
    unpacked,
)
from edgewise_executor.features.triggers.schedules import caller_for
from edgewise_executor.features.triggers.signatures import standard_header, unusable_secret, verify
from edgewise_executor.features.triggers.tables import TriggerRow
from edgewise_executor.secrets.tables import SecretRow
from edgewise_executor.store.files.store import as_value
from edgewise_executor.store.files.tables import FileRow
from edgewise_platform.fairness.threads import LARGE_BYTES
from edgewise_platform.refusals import Conflict, Invalid, NotFound, Refusal, Unreadable
from edgewise_platform.web.idempotency import Attempt, IdempotencyKey, attempt_by
from edgewise_platform.web.routing import router

routes = router("triggers", takes_any_query=True)

_FORM = {"schema": {"type": "object"}}
_BODIES = {
    "application/json": {"schema": {"type": ["object", "array"], "examples": [{"age": 30}]}},
    "application/x-www-form-urlencoded": _FORM,
    "multipart/form-data": _FORM,
}


def digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


@routes.post(
    "/hooks/{token}",
    status_code=201,
    response_model=HookReply,
    responses={202: {"model": HookReply, "description": "The run has not ended"}},
    openapi_extra={"requestBody": {"content": _BODIES}},
)
async def call_hook(
    token: str,
    executor: Executor,
    request: Request,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Needs no key. The body and the query are the run's inputs."""
    async with executor.database.session() as session:
        trigger = (await session.exec(select(TriggerRow).filter_by(token_digest=digest(token)))).first()
    if trigger is None:
        raise NotFound("trigger_not_found", "There is no such webhook.")
    body = await request.body()
    delivery = await _delivery(executor, trigger, request, body)
    if delivery_id := _delivery_id(trigger, request):
        # A sender's second try may differ from its first, as by a counter.
        attempt = await attempt_by(caller_for(trigger), request, f"delivery {delivery_id}", content=b"")
    elif idempotency_key:
        content = request.scope["query_string"] + b"\n" + await asyncio.to_thread(delivery.fingerprint)
        attempt = await attempt_by(caller_for(trigger), request, idempotency_key, content=content)
    else:
        attempt = None
    try:
        # No signature covers the query.
        query = b"" if trigger.signature else request.scope["query_string"]
        started = await _start(executor, trigger, delivery, query, attempt)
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


async def _delivery(executor: Parts, trigger: TriggerRow, request: Request, body: bytes) -> Delivery:
    headers, settings, secret = request.headers, executor.settings, ""
    if signature := Signature.model_validate(trigger.signature) if trigger.signature else None:
        async with executor.database.session() as session:
            if not (kept := await session.get(SecretRow, (trigger.tenant_id, signature.secret))):
                raise unusable_secret()
        secret = executor.cipher.open(kept.sealed)

    def read() -> Delivery:
        content = unpacked(body, headers.get("content-encoding", ""), settings.max_body_bytes)
        if signature:
            verify(signature, secret, headers, {body, content})
        return read_delivery(content, headers.get("content-type", ""), settings)

    return (
        await asyncio.to_thread(read) if len(body) > LARGE_BYTES or "content-encoding" in headers else read()
    )


def _delivery_id(trigger: TriggerRow, request: Request) -> str:
    if trigger.id_header:
        return request.headers.get(trigger.id_header, "")
    # With no timestamp beside it, that header may name the subscription.
    return standard_header(request.headers, "timestamp") and standard_header(request.headers, "id")


async def _start(
    executor: Parts, trigger: TriggerRow, delivery: Delivery, query: bytes, attempt: Attempt | None
) -> Started:
    caller, inputs = caller_for(trigger), delivery.document
    fields: list[tuple[str, Json]] = [*delivery.fields]
    saved: list[UUID] = []
    if query or fields or delivery.uploads or not isinstance(inputs, dict):
        contract = await _contract(executor, trigger)
        declared = schemas.properties(schemas.inline_refs(contract or {}))
        inputs = typed(_parameters(query, declared if contract else None), declared) | named(inputs, declared)
        for name, upload in delivery.uploads:
            file = await executor.files.save(
                trigger.tenant_id, upload.name, upload.content, upload.media_type
            )
            saved.append(file.file_id)
            fields.append((name, as_value(file)))
        inputs |= typed(fields, declared)
    asked = RunRequest(inputs=inputs | trigger.inputs, callback_url=trigger.callback_url)
    prepare = partial(executor.launcher.prepare, caller, trigger.workflow_id, asked, Cause("webhook"))
    try:
        started = await start_once(executor, caller.tenant_id, attempt, prepare, wait=trigger.wait)
    except Refusal:
        await _delete(executor, saved)
        raise
    if started.is_repeat:
        await _delete(executor, saved)
    return started


async def _contract(executor: Parts, trigger: TriggerRow) -> JsonObject | None:
    async with executor.database.session() as session:
        head = await executor.versions.head(session, trigger.tenant_id, trigger.workflow_id)
        head.refuse_if_archived()
        pinned = await executor.programs.for_new_run(session, trigger.tenant_id, head, head.live)
    return pinned.program.flow.canvas.contract.input


def _parameters(query: bytes, declared: dict[str, JsonObject] | None) -> list[tuple[str, Json]]:
    """Senders add parameters of their own, so those that a contract does not name are left out."""
    try:
        given = form_fields(query)
    except ValueError as error:
        raise Unreadable("invalid_request", f"The query cannot be read: {error}.") from None
    return [each for each in given if declared is None or declared.keys() & {each[0], each[0].split("[")[0]}]


async def _delete(executor: Parts, file_ids: list[UUID]) -> None:
    if file_ids:
        async with executor.database.session() as session:
            await session.exec(delete(FileRow).where(col(FileRow.file_id).in_(file_ids)))
