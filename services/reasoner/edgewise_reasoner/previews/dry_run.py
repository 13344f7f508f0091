"""Walks a canvas that has not been saved. Pure nodes and code really run; each call gets a stand-in."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime

from edgewise.comparisons import comparisons
from edgewise.intake import refuse_large_values
from edgewise.models.common import Notice, rfc3339
from edgewise.models.reasoning import DryRun, DryRunOptions
from edgewise.models.steps import UntimedStep
from edgewise.steps import describe_step, note_result, state_writes, table_uses
from edgewise_core.analysis.completion import complete
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas.context import RunContext
from edgewise_core.changes.editing.batch import apply_batch
from edgewise_core.changes.editing.operations import Operation
from edgewise_core.language.scope import REVISION
from edgewise_core.language.tables.firing import Firing
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.explaining import Examiner, Test, Written
from edgewise_core.running.program import Program, VersionRef, compile_program
from edgewise_core.running.results import Failed, StepKey, Succeeded
from edgewise_core.running.setup import Setup
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits
from edgewise_core.values.wire import as_plain, dump_json
from edgewise_platform.dry_runs import RunCode, walk_dry
from edgewise_platform.refusals import Invalid, pointing_at

_MOST_SECONDS = 60
_MOST_STEPS = 500
_MOST_BYTES = 2_000_000


def compiled(
    flow: Flow, repairs: Sequence[Operation], options: DryRunOptions, ref: VersionRef, limits: Limits
) -> Program:
    """Raises InvalidCanvas."""
    refuse_large_values(options.inputs, limits, options.stand_ins)
    canvas = flow.canvas
    if options.with_repairs and repairs:
        canvas = complete(apply_batch(canvas, repairs, ref.version + 1).draft.canvas(), flow.catalog, canvas)
    program = compile_program(ref, canvas, flow.catalog, limits)
    _refuse_unusable(program, options)
    return program


async def dry_run(
    program: Program, options: DryRunOptions, user: str, limits: Limits, run_code: RunCode
) -> DryRun:
    now = rfc3339(datetime.now(UTC))
    context = RunContext(
        run_id="dry-run", user=user, started_at=now, trigger="manual", triggered_at=now, conversation_id=None
    )
    setup = Setup(
        context=context,
        limits=limits,
        revision=REVISION,
        is_dry=True,
        runs_code=True,
        stand_ins=options.stand_ins,
    )
    trace = _Trace(setup)
    try:
        async with asyncio.timeout(_MOST_SECONDS):
            ending = await walk_dry(program, options.inputs, setup, trace, run_code)
    except TimeoutError:
        message = f"The dry run took over {_MOST_SECONDS} seconds. Save the workflow, and start one there."
        return DryRun(status="failed", error=Notice(code="timeout", message=message))
    done = DryRun(
        status="failed", path=ending.path, steps=list(trace.steps.values()), steps_left_out=trace.left_out
    )
    match ending.result:
        case Succeeded(outcome=outcome, output=output):
            done.status, done.outcome, done.output = "succeeded", outcome, output
        case Failed(code=code, message=message):
            done.error = Notice(code=code, message=message)
    return done


def _refuse_unusable(program: Program, options: DryRunOptions) -> None:
    if violations := program.input_violations(options.inputs):
        raise Invalid.fields("invalid_inputs", pointing_at(violations, "dry_run", "inputs"))
    if misfits := program.stand_in_violations(options.stand_ins):
        raise Invalid.fields("invalid_request", pointing_at(misfits, "dry_run", "stand_ins"))


class _Trace(Examiner):
    """Keeps the first steps, as many as make a reply of a reasonable size."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self._setup = setup
        self.steps: dict[StepKey, UntimedStep] = {}
        self.left_out = 0
        self._bytes = 0

    def began(self, key: StepKey, node: TypedNode, inputs: JsonObject | None) -> None:
        if step := self._note(key, node, "cancelled"):
            step.inputs = self._shown(inputs)

    def compared(self, key: StepKey, tests: list[Test]) -> None:
        if (step := self.steps.get(key)) and self._bytes <= _MOST_BYTES:
            step.compared = comparisons(tests)
            self._bytes += sum(len(dump_json(test)) for test in step.compared)

    def consulted(self, key: StepKey, firings: Sequence[Firing]) -> None:
        if (step := self.steps.get(key)) and self._bytes <= _MOST_BYTES:
            step.tables = table_uses(firings)
            self._bytes += sum(len(dump_json(use)) for use in step.tables)

    def wrote(self, key: StepKey, writes: list[Written]) -> None:
        if (step := self.steps.get(key)) and self._bytes <= _MOST_BYTES:
            step.writes = state_writes(writes, lambda values: self._shown(values) or {})

    def ended(self, key: StepKey, result: Finished | Failed | None) -> None:
        if step := self.steps.get(key):
            note_result(step, result)
            step.outputs = self._shown(step.outputs)

    def skipped(self, key: StepKey, node: TypedNode) -> None:
        self._note(key, node, "skipped")

    def _note(self, key: StepKey, node: TypedNode, status: str) -> UntimedStep | None:
        if len(self.steps) >= _MOST_STEPS or self._bytes > _MOST_BYTES:
            self.left_out += 1
            return None
        self.steps[key] = UntimedStep(**describe_step(key, node, status, self._setup))
        return self.steps[key]

    def _shown(self, values: JsonObject | None) -> JsonObject | None:
        if self._bytes > _MOST_BYTES:
            return None
        shown: JsonObject | None = as_plain(values)
        self._bytes += len(dump_json(shown))
        return shown
