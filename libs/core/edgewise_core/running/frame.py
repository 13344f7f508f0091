"""One pass over one level of a canvas: a whole workflow, or one round of a container."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from edgewise_core.canvas import ERROR, OK, Edge
from edgewise_core.canvas.context import RunContext
from edgewise_core.language.tables.firing import Firing
from edgewise_core.nodes.answer import ANSWER_FIELD
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.condition import Choice
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.blinding import Blinder, Masks
from edgewise_core.running.compiled import CompiledNode
from edgewise_core.running.explaining import Examiner
from edgewise_core.running.needs import unneeded_nodes
from edgewise_core.running.program import Program
from edgewise_core.running.results import Failed, Observer, Succeeded
from edgewise_core.running.site import Site
from edgewise_core.running.state import State, Write
from edgewise_core.values import Json, JsonObject, NodeFailure
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Meter
from edgewise_core.values.paths import MISSING, Path, follow
from edgewise_core.values.schemas import summarise


@dataclass(frozen=True, slots=True)
class Run:
    """What all the frames of a run share."""

    context: RunContext
    limits: Limits
    meter: Meter
    observer: Observer | None
    revision: int
    masks: Masks | None
    spare_meter: Meter | None

    def blinder(self, written: Callable[[], Json]) -> Blinder | None:
        mask = self.masks and self.masks.mask_for(written)
        return Blinder(mask, self.spare_meter) if mask and self.spare_meter else None


@dataclass(frozen=True, slots=True)
class Round:
    outer: "Frame"
    container: str
    context: JsonObject
    """Its index, and in an iteration its item and key."""


class Frame:
    def __init__(
        self,
        run: Run,
        program: Program,
        inputs: JsonObject,
        state: State,
        site: Site,
        round_: Round | None = None,
        *,
        outputs: Collection[str] | None = None,
    ) -> None:
        """With `outputs`, it gives only those, and leaves out the calculations that they do not need."""
        self.run = run
        self.program = program
        self.inputs = inputs
        self.state = state
        self.site = site
        self.round = round_
        self.is_binary = program.is_binary(run.revision)
        self.failure: Failed | None = None
        self.is_vetoed = False
        """Its failure is a person's no, which ends the whole run. Nothing may catch it."""
        self._flow = program.flow
        self._graph = program.flow.graph
        entries = self._flow.entries[round_.container if round_ else None]
        self._outputs = None if outputs is None else frozenset(outputs)
        self._unneeded = () if outputs is None else unneeded_nodes(self._flow, outputs)
        self._ready = sorted(self._graph.rank[entry] for entry in entries if entry not in self._unneeded)
        self._started: list[str] = []
        self._results: dict[str, Finished] = {}
        self._inner_answers: dict[str, str] = {}
        self._settled_edges: dict[str, int] = defaultdict(int)
        self._taken_edges: dict[str, list[Edge]] = defaultdict(list)

    @property
    def is_over(self) -> bool:
        return self.failure is not None or (not self._ready and len(self._results) == len(self._started))

    @property
    def path(self) -> list[str]:
        return sorted(self._started, key=self._graph.rank.__getitem__)

    @property
    def has_next(self) -> bool:
        return bool(self._ready) and not self.failure

    @property
    def answer(self) -> str | None:
        """The text of the answer nodes that ran, in the fixed order."""
        if not self.program.has_answers:
            return None
        said = self._inner_answers | {
            node_id: result.outputs[ANSWER_FIELD]
            for node_id, result in self._results.items()
            if self._flow.nodes[node_id].type.kind == "answer" and result.outcome != ERROR
        }
        return "".join(said[node_id] for node_id in self.path if node_id in said) if said else None

    def start_next(self) -> TypedNode:
        self._started.append(self._graph.order[heapq.heappop(self._ready)])
        return self._flow.nodes[self._started[-1]]

    def compiled(self, node: TypedNode) -> CompiledNode:
        compiled = self.program.compiled(node)
        blinder = self.run.masks and self.run.blinder(node.node.model_dump)
        return blinder.node(compiled) if blinder else compiled

    def inputs_of(self, node: TypedNode, compiled: CompiledNode, view: "View") -> JsonObject:
        inputs: JsonObject | None = None
        try:
            inputs = {}
            for name, evaluate in compiled.inputs:
                inputs[name] = evaluate(view, {})
            for value in inputs.values():
                self.run.meter.check(value)
        except NodeFailure:
            inputs = None
            raise
        finally:
            if self.run.observer:
                self._tell_of_start(self.run.observer, node, inputs, view)
        return inputs

    def _tell_of_start(
        self, observer: Observer, node: TypedNode, inputs: JsonObject | None, view: "View"
    ) -> None:
        observer.began(key := self.site.key(node.id), node, inputs)
        if isinstance(observer, Examiner) and isinstance(node.config, Choice):
            meter = Meter(self.run.limits)  # of its own, so that the replay spends what the run did
            mask = self.run.masks.mask_for(node.node.model_dump) if self.run.masks else None
            observer.examine(key, self.program, node, view, Blinder(mask, meter) if mask else None, meter)

    def finish(
        self,
        node: TypedNode,
        result: Finished | Failed,
        inner_writes: Sequence[Write] = (),
        inner_answer: str | None = None,
    ) -> None:
        """The inner writes and answer are those of a container's rounds."""
        if self.failure:
            return
        if (
            node.type.refusals
            and isinstance(result, Finished)
            and self._flow.is_veto(node.id, result.outcome)
        ):
            self.is_vetoed = True
            result = Failed(result.outcome, f"{node.title} ended {result.outcome}, and no edge handles that.")
        if (node.writes or inner_writes) and isinstance(result, Finished):
            result = self._commit(node, result, inner_writes)
        if self.run.observer:
            self.run.observer.ended(self.site.key(node.id), result)
        if isinstance(result, Failed):
            if self.is_vetoed or not self._flow.handles(node.id, ERROR):
                self.failure = Failed(result.code, result.message, node.id)
                return
            result = Finished({ERROR: {"code": result.code, "message": result.message}}, ERROR)
        elif inner_answer is not None:
            self._inner_answers[node.id] = inner_answer
        self._results[node.id] = result
        self._settle_edges(node.id, result.outcome)

    def abandon(self) -> None:
        """Tells the observer of the nodes that will never finish."""
        if self.run.observer:
            for node_id in self._started:
                if node_id not in self._results and node_id != (self.failure and self.failure.node_id):
                    self.run.observer.ended(self.site.key(node_id), None)

    def succeeded(self, kind: str) -> list[Finished]:
        """The results of the nodes of one kind, in the fixed order."""
        results = (
            self._results[node_id] for node_id in self.path if self._flow.nodes[node_id].type.kind == kind
        )
        return [result for result in results if result.outcome != ERROR]

    def conclude(self) -> Succeeded | Failed:
        """How a workflow ended."""
        if self.failure:
            return self.failure
        ends = self.succeeded("end")
        output = {name: value for end in ends for name, value in end.outputs.items()}
        if (answer := self.answer) is not None:
            output[ANSWER_FIELD] = answer
        if (wanted := self._outputs) is not None:
            output = {name: value for name, value in output.items() if name in wanted}
        blinder = self.run.blinder(self._flow.canvas.contract.model_dump)
        try:
            for name, binding in self.program.output_bindings.items():
                if wanted is None or name in wanted:
                    output[name] = (blinder.closure(binding) if blinder else binding)(View(self, None), {})
            self.run.meter.check(output)
            kept = {name: self.state.read(name, before=None) for name in self.program.conversation_fields}
        except NodeFailure as failure:
            return Failed(failure.code, failure.message)
        checker = self.program.output_checker.as_of(self.run.revision)
        if violations := checker.violations(output) if wanted is None else checker.field_violations(output):
            return Failed("invalid_output", f"The output breaks the contract: {summarise(violations)}.")
        remembered = {name: value for name, value in kept.items() if value is not MISSING}
        writes = [write for write in self.state.all_writes() if write[0].head in kept] if kept else []
        return Succeeded(ends[-1].outcome if ends else OK, output, remembered, writes)

    def read(self, path: Path, reader: str | None) -> Json:
        """Validation has made sure that a node reads only itself and its ancestors."""
        if path.root == "nodes":
            if result := self._results.get(path.head):
                return follow(result.outputs, path.parts[1:])
            return self.round.outer.read(path, None) if self.round else MISSING
        if path.root == "state":
            return follow(self.state.read(path.head, before=reader), path.parts[1:])
        return follow(self.inputs if path.root == "input" else self._context(reader or ""), path.parts)

    def _commit(self, node: TypedNode, result: Finished, inner_writes: Sequence[Write]) -> Finished | Failed:
        self._results[node.id] = result  # its writes may read its outputs
        try:
            # A container's own writes see those of its rounds.
            seen = self.state.after(node.id, list(inner_writes)) if inner_writes and node.writes else None
            view = View(self, node.id, seen)
            compiled = self.compiled(node)
            own = [(target, new(view, {})) for target, new in compiled.writes]
            self.state.write(node.id, [*inner_writes, *own], () if inner_writes else compiled.extended)
        except NodeFailure as failure:
            return Failed(failure.code, failure.message)
        return result

    def _settle_edges(self, node_id: str, outcome: str) -> None:
        """Readies each node whose last edge this settles, or skips it and so settles its edges too."""
        pending = [*self.program.edges_after(node_id, outcome)]
        while pending:
            edge, is_taken = pending.pop()
            if (target := edge.target) in self._unneeded:
                continue
            self._settled_edges[target] += 1
            if is_taken:
                self._taken_edges[target].append(edge)
            if self._settled_edges[target] == self.program.edges_to_settle[target]:
                if len(self._taken_edges[target]) >= self.program.edges_to_take[target]:
                    heapq.heappush(self._ready, self._graph.rank[target])
                else:
                    if self.run.observer:
                        self.run.observer.skipped(self.site.key(target), self._flow.nodes[target])
                    pending += ((onward, False) for onward in self._flow.outgoing[target])

    def _context(self, reader: str) -> JsonObject:
        # At a join, the last edge in the fixed order counts, whichever was taken last.
        edge = max(self._taken_edges[reader], key=lambda taken: self._graph.rank[taken.source], default=None)
        rounds, round_ = {}, self.round
        while round_:
            rounds[round_.container], round_ = round_.context, round_.outer.round
        return {
            **self.run.context,
            **self.program.ref.as_context(),
            "scope_id": self.site.scope_id,
            "lineage_id": self.site.lineage_id,
            "parent_lineage_id": self.site.parent_lineage_id,
            "prior_outcome": edge and self._results[edge.source].outcome,
            "incoming_edge": edge and edge.id,
            **(self.round.context | {"rounds": rounds} if self.round else {}),
        }


@dataclass(slots=True)
class View:
    """A frame as one node sees it, or (None) with all that has happened in it."""

    frame: Frame
    reader: str | None
    state: State | None = None
    """To be read, whole, instead of the frame's."""
    errors: list[str] = field(default_factory=list)
    firings: list[Firing] = field(default_factory=list)

    @property
    def meter(self) -> Meter:
        return self.frame.run.meter

    @property
    def revision(self) -> int:
        return self.frame.run.revision

    @property
    def is_binary(self) -> bool:
        return self.frame.is_binary

    def read(self, path: Path) -> Json:
        if self.state and path.root == "state":
            return follow(self.state.read(path.head, before=None), path.parts[1:])
        return self.frame.read(path, self.reader)
