"""Makes new runs, whoever asks for them."""

from datetime import UTC, datetime
from typing import NamedTuple
from uuid import UUID

from edgewise.intake import check_inputs, check_outputs
from edgewise.models.common import Pins, rfc3339
from edgewise.models.runs import RunRequest
from edgewise_core.canvas.context import RunContext
from edgewise_core.language.scope import REVISION
from edgewise_core.running.playback import Playback
from edgewise_core.running.setup import Setup
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits
from edgewise_executor.engine.conversations import Turn, recall
from edgewise_executor.engine.programs import Pinned, Programs
from edgewise_executor.engine.resting import resting_columns, to_remember
from edgewise_executor.engine.storing import NewRun
from edgewise_platform.database import Database
from edgewise_platform.heads import Heads
from edgewise_platform.ids import new_id
from edgewise_platform.intake import refuse_large_values
from edgewise_platform.refusals import Forbidden, Invalid, pointing_at
from edgewise_platform.unchecked import refuse_unchecked
from edgewise_platform.versions import Head
from edgewise_platform.web.callers import Caller

UNFINISHED: JsonObject = {
    "finished_at": None,
    "fired": None,
    "outcome": None,
    "output": None,
    "error": None,
    "wake_at": None,
    "usage": {},
}
QUEUED: JsonObject = {"status": "queued", "legs": 1, "has_leg": True}


class Cause(NamedTuple):
    trigger: str = "manual"
    due_at: datetime | None = None


class Launcher:
    def __init__(self, database: Database, programs: Programs, limits: Limits) -> None:
        self._database = database
        self._heads = Heads(database)
        self._programs = programs
        self._limits = limits.limits_alone()

    async def prepare(self, caller: Caller, workflow_id: str, request: RunRequest, cause: Cause) -> NewRun:
        """Walks as far as it can without an effect, which may be to the end."""
        head = await self._heads.of(caller.tenant_id, workflow_id)
        version = version_to_run(head, request.version, caller)
        pinned = self._programs.already_published(caller.tenant_id, head, version)
        remembered: JsonObject = {}
        if pinned is None or request.conversation_id:
            async with self._database.session() as session:
                pinned = await self._programs.for_new_run(session, caller.tenant_id, head, version)
                if version != head.published and not request.dry_run:
                    await refuse_unchecked(session, caller.tenant_id, _run_for_others(pinned, cause))
                remembered = await recall(session, caller.tenant_id, pinned.program, request.conversation_id)
        check_inputs(pinned.program, request.inputs, self._limits)
        if request.outputs:
            check_outputs(pinned.program, request.outputs)
        if request.stand_ins:
            refuse_large_values({}, self._limits, request.stand_ins)
            if misfits := pinned.program.stand_in_violations(request.stand_ins):
                raise Invalid.fields("invalid_request", pointing_at(misfits, "stand_ins"))

        run_id, started_at = new_id(), datetime.now(UTC)
        context = RunContext(
            run_id=str(run_id),
            user=caller.user,
            started_at=rfc3339(started_at),
            trigger=cause.trigger,
            triggered_at=rfc3339(cause.due_at or started_at),
            conversation_id=request.conversation_id,
        )
        setup = Setup(
            context=context,
            limits=self._limits,
            revision=REVISION,
            has_binary_canvas=pinned.program.flow.canvas.numbers == "binary",
            remembered=remembered,
            outputs=request.outputs,
            starts_paused=request.step,
            is_dry=request.dry_run,
            runs_code=request.dry_run,
            stand_ins=request.stand_ins,
        )
        playback = await pinned.compute(lambda: Playback(pinned.program, request.inputs, setup))
        columns = {
            **identity(run_id, caller, started_at),
            "workflow_id": workflow_id,
            "version": version,
            "pins": pinned.pins.model_dump(),
            "reference": request.reference,
            "inputs": request.inputs,
            "setup": setup.model_dump(),
            "is_dry": request.dry_run,
            "callback_url": request.callback_url,
            "retry_of": None,
            "legs": 0,
            **UNFINISHED,
            **resting_columns(playback),
            **(QUEUED if playback.pending else {}),
        }
        turn = Turn.of(pinned.program, columns)
        return NewRun(
            columns | {"conversation_id": turn and turn.key.conversation_id}, turn, to_remember(playback)
        )


def _run_for_others(pinned: Pinned, cause: Cause) -> Pins:
    """An editor who starts a draft is trying it. What it calls, and what a trigger starts, is being used."""
    workflow_id, version = pinned.program.ref
    triggered = {} if cause.trigger == "manual" else {workflow_id: version}
    return Pins(workflows=pinned.pins.workflows | triggered, within=pinned.pins.within)


def identity(run_id: UUID, caller: Caller, started_at: datetime) -> JsonObject:
    return {
        "id": run_id,
        "tenant_id": caller.tenant_id,
        "started_by": caller.user,
        "key_id": caller.key_id,
        "started_at": started_at,
    }


def version_to_run(head: Head, asked: int | None, caller: Caller) -> int:
    head.refuse_if_archived()
    version = head.existing(asked or head.live)
    if version != head.published and not caller.has_role("editor"):
        detail = f"A runner may run only the published version, and version {version} is not that."
        raise Forbidden("not_published", detail)
    return version
