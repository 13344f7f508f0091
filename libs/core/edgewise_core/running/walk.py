"""The one walk: a pure state machine over a program.

    walk = Walk(program, inputs, context, limits)
    due = walk.advance()                 # computes every pure node that it can
    walk.settle(due[0].key, result)      # in any order, as results arrive
    due = walk.advance()                 # ... until walk.ending is set

Each call does only the work that has become possible, so a run or a replay of n steps costs O(n).
"""

from edgewise_core.catalog import TypedNode
from edgewise_core.context import RunContext
from edgewise_core.limits import Limits
from edgewise_core.nodes.declaration import Finished, PureConfig
from edgewise_core.nodes.sub_workflow import Call
from edgewise_core.running.frame import Frame, Run, View
from edgewise_core.running.gauge import Gauge
from edgewise_core.running.program import Program
from edgewise_core.running.results import Effect, Ending, Failed, StepKey
from edgewise_core.schemas import summarise
from edgewise_core.values import JsonObject, NodeFailure


class Walk:
    def __init__(self, program: Program, inputs: JsonObject, context: RunContext, limits: Limits) -> None:
        self.ending: Ending | None = None
        self.pending: dict[StepKey, Effect] = {}
        """Effects that are due and not settled. One that drops out unsettled is no longer wanted."""
        self._run = Run(context, limits, Gauge(limits))
        self._top = Frame(self._run, program, inputs)
        self._frames = {self._top.calls: self._top}
        self._awake = [self._top]
        self._steps = 0

    def advance(self) -> list[Effect]:
        """Goes as far as it can, and returns the effects that have newly become due."""
        newly_due = []
        while self._awake:
            frame = self._awake[-1]
            if frame.calls not in self._frames:
                self._awake.pop()
            elif node := frame.start_next():
                if effect := self._start(frame, node):
                    self.pending[effect.key] = effect
                    newly_due.append(effect)
            else:
                self._awake.pop()
                if frame.is_over:
                    self._close(frame)
        return [effect for effect in newly_due if effect.key in self.pending]

    def settle(self, key: StepKey, result: Finished | Failed) -> None:
        """Takes an effect's result. A repeated or unwanted one changes nothing."""
        if effect := self.pending.pop(key, None):
            frame = self._frames[key.calls]
            if not frame.failure:
                frame.finish(effect.node, result)
            self._awake.append(frame)

    def _start(self, frame: Frame, node: TypedNode) -> Effect | None:
        self._steps += 1
        if self._steps > (limit := self._run.limits.max_steps):
            # No error edge may catch this, as that would be one more step.
            message = f"The run took more than {limit:,} steps (the limit max_steps)."
            self._top.failure = Failed("limit_exceeded", message, (*frame.calls, node.id)[0])
            self._close(self._top)
            return None
        try:
            inputs = frame.inputs_of(node)
            if isinstance(node.config, PureConfig):
                frame.finish(node, node.config.run(inputs, View(frame, node.id)))
            elif isinstance(node.config, Call):
                self._call(frame, node, frame.program.callees[node.config.workflow_id], inputs)
            else:
                return Effect(StepKey(frame.calls, node.id), node, inputs)
        except NodeFailure as failure:
            frame.finish(node, Failed(failure.code, failure.message))
        return None

    def _call(self, caller: Frame, node: TypedNode, callee: Program, inputs: JsonObject) -> None:
        if violations := callee.input_violations(inputs):
            message = f"The inputs break the contract of {callee.ref.workflow_id}: {summarise(violations)}."
            raise NodeFailure("invalid_inputs", message)
        frame = Frame(self._run, callee, inputs, (*caller.calls, node.id))
        self._frames[frame.calls] = frame
        self._awake.append(frame)

    def _close(self, frame: Frame) -> None:
        result = frame.conclude()
        del self._frames[frame.calls]
        if frame.failure:
            self._abandon(frame.calls)
        if frame is self._top:
            self.ending = Ending(result, frame.path)
            return
        caller = self._frames[frame.calls[:-1]]
        node = caller.program.flow.nodes[frame.calls[-1]]
        if not caller.failure:
            if isinstance(result, Failed):
                where = frame.program.ref.workflow_id + (f" at {result.node_id}" if result.node_id else "")
                caller.finish(node, Failed(result.code, f"In {where}: {result.message}"))
            else:
                caller.finish(node, Finished(result.output, result.outcome))
        self._awake.append(caller)

    def _abandon(self, calls: tuple[str, ...]) -> None:
        """Drops the effects and sub-workflows that a failed frame was still waiting for."""
        depth = len(calls)
        self.pending = {key: effect for key, effect in self.pending.items() if key.calls[:depth] != calls}
        self._frames = {inner: frame for inner, frame in self._frames.items() if inner[:depth] != calls}
