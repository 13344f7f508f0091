import asyncio
from dataclasses import asdict
from datetime import UTC, datetime

from sqlalchemy import insert

from edgewise.models.common import FieldError, rfc3339
from edgewise.models.runs import Run, RunRequest
from edgewise_core.context import RunContext
from edgewise_core.limits import Limits
from edgewise_core.paths import pointer
from edgewise_core.running.gauge import Gauge
from edgewise_core.running.program import Program
from edgewise_core.running.results import Ending, Failed
from edgewise_core.running.walk import Walk
from edgewise_core.schemas import summarise
from edgewise_core.values import JsonObject, NodeFailure
from edgewise_executor.parts import Executor
from edgewise_executor.tables import RunRow
from edgewise_platform.ids import new_id
from edgewise_platform.refusals import Forbidden, Invalid, over_limit
from edgewise_platform.versions import Head
from edgewise_platform.web.callers import Caller, Runner
from edgewise_platform.web.idempotency import Idempotent
from edgewise_platform.web.routing import router

routes = router("runs")

_INSERT = insert(RunRow)


@routes.post("/workflows/{workflow_id}/runs", status_code=201)
async def start_run(
    caller: Runner, attempt: Idempotent, workflow_id: str, body: RunRequest, executor: Executor
) -> Run:
    """The run is stored before the reply. One that fails is still a 201: see its `status` and `error`."""
    async with executor.database.session() as session:
        head = await executor.versions.head(session, caller.tenant_id, workflow_id)
        version = _version_to_run(head, body.version, caller)
        pinned = await executor.programs.pinned(session, caller.tenant_id, head, version)
    _check_inputs(pinned.program, body.inputs, executor.settings)

    run_id, started_at = new_id(), datetime.now(UTC)
    context = RunContext(run_id=str(run_id), user=caller.user, started_at=rfc3339(started_at))
    walk = Walk(pinned.program, body.inputs, context, executor.settings)
    if pinned.is_quick:
        walk.advance()
    else:  # so that it holds up no other request
        await asyncio.to_thread(walk.advance)
    assert walk.ending  # noqa: S101 - a program without effects has nothing to wait for

    row = {
        "id": run_id,
        "tenant_id": caller.tenant_id,
        "workflow_id": workflow_id,
        "version": version,
        "pins": pinned.pins.model_dump(),
        "reference": body.reference,
        "started_by": caller.user,
        "key_id": caller.key_id,
        "started_at": started_at,
        "finished_at": datetime.now(UTC),
        "inputs": body.inputs,
        **_result_columns(walk.ending),
    }
    run = Run.model_validate(row)
    async with executor.database.transaction() if attempt else executor.database.session() as session:
        await (await session.connection()).execute(_INSERT, row)
        if attempt:
            await attempt.record(session, run)
    return run


def _version_to_run(head: Head, asked: int | None, caller: Caller) -> int:
    head.refuse_if_archived()
    version = head.existing(asked or head.live)
    if version != head.published and not caller.has_role("editor"):
        detail = f"A runner may run only the published version, and version {version} is not that."
        raise Forbidden("not_published", detail)
    return version


def _check_inputs(program: Program, inputs: JsonObject, limits: Limits) -> None:
    gauge = Gauge(limits)
    for name, value in inputs.items():
        try:
            gauge.check(value)
        except NodeFailure:
            raise over_limit(
                "max_value_bytes", f"The input {name[:80]!r} is over {limits.max_value_bytes:,} bytes"
            ) from None
    if violations := program.input_violations(inputs):
        errors = [FieldError(pointer=pointer(["inputs", *at]), detail=why) for at, why in violations]
        detail = f"The inputs break the workflow's contract: {summarise(violations)}."
        raise Invalid("invalid_inputs", detail, errors=errors)


def _result_columns(ending: Ending) -> JsonObject:
    result = ending.result
    if isinstance(result, Failed):
        return {
            "status": "failed",
            "outcome": None,
            "output": None,
            "error": asdict(result),
            "path": ending.path,
        }
    return {
        "status": "succeeded",
        "outcome": result.outcome,
        "output": result.output,
        "error": None,
        "path": ending.path,
    }
