"""A trial really makes its node's call, once. It has no journal, so nothing recovers or retries it."""

import asyncio
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from edgewise.comparisons import comparisons
from edgewise.intake import refuse_large_values
from edgewise.models.common import Notice, rfc3339
from edgewise.models.trials import Trial, TrialRequest
from edgewise.steps import table_uses
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation.callees import validate_with_callees
from edgewise_core.canvas import Canvas
from edgewise_core.canvas.context import RunContext
from edgewise_core.canvas.diagnostics import errors_in
from edgewise_core.language.scope import REVISION
from edgewise_core.language.tables.firing import Firing
from edgewise_core.nodes.catalog import Catalog, TypedNode
from edgewise_core.nodes.declaration import Excused, Finished
from edgewise_core.nodes.pause import Pause
from edgewise_core.running.explaining import Examiner, Test
from edgewise_core.running.journal import PartDone, Settled
from edgewise_core.running.program import Program, VersionRef, compile_program
from edgewise_core.running.results import Failed, StepKey
from edgewise_core.running.setup import Setup
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits
from edgewise_core.values.wire import as_plain
from edgewise_executor.effects.performing import Attempt
from edgewise_executor.features.parts import Executor
from edgewise_executor.features.trials.isolating import isolated
from edgewise_executor.secrets.sealing import Echoes, UnsealingPlayback
from edgewise_executor.store.runs import RunRow
from edgewise_platform.ids import new_id
from edgewise_platform.refusals import Invalid
from edgewise_platform.unchecked import refuse_unchecked
from edgewise_platform.web.callers import Editor
from edgewise_platform.web.routing import router

routes = router("runs")

_ABOUT_EDGES = ("missing_branch",)
_KEEPS_A_CHECKOUT = "clone-repo"


@routes.post("/trials")
async def try_node(caller: Editor, body: TrialRequest, executor: Executor) -> Trial:
    """Runs one node on literal values. A call is really made, and no run is stored."""
    limits = executor.settings.limits_alone()
    refuse_large_values(body.values, limits)
    canvas = isolated(body)
    async with executor.database.session() as session:
        pins = await executor.versions.pin(session, caller.tenant_id, canvas, None)
        await refuse_unchecked(session, caller.tenant_id, pins)
        catalog = await executor.versions.catalog(session, caller.tenant_id, canvas, None, pins)
    program = await asyncio.to_thread(_compile, canvas, catalog, limits)

    run_id, now, began = new_id(), rfc3339(datetime.now(UTC)), time.monotonic()
    started_at = body.values.get("context.started_at")  # which `now()` and `today()` read
    context = RunContext(
        run_id=str(run_id),
        user=caller.user,
        started_at=started_at if isinstance(started_at, str) else now,
        trigger="manual",
        triggered_at=now,
        conversation_id=None,
    )
    echoes = Echoes(executor.cipher)
    setup, watcher = Setup(context=context, limits=limits, revision=REVISION), _Watcher(echoes)
    unstored = RunRow(
        id=run_id,
        tenant_id=caller.tenant_id,
        version=1,
        key_id=None,
        setup=setup.model_dump(),
        is_dry=False,
        retry_of=None,
        activations=0,
        is_active=False,
    )
    playback = await asyncio.to_thread(UnsealingPlayback, program, body.values, setup, echoes, watcher)

    async def record(part: PartDone) -> None:
        playback.apply(part)

    while not playback.ending and (due := next(playback.due(), None)):
        done = await executor.performer.perform(Attempt(unstored, *due, record, echoes))
        if isinstance(done, Settled):
            watcher.trial.notes += done.notes
        else:  # a node of a sub-workflow asks to be retried
            done = Settled(at=done.at, key=done.key, usage=done.usage, result=done.error)
        await asyncio.to_thread(playback.apply, done)
    watcher.trial.seconds, watcher.trial.usage = round(time.monotonic() - began, 6), playback.usage
    return watcher.trial


def _compile(canvas: Canvas, catalog: Catalog, limits: Limits) -> Program:
    flow = Flow(canvas, catalog)
    (node,) = flow.nodes.values()
    if node.type.kind in ("container", "exit", "note"):
        raise Invalid("cannot_be_tried", f"{node.title} does nothing by itself. Try a node with a result.")
    errors = errors_in(validate_with_callees(flow, limits))
    if errors := [error for error in errors if error.code not in _ABOUT_EDGES]:
        raise Invalid("invalid_workflow", f"{errors[0].message} {errors[0].remedy}", diagnostics=errors)
    program = compile_program(VersionRef("trial", 1), canvas, catalog, None)
    for step in program.reachable_nodes():
        if isinstance(step.config, Pause) or step.type.name == _KEEPS_A_CHECKOUT:
            need = "waits for a person" if isinstance(step.config, Pause) else "keeps a checkout"
            raise Invalid("cannot_be_tried", f"{step.title} {need}, which takes a run. Start one instead.")
    return program


class _Watcher(Examiner):
    """Notes the tried node's own step, and none of a sub-workflow's."""

    def __init__(self, echoes: Echoes) -> None:
        super().__init__()
        self._echoes = echoes
        self.trial = Trial(status="failed")

    def began(self, key: StepKey, _node: TypedNode, inputs: JsonObject | None) -> None:
        if not key.calls:
            self.trial.inputs = as_plain(inputs)

    def compared(self, key: StepKey, tests: list[Test]) -> None:
        if not key.calls:
            self.trial.compared = comparisons(tests)

    def consulted(self, key: StepKey, firings: Sequence[Firing]) -> None:
        if not key.calls:
            self.trial.tables = table_uses(firings)

    def ended(self, key: StepKey, result: Finished | Failed | None) -> None:
        if key.calls:
            return
        result = self._echoes.redactor.result(result)
        if isinstance(result, Finished):
            self.trial.status, self.trial.outcome = "succeeded", result.outcome
            self.trial.outputs = as_plain(result.outputs)
            self.trial.nulled = list(result.errors) if isinstance(result, Excused) else []
        elif result:
            self.trial.error = Notice(code=result.code, message=result.message)

    def skipped(self, key: StepKey, node: TypedNode) -> None:
        """The one node is never skipped."""
