"""The one walk: a pure state machine over a program.

    walk = Walk(program, inputs, setup)
    due = walk.advance()                 # computes every pure node that it can
    walk.settle(due[0].key, result)      # in any order, as results arrive
    due = walk.advance()                 # ... until walk.ending is set

Each call does only the work that has become possible, so a run or a replay of n steps costs O(n).
"""

from dataclasses import dataclass, field, replace
from heapq import heappop

from edgewise_core.language.tables.firing import Firing
from edgewise_core.nodes.containers import Container
from edgewise_core.nodes.declaration import Excused, Finished
from edgewise_core.nodes.sub_workflow import Call
from edgewise_core.running.blinding import Masks
from edgewise_core.running.frame import Frame, Run, View
from edgewise_core.running.nested import Nested, Rounds, SubWorkflow
from edgewise_core.running.program import Program
from edgewise_core.running.results import Effect, Ending, Failed, Observer, RuleKey, StepKey
from edgewise_core.running.setup import Setup
from edgewise_core.running.site import Site
from edgewise_core.running.state import State
from edgewise_core.values import JsonObject, NodeFailure
from edgewise_core.values.meter import Meter
from edgewise_core.values.yielding import give_way

_STEPS_AT_A_TIME = 8


@dataclass(slots=True)
class _Open:
    """Who waits for an open frame, and what it waits for."""

    opener: Nested | None
    effects: set[StepKey] = field(default_factory=set)
    inner: set[Frame] = field(default_factory=set)


class Walk:
    def __init__(
        self,
        program: Program,
        inputs: JsonObject,
        setup: Setup,
        observer: Observer | None = None,
        masks: Masks | None = None,
    ) -> None:
        self.ending: Ending | None = None
        self.pending: dict[StepKey, Effect] = {}
        """Effects that are due and not settled. One that drops out unsettled is no longer wanted."""
        spare_meter = Meter(setup.limits) if masks else None
        self._run = run = Run(
            setup.context, setup.limits, Meter(setup.limits), observer, setup.revision, masks, spare_meter
        )
        state = State(
            program,
            run.meter,
            run.revision,
            lambda name: setup.remembered.get(name, program.state_default(name)),
        )
        self._top = Frame(run, program, program.with_defaults(inputs), state, Site(), outputs=setup.outputs)
        self._open = {self._top: _Open(None)}
        self._waiting: dict[StepKey, Frame] = {}
        self._awake = [self._top]
        self._steps, self._most_steps = 0, setup.limits.max_steps
        # All steps share these, as one may call a function that another made.
        self._errors: list[str] = []
        self._firings: list[Firing] = []
        self._fired: dict[RuleKey, int] = {}

    @property
    def path(self) -> list[str]:
        return self._top.path

    def advance(self, most_steps: int | None = None) -> list[Effect]:
        """Goes as far as it can or may, and returns the effects that have newly become due."""
        newly_due, last_step = [], None if most_steps is None else self._steps + most_steps
        while self._awake:
            frame = self._awake[-1]
            if frame.ready and not frame.failure and frame in self._open:
                if self._steps == last_step:
                    break
                if effect := self._start_next(frame):
                    newly_due.append(effect)
            elif self._awake.pop() in self._open and frame.is_over:
                self._close(frame)
        return [effect for effect in newly_due if effect.key in self.pending]

    def settle(self, key: StepKey, result: Finished | Failed) -> None:
        """Takes an effect's result. A repeated or unwanted one changes nothing."""
        if effect := self.pending.pop(key, None):
            frame = self._waiting.pop(key)
            self._open[frame].effects.remove(key)
            frame.finish(effect.node, result)
            self._awake.append(frame)
            if frame.is_vetoed and frame.failure:
                self._stop(frame, frame.failure)

    def cancel(self) -> None:
        self._drop(self._top)
        self.ending = Ending(None, self.path, self._fired)

    def _start_next(self, frame: Frame) -> Effect | None:
        frame.started.append(rank := heappop(frame.ready))
        step = frame.program.steps[rank] or frame.program.step(rank)
        node, self._steps = step.node, self._steps + 1
        if not self._steps % _STEPS_AT_A_TIME:
            give_way()
        if self._steps > self._most_steps:
            # An error edge would be one more step.
            message = f"The run took more than {self._most_steps:,} steps (the limit max_steps)."
            self._stop(frame, Failed("limit_exceeded", message, node.id))
            return None
        try:
            view = View(frame, step.id, None, self._errors, self._firings)
            compiled = frame.compiled(node) if self._run.masks else step.compiled
            inputs = frame.inputs_of(node, compiled, view)
            if run := compiled.run:
                try:
                    result = run(inputs, view)
                    if view.errors:
                        result = Excused(result.outputs, result.outcome, tuple(dict.fromkeys(view.errors)))
                finally:
                    if view.firings:
                        self._note(frame.site.key(node.id), view.firings[:])
                        view.firings.clear()
                    view.errors.clear()
                frame.finish_step(step, result)
            elif isinstance(config := node.config, Call):
                self._go_on(SubWorkflow(frame, node, frame.program.callees[config.workflow_id], inputs))
            elif isinstance(config, Container):
                self._go_on(Rounds(frame, node, config, inputs))
            else:
                key = frame.site.key(node.id)
                self._open[frame].effects.add(key)
                self._waiting[key], self.pending[key] = frame, Effect(key, node, frame.program.flow, inputs)
                return self.pending[key]
        except NodeFailure as failure:
            frame.finish(node, Failed(failure.code, failure.message))
        return None

    def _note(self, step: StepKey, firings: list[Firing]) -> None:
        for firing in firings:
            fired: list[str | None] = [row.id for row in firing.fired]
            for rule_id in fired or [None]:
                rule = RuleKey(step.calls, step.node_id, rule_id)
                self._fired[rule] = self._fired.get(rule, 0) + 1
        if self._run.observer:
            self._run.observer.consulted(step, firings)

    def _go_on(self, nested: Nested) -> None:
        for frame in reversed(nested.frames_to_open()):  # the last to be awake goes first
            self._open[frame] = _Open(nested)
            self._open[nested.outer].inner.add(frame)
            self._awake.append(frame)

    def _close(self, frame: Frame) -> None:
        opener = self._open[frame].opener
        self._drop(frame)
        if opener is None:
            self.ending = Ending(frame.conclude(), frame.path, self._fired)
            return
        self._awake.append(opener.outer)
        try:
            opener.take(frame)
            self._go_on(opener)
        except NodeFailure as failure:
            for sibling in [
                inner for inner in self._open[opener.outer].inner if self._open[inner].opener is opener
            ]:
                self._drop(sibling)
            opener.outer.finish(opener.node, Failed(failure.code, failure.message))

    def _drop(self, frame: Frame) -> None:
        """With the effects and frames that it still waits for, as one that failed may."""
        for inner in list(self._open[frame].inner):
            self._drop(inner)
        dropped = self._open.pop(frame)
        frame.abandon()
        for key in dropped.effects:
            del self.pending[key], self._waiting[key]
        if dropped.opener:
            self._open[dropped.opener.outer].inner.remove(frame)

    def _stop(self, frame: Frame, failed: Failed) -> None:
        """Ends the run from within any frame, past every error edge."""
        while opener := self._open[frame].opener:
            frame, failed = opener.outer, replace(failed, node_id=opener.node.id)
        self._drop(self._top)
        self.ending = Ending(failed, self.path, self._fired)
