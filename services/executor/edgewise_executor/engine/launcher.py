"""Makes new runs, whoever asks for them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from edgewise.intake import check_inputs, check_outputs, refuse_large_values
from edgewise.models.common import Pins, rfc3339
from edgewise.models.runs import RunRequest
from edgewise_core.language.scope import REVISION
from edgewise_core.running.playback import Playback
from edgewise_core.running.program import Program
from edgewise_core.running.setup import Setup
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits
from edgewise_executor.engine.conversations import Turn, recall
from edgewise_executor.engine.ending import stopped_columns, to_remember
from edgewise_executor.engine.programs import Pinned, Programs
from edgewise_executor.engine.replay import Replay
from edgewise_executor.engine.storing import NewRun
from edgewise_executor.secrets.sealing import Echoes, UnsealingPlayback
from edgewise_executor.store.files.store import files_among
from edgewise_executor.store.runs import PENDING
from edgewise_executor.store.setups import MANUAL, unusual_limits, usual_context
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Database
from edgewise_platform.heads import Heads
from edgewise_platform.ids import new_id
from edgewise_platform.refusals import Forbidden, Invalid, Refusal, pointing_at
from edgewise_platform.slicing import TookTooLong, in_slices
from edgewise_platform.telemetry.logs import trace_of
from edgewise_platform.unchecked import refuse_unchecked
from edgewise_platform.versions import Head
from edgewise_platform.web.callers import Caller

QUEUED: JsonObject = {"status": "queued", "activations": 1, "is_active": True, "path": [], "usage": {}}
_SECONDS_BEFORE_STORING = {True: 1.0, False: 0.1}
"""By whether the caller waits. A walk that takes longer is stored, and left to a driver."""


class Cause(NamedTuple):
    trigger: str = MANUAL
    due_at: datetime | None = None


def version_to_run(head: Head, asked: int | None, caller: Caller) -> int:
    head.refuse_if_archived()
    version = head.existing(asked or head.live)
    if not head.serves(version) and not caller.has_role("editor"):
        detail = f"A runner may run only the published version, and version {version} is not that."
        raise Forbidden("not_published", detail)
    return version


def choose_version(head: Head, caller: Caller, asked: int | None, name: str | None) -> int:
    """The one place that decides which version a new run gets. Runs with the same `name` get the same."""
    if (canary := head.candidate) and canary.share and not asked and canary.answers(head.workflow_id, name):
        asked = canary.version
    return version_to_run(head, asked, caller)


@dataclass(slots=True)
class Launch:
    """All that runs of one version have in common when one request starts them."""

    pinned: Pinned
    limits: Limits
    cipher: Cipher
    options: JsonObject
    """The fields of their setups that do not have their defaults, but for the context and the limits."""
    context: JsonObject
    """The unusual part."""
    columns: JsonObject

    def queued(self, inputs: JsonObject, reference: str | None, callback_url: str | None) -> NewRun:
        """A run that is still to be walked."""
        new = self._new(inputs, reference, callback_url)
        new.columns |= QUEUED
        return new

    def walked(self, inputs: JsonObject, reference: str | None, callback_url: str | None) -> NewRun:
        """A run that has gone as far as it can without an effect, which may be to the end."""
        new = self._new(inputs, reference, callback_url)
        try:
            return self._walk(new)
        except Exception as error:
            if self.pinned.program.has_sensitive_fields:  # a fault of ours, which will be logged
                raise RuntimeError(trace_of(error, is_sensitive=True)) from None
            raise

    def _walk(self, new: NewRun) -> NewRun:
        columns, inputs, program = new.columns, new.columns["inputs"], self.pinned.program
        context = usual_context(str(columns["id"]), columns["started_by"], rfc3339(columns["started_at"]))
        setup = Setup(context=context | self.context, limits=self.limits, **self.options)
        if self.pinned.has_effects:
            playback: Playback = (unsealing := UnsealingPlayback(program, inputs, setup, Echoes(self.cipher)))
            new.in_hand = Replay(columns["id"], self.pinned, unsealing) if playback.pending else None
        else:
            playback = Playback(program, inputs, setup)
        columns |= QUEUED | {"path": list(playback.path)} if new.in_hand else stopped_columns(playback)
        if new.turn:
            new.result = to_remember(playback)
        return new

    def _new(self, inputs: JsonObject, reference: str | None, callback_url: str | None) -> NewRun:
        check_inputs(self.pinned.program, inputs, self.limits)
        columns = {**self.columns, "id": new_id(), "started_at": datetime.now(UTC), "inputs": inputs}
        if reference or callback_url:
            columns["reference"], columns["callback_url"] = reference, callback_url
        new = NewRun(columns)
        if self.context and (turn := Turn.of(self.pinned.program, columns)):
            new.turn, columns["conversation_id"] = turn, turn.key.conversation_id
        if marks := self.pinned.program.sensitive_inputs:
            new.sensitive_files = files_among(inputs, marks)
        return new


class Launcher:
    def __init__(self, database: Database, programs: Programs, cipher: Cipher, limits: Limits) -> None:
        self.heads = Heads(database)
        self._database = database
        self._programs = programs
        self._cipher = cipher
        self._limits = limits.limits_alone()
        self._unusual_limits = unusual_limits(self._limits)

    async def prepare(
        self, caller: Caller, workflow_id: str, request: RunRequest, cause: Cause, branch: str | None = None
    ) -> NewRun:
        """From the head that this process remembers, if any. The insert then checks that it still holds."""
        known = self.heads.remembered(caller.tenant_id, workflow_id)
        if known is None or branch:
            head = await self.heads.of_line(caller.tenant_id, workflow_id, branch)
            return await self._walk(caller, head, request, cause)
        try:
            new = await self._walk(caller, known.head, request, cause)
        except Refusal:
            head, stamp = await self.heads.read(caller.tenant_id, workflow_id)
            if stamp == known.stamp:
                raise
            return await self._walk(caller, head, request, cause)
        new.stamp = known.stamp
        return new

    async def _walk(self, caller: Caller, head: Head, request: RunRequest, cause: Cause) -> NewRun:
        version = choose_version(head, caller, request.version, request.reference or request.conversation_id)
        launch = await self.launch(caller, head, version, request, cause)
        asked = request.inputs, request.reference, request.callback_url
        try:
            return await in_slices(partial(launch.walked, *asked), _SECONDS_BEFORE_STORING[request.wait])
        except TookTooLong:
            return await in_slices(partial(launch.queued, *asked))

    async def launch(
        self, caller: Caller, head: Head, version: int, request: RunRequest, cause: Cause
    ) -> Launch:
        pinned = self._programs.known(caller.tenant_id, head, version)
        remembered: JsonObject = {}
        is_draft = not head.serves(version) and not request.dry_run
        if pinned is None or request.conversation_id or (is_draft and cause.trigger != MANUAL):
            async with self._database.session() as session:
                pinned = await self._programs.for_new_run(session, caller.tenant_id, head, version)
                if is_draft:
                    await refuse_unchecked(session, caller.tenant_id, _run_for_others(pinned, cause))
                remembered = await recall(session, caller.tenant_id, pinned.program, request.conversation_id)
        options = self._options(pinned.program, request)
        if remembered:
            options["remembered"] = remembered
        context, stored = _unusual_context(request, cause), options.copy()
        if context:
            stored["context"] = context
        if self._unusual_limits:
            stored["limits"] = self._unusual_limits
        columns = {
            **identity(caller),
            "workflow_id": head.workflow_id,
            "version": version,
            "pins": pinned.stored_pins,
            "setup": stored,
            "is_dry": request.dry_run,
            "activations": 0,
        }
        if head.candidate and head.serves(version) and not request.dry_run:
            columns["rollout"], columns["verdict"] = head.candidate.number, PENDING
        return Launch(pinned, self._limits, self._cipher, options, context, columns)

    def _options(self, program: Program, request: RunRequest) -> JsonObject:
        options: JsonObject = {"revision": REVISION}
        if program.flow.canvas.numbers == "binary":
            options["has_binary_canvas"] = True
        if request.outputs:
            check_outputs(program, request.outputs)
            options["outputs"] = request.outputs
        if request.step:
            options["starts_paused"] = True
        if request.dry_run:
            options["is_dry"] = options["runs_code"] = True
        if request.stand_ins:
            refuse_large_values({}, self._limits, request.stand_ins)
            if misfits := program.stand_in_violations(request.stand_ins):
                raise Invalid.fields("invalid_request", pointing_at(misfits, "stand_ins"))
            options["stand_ins"] = {name: each.model_dump() for name, each in request.stand_ins.items()}
        return options


def _unusual_context(request: RunRequest, cause: Cause) -> JsonObject:
    context: JsonObject = {"conversation_id": request.conversation_id} if request.conversation_id else {}
    if cause.trigger != MANUAL:
        context["trigger"] = cause.trigger
    if cause.due_at:
        context["triggered_at"] = rfc3339(cause.due_at)
    return context


def _run_for_others(pinned: Pinned, cause: Cause) -> Pins:
    """An editor who starts a draft is trying it. What it calls, and what a trigger starts, is being used."""
    workflow_id, version = pinned.program.ref
    triggered = {} if cause.trigger == MANUAL else {workflow_id: version}
    return Pins(workflows=pinned.pins.workflows | triggered, within=pinned.pins.within)


def identity(caller: Caller) -> JsonObject:
    return {"tenant_id": caller.tenant_id, "started_by": caller.user, "key_id": caller.key_id}
