"""One workflow's part of a run: the top one's, or that of one call of a sub-workflow."""

import heapq
from collections import defaultdict
from dataclasses import dataclass

from edgewise_core.canvas import ERROR, OK, Edge
from edgewise_core.catalog import TypedNode
from edgewise_core.context import RunContext
from edgewise_core.limits import Limits
from edgewise_core.nodes.declaration import Finished
from edgewise_core.paths import MISSING, Path, follow
from edgewise_core.running.gauge import Gauge
from edgewise_core.running.program import Program
from edgewise_core.running.results import Failed, Succeeded
from edgewise_core.running.state import State
from edgewise_core.schemas import summarise
from edgewise_core.values import Json, JsonObject, NodeFailure

_EVERY_NODE = -1


@dataclass(frozen=True, slots=True)
class Run:
    """What all the frames of a run share."""

    context: RunContext
    limits: Limits
    gauge: Gauge


class Frame:
    def __init__(self, run: Run, program: Program, inputs: JsonObject, calls: tuple[str, ...] = ()) -> None:
        self.run = run
        self.program = program
        self.calls = calls
        self.failure: Failed | None = None
        self._flow = program.flow
        self._graph = program.flow.graph
        self._inputs = program.with_defaults(inputs)
        self._state = State(program, run.gauge)
        self._ready = sorted(self._graph.rank[entry] for entry in self._flow.entries)
        self._started: list[str] = []
        self._results: dict[str, Finished] = {}
        self._settled_edges: dict[str, int] = defaultdict(int)
        self._taken_edges: dict[str, list[Edge]] = defaultdict(list)

    @property
    def is_over(self) -> bool:
        return self.failure is not None or (not self._ready and len(self._results) == len(self._started))

    @property
    def path(self) -> list[str]:
        return sorted(self._started, key=self._graph.rank.__getitem__)

    def start_next(self) -> TypedNode | None:
        if self.failure or not self._ready:
            return None
        self._started.append(self._graph.order[heapq.heappop(self._ready)])
        return self._flow.nodes[self._started[-1]]

    def inputs_of(self, node: TypedNode) -> JsonObject:
        view = View(self, node.id)
        inputs = {name: expression.evaluate(view) for name, expression in node.node.inputs.items()}
        for value in inputs.values():
            self.run.gauge.check(value)
        return inputs

    def finish(self, node: TypedNode, result: Finished | Failed) -> None:
        if isinstance(result, Finished):
            result = self._commit(node, result)
        if isinstance(result, Failed):
            if not self._flow.handles(node.id, ERROR):
                self.failure = Failed(result.code, result.message, node.id)
                return
            result = Finished({ERROR: {"code": result.code, "message": result.message}}, ERROR)
        self._results[node.id] = result
        self._settle_edges(node.id, result.outcome)

    def conclude(self) -> Succeeded | Failed:
        if self.failure:
            return self.failure
        outcome = OK
        output: JsonObject = {}
        for node_id in self.path:
            if self._flow.nodes[node_id].type.kind == "end" and self._results[node_id].outcome != ERROR:
                outcome = self._results[node_id].outcome
                output |= self._results[node_id].outputs
        try:
            for name, expression in self._flow.canvas.contract.output_bindings.items():
                output[name] = expression.evaluate(View(self, None))
            self.run.gauge.check(output)
        except NodeFailure as failure:
            return Failed(failure.code, failure.message)
        if violations := self.program.output_checker.violations(output):
            return Failed("invalid_output", f"The output breaks the contract: {summarise(violations)}.")
        return Succeeded(outcome, output)

    def read(self, path: Path, reader: str | None) -> Json:
        """Validation has made sure that a node reads only itself and its ancestors."""
        if path.root == "input":
            return follow(self._inputs, path.parts)
        if path.root == "nodes":
            result = self._results.get(path.head)
            return follow(result.outputs, path.parts[1:]) if result else MISSING
        if path.root == "state":
            seen = _EVERY_NODE if reader is None else self._graph.ancestors[reader]
            return follow(self._state.read(path.head, seen), path.parts[1:])
        return follow(self._context(reader or ""), path.parts)

    def _commit(self, node: TypedNode, result: Finished) -> Finished | Failed:
        if result.outcome in node.type.refusals and not self._flow.handles(node.id, result.outcome):
            return Failed(result.outcome, f"{node.title} ended {result.outcome}, and no edge handles that.")
        if not node.writes:
            return result
        self._results[node.id] = result  # its writes may read its outputs
        try:
            view = View(self, node.id)
            self._state.write(
                node.id, [(target, expression.evaluate(view)) for target, expression in node.writes]
            )
        except NodeFailure as failure:
            return Failed(failure.code, failure.message)
        return result

    def _settle_edges(self, node_id: str, outcome: str) -> None:
        """Readies each node whose last edge this settles, or skips it and so settles its edges too."""
        todo = [(edge, self._flow.takes(edge, outcome)) for edge in self._flow.outgoing[node_id]]
        while todo:
            edge, is_taken = todo.pop()
            target = edge.target
            self._settled_edges[target] += 1
            if is_taken:
                self._taken_edges[target].append(edge)
            if self._settled_edges[target] == self.program.edges_to_settle[target]:
                needed = (
                    len(self._flow.incoming[target]) if self._flow.nodes[target].node.join == "all" else 1
                )
                if len(self._taken_edges[target]) >= needed:
                    heapq.heappush(self._ready, self._graph.rank[target])
                else:
                    todo += ((onward, False) for onward in self._flow.outgoing[target])

    def _context(self, reader: str) -> JsonObject:
        # At a join, the last edge in the fixed order counts, whichever was taken last.
        edge = max(
            self._taken_edges[reader], key=lambda e: (self._graph.rank[e.source], e.id or ""), default=None
        )
        return {
            **self.run.context,
            **self.program.ref._asdict(),
            "prior_outcome": edge and self._results[edge.source].outcome,
            "incoming_edge": edge and edge.id,
        }


@dataclass(slots=True)
class View:
    """A frame as one node sees it, or (None) as the output bindings do."""

    frame: Frame
    reader: str | None

    @property
    def max_value_bytes(self) -> int:
        return self.frame.run.limits.max_value_bytes

    def read(self, path: Path) -> Json:
        return self.frame.read(path, self.reader)
