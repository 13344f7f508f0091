"""One attempt at an effect: its secrets, its time limit, and what is to be recorded of it."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from uuid import UUID, uuid5
from weakref import WeakValueDictionary

import structlog
from opentelemetry.trace import StatusCode

from edgewise_core.nodes.catalog import BUILT_IN_TYPES, TypedNode
from edgewise_core.nodes.data.code import CODE
from edgewise_core.nodes.declaration import Finished
from edgewise_core.nodes.tenant_activity import operation_of
from edgewise_core.running.journal import AttemptFailed, PartDone, Settled, Usage, add_usage
from edgewise_core.running.playback import Progress
from edgewise_core.running.results import Effect, Failed
from edgewise_core.values import (
    Json,
    JsonObject,
    NodeFailure,
    TransientFailure,
    canonical,
    check_shape,
    preview,
    schemas,
    type_name,
)
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Meter
from edgewise_executor.effects.call import API_OPERATION, TENANT_ACTIVITY, EffectCall, Handler, Handlers
from edgewise_executor.effects.code.blinding import run_blind
from edgewise_executor.metrics import EFFECT_SECONDS
from edgewise_executor.secrets.custody import Custody
from edgewise_executor.secrets.sealing import Echoes, sealed
from edgewise_executor.secrets.store import SecretStore, replacing_handles
from edgewise_executor.store.costs import Costs
from edgewise_executor.store.runs import RunRow
from edgewise_executor.store.tokens import Tokens
from edgewise_platform.database import is_sure_outage, outlasting_outages
from edgewise_platform.destinations import built_in_sendings
from edgewise_platform.fairness import working_for
from edgewise_platform.fairness.time_limits import TimeLimit
from edgewise_platform.settings import Settings
from edgewise_platform.telemetry import tracing
from edgewise_platform.telemetry.logs import trace_of

log = structlog.get_logger()

_LONGEST_BACKOFF_SECONDS = 3600


@dataclass(frozen=True, slots=True)
class Attempt:
    run: RunRow
    effect: Effect
    progress: Progress
    record: Callable[[PartDone], Awaitable[None]]
    echoes: Echoes
    is_sensitive: bool = False


def _handler_name(node: TypedNode) -> str:
    if node.type is BUILT_IN_TYPES.get(node.type.name):
        return node.type.name
    return API_OPERATION if operation_of(node.type) else TENANT_ACTIVITY


def handler_for(handlers: Handlers, node: TypedNode) -> Handler:
    if (name := _handler_name(node)) not in handlers:
        raise NodeFailure("effect_not_runnable", f"This release cannot run {node.type.name}.")
    return partial(_guarding, handlers[name])


async def _guarding(handler: Handler, call: EffectCall) -> Finished:
    """Every call comes through here, that of a node and that of a tool."""
    if call.node.type.reveals_inputs:
        return await handler(replace(call, inputs=call.secrets.redactor.outputs(call.inputs)))
    for address, sent in built_in_sendings(_handler_name(call.node), call.inputs):
        await call.secrets.permit(address, sent)
    if call.node.type is CODE and (hidden := await call.secrets.hidden_from_code(call.inputs)):
        return await run_blind(handler, call, hidden)
    return await handler(call)


class Performer:
    def __init__(
        self, handlers: Handlers, secrets: SecretStore, tokens: Tokens, costs: Costs, settings: Settings
    ) -> None:
        self._handlers = handlers
        self._secrets = secrets
        self._tokens = tokens
        self._costs = costs
        self._settings = settings
        self._places: WeakValueDictionary[UUID, asyncio.Semaphore] = WeakValueDictionary()

    async def perform(self, attempt: Attempt) -> Settled | AttemptFailed:
        """Its time limit starts once the tenant has a place free."""
        working_for.set(attempt.run.tenant_id)
        places = asyncio.Semaphore(self._settings.max_calls_per_tenant)
        async with self._places.setdefault(attempt.run.tenant_id, places):
            node, began = attempt.effect.node, time.monotonic()
            with tracing.span(name := _handler_name(node), {"edgewise.node_id": node.id}) as span:
                work = await self._perform(attempt)
                result = work.result if isinstance(work, Settled) else work.error
                if isinstance(result, Failed):
                    span.set_status(StatusCode.ERROR, result.code)
            label = "failed" if isinstance(result, Failed) else "succeeded"
            EFFECT_SECONDS.labels(name, label).observe(time.monotonic() - began)
            return work

    async def _perform(self, attempt: Attempt) -> Settled | AttemptFailed:
        run, effect, number = attempt.run, attempt.effect, attempt.progress.attempt
        secrets = Custody(self._secrets, run.tenant_id, effect, attempt.echoes.secrets)
        ledger, began = _Ledger(attempt, secrets), time.monotonic()
        limit = TimeLimit(effect.node.node.timeout_seconds or self._settings.effect_timeout_seconds)
        async with self._tokens.streaming(run.id, effect.key, number) as stream:
            call = EffectCall(
                run.tenant_id,
                run.id,
                effect.key,
                effect.node,
                effect.flow,
                effect.inputs,
                secrets,
                number,
                idempotency_key=str(uuid5(run.first_id, canonical(effect.key))),
                once=ledger.once,
                stream=stream,
                revision=run.setup.get("revision", 0),
                is_sensitive=attempt.is_sensitive,
                usage=ledger.usage,
            )
            try:
                result: Finished | Failed = await self._call(call, limit)
            except NodeFailure as failure:
                result = Failed(failure.code, secrets.redactor.message(failure.message))
                if (delay := _delay_before_retry(effect.node, number, failure)) is not None:
                    now = datetime.now(UTC)
                    return AttemptFailed(
                        at=now,
                        key=effect.key,
                        usage=ledger.unrecorded_usage(),
                        attempt=number,
                        error=result,
                        retry_at=now + timedelta(seconds=delay),
                    )
        seconds = max(time.monotonic() - began - limit.waited, 0)
        if isinstance(result, Finished):
            self._costs.note(run.tenant_id, effect.node.type.name, seconds, call.usage.get("total_tokens", 0))
        settled = Settled(
            at=datetime.now(UTC),
            key=effect.key,
            usage=ledger.unrecorded_usage(),
            result=result,
            attempt=number,
            seconds=round(seconds, 6),
            notes=list(map(secrets.redactor.message, call.notes)),
        )
        if isinstance(result, Finished) and (echoed := secrets.found_in(list(result.outputs.values()))):
            return sealed(self._secrets.cipher, settled, result.outcome, echoed, secrets.hidden_among(echoed))
        return settled

    async def _call(self, call: EffectCall, limit: TimeLimit) -> Finished:
        """Raises NodeFailure, whatever goes wrong."""
        handler = handler_for(self._handlers, call.node)
        _check_types(call.node, call.inputs)
        await call.secrets.watch_for_the_workflows()
        inputs = await call.secrets.open(call.inputs)
        try:
            async with limit.running():
                finished = await outlasting_outages(
                    lambda: handler(call if inputs is call.inputs else replace(call, inputs=inputs)),
                    is_sure_outage,
                )
            _check_storable(finished.outputs, self._settings)
        except TimeoutError:
            raise TransientFailure(
                "timeout", f"{call.node.title} took more than {limit.seconds:g} seconds."
            ) from None
        except NodeFailure:
            raise
        except Exception as error:  # noqa: BLE001 - a fault of ours fails one node, and no more
            trace = call.secrets.redactor.value(trace_of(error, is_sensitive=call.is_sensitive))
            log.error("effect_failed", run_id=str(call.run_id), node_id=call.node.id, exception=trace)  # noqa: TRY400
            raise NodeFailure(
                "internal_error", "Edgewise failed at this node. The server's log has the cause."
            ) from None
        return finished


class _Ledger:
    """Records the parts of one attempt, each with what was consumed since the last."""

    def __init__(self, attempt: Attempt, secrets: Custody) -> None:
        self._secrets = secrets
        self.usage: Usage = {}
        self._attempt = attempt
        self._recorded: Usage = {}

    def unrecorded_usage(self) -> Usage:
        more = {name: count - self._recorded.get(name, 0) for name, count in self.usage.items()}
        add_usage(self._recorded, more)
        return more

    async def once(self, name: str, work: Callable[[], Awaitable[Json]]) -> Json:
        parts, key = self._attempt.progress.parts, self._attempt.effect.key
        if name in parts:
            return parts[name]
        done = await work()
        value = self._secrets.redactor.value(done)
        await self._attempt.record(
            PartDone(at=datetime.now(UTC), key=key, usage=self.unrecorded_usage(), name=name, value=value)
        )
        return value


def _delay_before_retry(node: TypedNode, attempt: int, failure: NodeFailure) -> float | None:
    retry = node.node.retry
    if not retry or attempt >= retry.max_attempts:
        return None
    if not isinstance(failure, TransientFailure):
        if not retry.any_failure:
            return None
        asked = 0.0
    elif (asked := failure.retry_after or 0) > _LONGEST_BACKOFF_SECONDS:
        return None
    return max(asked, min(retry.backoff_seconds * 2.0 ** (attempt - 1), _LONGEST_BACKOFF_SECONDS))


def _check_types(node: TypedNode, inputs: JsonObject) -> None:
    """Validation lets a value through if it may fit. An optional input may be null."""
    for name in inputs.keys() & node.ports.inputs.keys():
        port, value = node.ports.inputs[name], replacing_handles(inputs[name], defaultdict(str))
        wanted, kind = schemas.json_types(port.json_schema), type_name(value)
        is_excused = (kind == "integer" and "number" in wanted) or (value is None and not port.required)
        if wanted and kind not in wanted and not is_excused:
            raise NodeFailure(
                "wrong_type", f"The input {name} should be {port.type_name}, but is {preview(value)}."
            )


def _check_storable(outputs: JsonObject, limits: Limits) -> None:
    meter = Meter(limits)
    for value in outputs.values():
        meter.check(value)
        try:
            check_shape(value, limits.max_nesting)
        except ValueError as error:
            raise NodeFailure("invalid_result", f"The result cannot be kept: {error}.") from None
