"""Nodes that run frames of their own: a sub-workflow's one, or a container's rounds."""

from collections.abc import Iterator
from itertools import chain
from typing import Protocol

from edgewise_core.language.reducers import REPLACE, reducer_of
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.containers import Container, Iteration, Loop
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.field_value import FieldValue
from edgewise_core.running.frame import Frame, Round, View
from edgewise_core.running.program import Program
from edgewise_core.running.results import Failed
from edgewise_core.running.state import State, Write
from edgewise_core.values import Json, JsonObject, NodeFailure, preview
from edgewise_core.values.schemas import summarise


class Nested(Protocol):
    """Either method may raise NodeFailure, which fails the node."""

    outer: Frame
    node: TypedNode

    def frames_to_open(self) -> list[Frame]:
        """Asked at first, and after each frame ends. Once nothing is left to do, it finishes the node."""

    def take(self, ended: Frame) -> None: ...


class SubWorkflow:
    def __init__(self, outer: Frame, node: TypedNode, callee: Program, inputs: JsonObject) -> None:
        if violations := callee.input_violations(inputs, outer.run.revision):
            message = f"The inputs break the contract of {callee.ref.workflow_id}: {summarise(violations)}."
            raise NodeFailure("invalid_inputs", message)
        self.outer = outer
        self.node = node
        state = State(callee, outer.run.meter, outer.run.revision, callee.state_default)
        site = outer.site.in_call(node.id, outer.program.flow.graph.rank[node.id])
        self._unopened = [Frame(outer.run, callee, callee.with_defaults(inputs), state, site)]

    def frames_to_open(self) -> list[Frame]:
        frames, self._unopened = self._unopened, []
        return frames

    def take(self, ended: Frame) -> None:
        result = ended.conclude()
        if isinstance(result, Failed):
            raise _failure_inside(ended.program.ref.workflow_id, result)
        self.outer.finish(self.node, Finished(result.output, result.outcome))


def _failure_inside(where: str, failed: Failed) -> NodeFailure:
    return NodeFailure(
        failed.code, f"In {where}{f' at {failed.node_id}' if failed.node_id else ''}: {failed.message}"
    )


class Rounds:
    def __init__(self, outer: Frame, node: TypedNode, config: Container, inputs: JsonObject) -> None:
        self.outer = outer
        self.node = node
        self._config = config
        self._contexts = _contexts(config, inputs, outer.run.limits.max_rounds)
        self._fails_at: int | None = None
        if isinstance(config, Loop) and not config.has_own_limit and outer.run.revision:
            self._fails_at = config.max_rounds
            self._contexts = chain(self._contexts, [{"index": config.max_rounds}])
        # With an exit inside, a later round must not begin before it is known to be wanted.
        has_exit = any(step.type.kind == "exit" for step in outer.program.flow.steps_in[node.id])
        is_concurrent = isinstance(config, Iteration) and not config.is_sequential and not has_exit
        self._free_slots = self._slots = (
            config.concurrency if isinstance(config, Iteration) and is_concurrent else 1
        )
        self._stopped_by: str | None = None
        """Only a loop reports it. An iteration whose items are used up has had its `max_rounds` too."""
        self._fields: dict[str, FieldValue] = {}
        """The state as the next round finds it."""
        self._done: dict[int, tuple[list[Json], list[Write]]] = {}
        self._writes: dict[str, list[Write]] = {}
        """Of sequential rounds, by field: those that no later round has replaced."""
        self._answers: dict[int, str] = {}
        self._errors: list[JsonObject] = []

    def frames_to_open(self) -> list[Frame]:
        frames = []
        while self._free_slots and not self._stopped_by and (frame := self._next_round()):
            self._free_slots -= 1
            frames.append(frame)
        if self._free_slots == self._slots:
            self._finish()
        return frames

    def take(self, ended: Frame) -> None:
        self._free_slots += 1
        context = ended.round.context if ended.round else {}
        failed = ended.failure
        try:
            if not failed:
                self._keep(context["index"], ended)
        except NodeFailure as failure:
            failed = Failed(failure.code, failure.message)
        on_error = self._config.on_error if isinstance(self._config, Iteration) else "fail"
        if failed and on_error == "fail":
            raise _failure_inside(f"round {context['index']}", failed)
        if failed and on_error == "collect":
            self._errors.append(
                context | {"node_id": failed.node_id, "code": failed.code, "message": failed.message}
            )

    def _next_round(self) -> Frame | None:
        outer, context = self.outer, next(self._contexts, None)
        if context is None:
            self._stopped_by = "max_rounds"
            return None
        state = State(outer.program, outer.run.meter, outer.run.revision, self._field)
        site = outer.site.in_round(outer.program.flow.graph.rank[self.node.id], context["index"])
        frame = Frame(
            outer.run, outer.program, outer.inputs, state, site, Round(outer, self.node.id, context)
        )
        if (while_ := outer.compiled(self.node).while_) and not while_(View(frame, None), {}):
            self._stopped_by = "while"
            return None
        if context["index"] == outer.run.limits.max_rounds:
            raise _too_many_rounds(outer.run.limits.max_rounds)
        if context["index"] == self._fails_at:
            raise _unfinished_loop(context["index"])
        return frame

    def _field(self, name: str) -> FieldValue:
        if name not in self._fields:
            self._fields[name] = self.outer.state.held(name, before=self.node.id)
        return self._fields[name]

    def _keep(self, index: int, ended: Frame) -> None:
        config, view, compiled = self._config, View(ended, None), self.outer.compiled(self.node)
        collected = [compiled.collect(view, {})] if compiled.collect else []
        if config.flatten and collected and isinstance(collected[0], list):
            collected = collected[0]
        writes = ended.state.all_writes()
        if config.is_sequential:
            self._fields |= {target.head: ended.state.held(target.head, before=None) for target, _ in writes}
            for target, new in writes:
                if not target.parts[1:] and reducer_of(ended.program.state_fields[target.head]) == REPLACE:
                    self._writes.pop(target.head, None)
                self._writes.setdefault(target.head, []).append((target, new))
        self._done[index] = collected, [] if config.is_sequential else writes
        if (answer := ended.answer) is not None:
            self._answers[index] = answer
        if ended.succeeded("exit"):
            self._stopped_by = "exit"
        elif compiled.until and compiled.until(view, {}):
            self._stopped_by = "until"

    def _finish(self) -> None:
        in_order = [self._done[index] for index in sorted(self._done)]
        outputs: JsonObject = {"results": [result for collected, _ in in_order for result in collected]}
        if isinstance(self._config, Loop):
            outputs |= {"rounds": len(in_order), "stopped_by": self._stopped_by}
        else:
            outputs["errors"] = sorted(self._errors, key=lambda error: error["index"])
        self.outer.run.meter.check(outputs["results"])
        all_writes = [*chain(*self._writes.values(), *(writes for _, writes in in_order))]
        answer = "".join(self._answers[index] for index in sorted(self._answers)) if self._answers else None
        self.outer.finish(self.node, Finished(outputs), all_writes, answer)


def _contexts(config: Container, inputs: JsonObject, limit: int) -> Iterator[JsonObject]:
    if isinstance(config, Loop):
        return ({"index": index} for index in range(config.max_rounds))
    items = inputs["items"]
    if not isinstance(items, list | dict):
        raise NodeFailure("wrong_type", f"An iteration takes a list or an object, but got {preview(items)}.")
    if len(items) > limit:
        raise _too_many_rounds(limit)
    keyed = items.items() if isinstance(items, dict) else enumerate(items)
    return ({"index": index, "key": key, "item": item} for index, (key, item) in enumerate(keyed))


def _unfinished_loop(rounds: int) -> NodeFailure:
    return NodeFailure(
        "limit_exceeded", f"The loop has not ended after {rounds:,} rounds. Set its max_rounds to allow more."
    )


def _too_many_rounds(limit: int) -> NodeFailure:
    return NodeFailure("limit_exceeded", f"A container may have {limit:,} rounds (the limit max_rounds).")
