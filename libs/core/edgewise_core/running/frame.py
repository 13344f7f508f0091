"""One pass over one level of a canvas: a whole workflow, or one round of a container."""

import heapq
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from edgewise_core.canvas import ERROR, OK
from edgewise_core.canvas.context import RunContext
from edgewise_core.language.tables.firing import Firing
from edgewise_core.nodes.answer import ANSWER_FIELD
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.condition import Choice
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.blinding import Blinder, Masks
from edgewise_core.running.compiled import CompiledNode
from edgewise_core.running.explaining import Examiner, Written
from edgewise_core.running.needs import unneeded_nodes
from edgewise_core.running.program import Program, Step
from edgewise_core.running.results import Failed, Observer, Succeeded
from edgewise_core.running.site import Site
from edgewise_core.running.state import State, Write
from edgewise_core.values import Json, JsonObject, NodeFailure
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Meter
from edgewise_core.values.paths import MISSING, Path, follow
from edgewise_core.values.schemas import summarise


@dataclass(slots=True)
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
        self.ready = program.entry_ranks[round_.container if round_ else None].copy()
        """A heap of the ranks of the nodes that can start."""
        self._outputs = None if outputs is None else frozenset(outputs)
        self._unneeded = () if outputs is None else unneeded_nodes(self._flow, outputs)
        if self._unneeded:
            self.ready = [rank for rank in self.ready if self._graph.order[rank] not in self._unneeded]
        self.started: list[int] = []
        """By rank."""
        self.results: dict[str, Finished] = {}
        self._inner_answers: dict[str, str] = {}
        self._joins: dict[str, tuple[int, int]] = {}
        """How many of a node's edges are settled, and how many of those taken."""
        self._is_plain = not (run.observer or self._unneeded)

    @property
    def is_over(self) -> bool:
        return self.failure is not None or (not self.ready and len(self.results) == len(self.started))

    @property
    def path(self) -> list[str]:
        return list(map(self._graph.order.__getitem__, sorted(self.started)))

    @property
    def answer(self) -> str | None:
        """The text of the answer nodes that ran, in the fixed order."""
        if not self.program.has_answers:
            return None
        said = self._inner_answers | {
            node_id: result.outputs[ANSWER_FIELD]
            for node_id, result in self.results.items()
            if self._flow.nodes[node_id].type.kind == "answer" and result.outcome != ERROR
        }
        return "".join(said[node_id] for node_id in self.path if node_id in said) if said else None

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
                view.meter.check(value)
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

    def finish_step(self, step: Step, result: Finished) -> None:
        """As `finish`, and quicker where no join follows and nobody observes."""
        if self._is_plain and (ranks := step.next_ranks.get(result.outcome)) is not None:
            self.results[step.id] = result
            for rank in ranks:
                heapq.heappush(self.ready, rank)
        else:
            self.finish(step.node, result)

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
        is_setback = isinstance(result, Finished) and result.outcome in node.type.setbacks
        if is_setback and isinstance(result, Finished) and not self._flow.handles(node.id, result.outcome):
            result = Failed("http_status", f"{node.title} replied {result.outcome}.")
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
        self.results[node.id] = result
        self._settle_edges(node.id, result.outcome)

    def abandon(self) -> None:
        """Tells the observer of the nodes that will never finish."""
        if self.run.observer:
            for node_id in map(self._graph.order.__getitem__, self.started):
                if node_id not in self.results and node_id != (self.failure and self.failure.node_id):
                    self.run.observer.ended(self.site.key(node_id), None)

    def succeeded(self, kind: str) -> list[Finished]:
        """The results of the nodes of one kind, in the fixed order."""
        results = map(self.results.get, self.program.ids_by_kind.get(kind, ()))
        return [result for result in results if result and result.outcome != ERROR]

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

    def _commit(self, node: TypedNode, result: Finished, inner_writes: Sequence[Write]) -> Finished | Failed:
        self.results[node.id] = result  # its writes may read its outputs
        try:
            # A container's own writes see those of its rounds.
            seen = self.state.after(node.id, list(inner_writes)) if inner_writes and node.writes else None
            view = View(self, node.id, seen)
            compiled = self.compiled(node)
            own = [(target, new(view, {})) for target, new in compiled.writes]
            self.state.write(node.id, [*inner_writes, *own], () if inner_writes else compiled.extended)
        except NodeFailure as failure:
            return Failed(failure.code, failure.message)
        if own and isinstance(self.run.observer, Examiner):
            writes = [Written(target, self.state.reducer_at(target), new) for target, new in own]
            self.run.observer.wrote(self.site.key(node.id), writes)
        return result

    def _settle_edges(self, node_id: str, outcome: str) -> None:
        """Readies each node whose last edge this settles, or skips it and so settles its edges too."""
        flow = self._flow
        pending = [(edge.target, flow.takes(edge, outcome)) for edge in flow.outgoing[node_id]]
        while pending:
            target, is_taken = pending.pop()
            if target in self._unneeded:
                continue
            if (edges := len(flow.incoming[target])) > 1:
                settled, taken = self._joins.get(target, (0, 0))
                settled, taken = self._joins[target] = settled + 1, taken + is_taken
                if settled < len(flow.live_incoming[target]):
                    continue
                is_taken = taken >= (edges if flow.nodes[target].node.join == "all" else 1)
            if is_taken:
                heapq.heappush(self.ready, self._graph.rank[target])
            else:
                if self.run.observer:
                    self.run.observer.skipped(self.site.key(target), flow.nodes[target])
                pending += [(onward.target, False) for onward in flow.outgoing[target]]

    def context(self, reader: str | None) -> JsonObject:
        taken = (
            edge
            for edge in (self._flow.incoming[reader] if reader else ())
            if (result := self.results.get(edge.source)) and self._flow.takes(edge, result.outcome)
        )
        # At a join, the last edge in the fixed order counts, whichever was taken last.
        edge = max(reversed([*taken]), key=lambda each: self._graph.rank[each.source], default=None)
        rounds, round_ = {}, self.round
        while round_:
            rounds[round_.container], round_ = round_.context, round_.outer.round
        return {
            **self.run.context,
            **self.program.ref.as_context(),
            "scope_id": self.site.scope_id,
            "lineage_id": self.site.lineage_id,
            "parent_lineage_id": self.site.parent_lineage_id,
            "prior_outcome": edge and self.results[edge.source].outcome,
            "incoming_edge": edge and edge.id,
            **(self.round.context | {"rounds": rounds} if self.round else {}),
        }


class View:
    """A frame as one node sees it, or (None) with all that has happened in it."""

    __slots__ = ("errors", "firings", "frame", "is_binary", "meter", "reader", "state")

    def __init__(
        self,
        frame: Frame,
        reader: str | None,
        state: State | None = None,
        errors: list[str] | None = None,
        firings: list[Firing] | None = None,
    ) -> None:
        """`state` is to be read, whole, instead of the frame's."""
        self.frame = frame
        self.reader = reader
        self.state = state
        self.errors = [] if errors is None else errors
        self.firings = [] if firings is None else firings
        self.meter = frame.run.meter
        self.is_binary = frame.is_binary

    @property
    def revision(self) -> int:
        return self.frame.run.revision

    def read(self, path: Path) -> Json:
        """Validation has made sure that a node reads only itself and its ancestors."""
        frame = self.frame
        if path.root == "nodes":
            while not (result := frame.results.get(path.head)):
                if not frame.round:
                    return MISSING
                frame = frame.round.outer
            return follow(result.outputs, path.tail)
        if path.root == "state":
            state, before = (self.state, None) if self.state else (frame.state, self.reader)
            return follow(state.read(path.head, before), path.tail)
        return follow(frame.inputs if path.root == "input" else frame.context(self.reader), path.parts)
