"""A valid canvas, prepared once for any number of runs."""

from collections.abc import Iterator, Mapping
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.graph import NodeSet
from edgewise_core.analysis.sensitive_fields import marked_in_contract, marked_inputs, marked_outputs
from edgewise_core.analysis.sources import Reader, Sources
from edgewise_core.analysis.validation.callees import validate_with_callees
from edgewise_core.canvas import ERROR, Canvas
from edgewise_core.canvas.diagnostics import Diagnostic, errors_in
from edgewise_core.language.closures import Closure, compile_tree
from edgewise_core.language.scope import REVISION
from edgewise_core.language.tree import Tree
from edgewise_core.nodes.catalog import Catalog, TypedNode
from edgewise_core.nodes.sub_workflow import callees
from edgewise_core.running.compiled import CompiledNode, NodeTrees
from edgewise_core.running.stand_ins import StandIn
from edgewise_core.values import Json, JsonObject, schemas
from edgewise_core.values.limits import Limits
from edgewise_core.values.lines import main_of
from edgewise_core.values.paths import MISSING
from edgewise_core.values.schemas import Checker, Violation
from edgewise_core.values.sensitive import Marks, within


class VersionRef(NamedTuple):
    workflow_id: str
    version: int

    def as_context(self) -> dict[str, str | int]:
        """A run on a branch reads the id of its workflow, as it will after the merge."""
        return self._replace(workflow_id=main_of(self.workflow_id))._asdict()


class InvalidCanvas(Exception):
    def __init__(self, ref: VersionRef, errors: list[Diagnostic]) -> None:
        more = f" ({len(errors) - 1} more in diagnostics.)" if len(errors) > 1 else ""
        first = f"{errors[0].message} {errors[0].remedy}"
        super().__init__(f"Version {ref.version} of {ref.workflow_id} is not valid: {first}{more}")
        self.errors = errors


class Step:
    """A node, with all that the walk needs to know of it at hand."""

    __slots__ = ("compiled", "id", "next_ranks", "node")

    def __init__(self, node: TypedNode, compiled: CompiledNode, next_ranks: dict[str, list[int]]) -> None:
        self.id, self.node, self.compiled = node.id, node, compiled
        self.next_ranks = next_ranks
        """The nodes that each outcome readies, if there is no more to finishing with it than that."""


class Program:
    def __init__(self, ref: VersionRef, flow: Flow, callees: Mapping[str, "Program"]) -> None:
        contract = flow.canvas.contract
        self.ref = ref
        self.flow = flow
        self.callees = callees
        self.state_fields = schemas.properties(flow.state_schema)
        self.conversation_fields = [
            name for name, field in self.state_fields.items() if field.get("scope") == "conversation"
        ]
        self.state_checker = Checker(contract.state or {})
        self.output_checker = Checker(contract.output or {})
        self._input_checker = Checker(contract.input or {})
        self._input_defaults = schemas.defaults(flow.input_schema)
        self.has_answers = any(step.type.kind == "answer" for step in flow.steps)
        self.ids_by_kind: dict[str, list[str]] = {}
        """In the fixed order."""
        for node_id in flow.graph.order:
            self.ids_by_kind.setdefault(flow.nodes[node_id].type.kind, []).append(node_id)
        self.entry_ranks = {
            container: sorted(flow.graph.rank[entry] for entry in entries)
            for container, entries in flow.entries.items()
        }
        self.steps: list[Step | None] = [None] * len(flow.graph.order)
        """By rank, as far as `step` has made them."""
        self._sources = Sources(flow)

    def is_binary(self, revision: int) -> bool:
        """Whether a run of this revision calculates in IEEE doubles, as every run of release 0.1.0 did."""
        return revision == 0 or self.flow.canvas.numbers == "binary"

    def step(self, rank: int) -> "Step":
        if (step := self.steps[rank]) is None:
            node = self.flow.nodes[self.flow.graph.order[rank]]
            compiled = CompiledNode(node, NodeTrees.with_tables(node, self._sources))
            step = self.steps[rank] = Step(node, compiled, self._next_ranks(node))
        return step

    def _next_ranks(self, node: TypedNode) -> dict[str, list[int]]:
        """A join counts its edges, and must hear of each node before it that is skipped."""
        flow, graph, edges = self.flow, self.flow.graph, self.flow.outgoing[node.id]
        may_refuse = node.type.refusals or node.type.setbacks
        if node.writes or may_refuse or any(flow.incoming[edge.target][1:] for edge in edges):
            return {}
        if len(edges) > 1 and any(graph.bit(edge.target) & self._before_joins for edge in edges):
            return {}
        taken = {
            outcome: [graph.rank[edge.target] for edge in edges if flow.takes(edge, outcome)]
            for outcome in node.outcomes or ()
        }
        return {outcome: ranks for outcome, ranks in taken.items() if ranks or not edges}

    @cached_property
    def _before_joins(self) -> NodeSet:
        joins = (node_id for node_id, edges in self.flow.incoming.items() if edges[1:])
        return reduce(or_, map(self.flow.graph.ancestors.__getitem__, joins), 0)

    def trees(self, node: TypedNode) -> NodeTrees:
        return NodeTrees.of(node, self._sources)

    def compiled(self, node: TypedNode) -> CompiledNode:
        return self.step(self.flow.graph.rank[node.id]).compiled

    def compile_all(self) -> None:
        """Does now what the first runs would, so that none is slow."""
        for node_id in self.flow.reachable:
            self.compiled(self.flow.nodes[node_id])
        _ = self.output_bindings

    @cached_property
    def binding_trees(self) -> dict[str, Tree]:
        bindings = self.flow.canvas.contract.output_bindings
        return {name: self._sources.resolved(each.tree, Reader(None)) for name, each in bindings.items()}

    @cached_property
    def output_bindings(self) -> dict[str, Closure]:
        return {name: compile_tree(tree) for name, tree in self.binding_trees.items()}

    @cached_property
    def has_sensitive_fields(self) -> bool:
        return any(marked_in_contract(each.flow.canvas) for each in self.with_callees()) or any(
            marked_inputs(node) or marked_outputs(node) for node in self.reachable_nodes()
        )

    @cached_property
    def sensitive_inputs(self) -> Marks:
        return within(marked_in_contract(self.flow.canvas), ["input"])

    def state_default(self, name: str) -> Json:
        return self.state_fields.get(name, {}).get("default", MISSING)

    def with_defaults(self, inputs: JsonObject) -> JsonObject:
        return schemas.with_defaults(inputs, self._input_defaults)

    def input_violations(self, inputs: JsonObject, revision: int = REVISION) -> list[Violation]:
        return self._input_checker.as_of(revision).violations(self.with_defaults(inputs))

    def stand_in_violations(self, stand_ins: Mapping[str, StandIn]) -> list[Violation]:
        """A stand-in goes for every effect with its id, in sub-workflows too, and must fit them all."""
        faults = dict.fromkeys(stand_ins, "")
        effects = [node for node in self.reachable_nodes() if node.is_effect and node.id in stand_ins]
        for node in effects:
            outcomes = (*(node.outcomes or ()), ERROR)
            if stand_ins[node.id].outcome not in (None, *outcomes):
                faults[node.id] = f"Its outcomes are: {', '.join(outcomes)}"
        for node_id in stand_ins.keys() - {node.id for node in effects}:
            faults[node_id] = "No node with this id makes a call or asks a person, so it takes no stand-in"
        return [Violation([node_id], fault) for node_id, fault in faults.items() if fault]

    def reachable_nodes(self) -> Iterator[TypedNode]:
        """Those of sub-workflows too."""
        for program in self.with_callees():
            yield from (step for step in program.flow.steps if step.id in program.flow.reachable)

    def with_callees(self) -> Iterator["Program"]:
        """Itself and all below it, each once, however often it is called."""
        pending, seen = [self], {self}
        while pending:
            yield (program := pending.pop())
            pending += (callee for callee in program.callees.values() if callee not in seen)
            seen.update(program.callees.values())


def compile_program(
    ref: VersionRef, canvas: Canvas, catalog: Catalog, limits: Limits | None, *, was_published: bool = False
) -> Program:
    """Raises InvalidCanvas. Without limits it checks nothing: no later rule may stop an accepted run."""
    flow = Flow(canvas, catalog)
    if limits and (errors := errors_in(validate_with_callees(flow, limits, was_published=was_published))):
        raise InvalidCanvas(ref, errors)
    compiled: dict[tuple[int, str], Program] = {}

    def build(own: VersionRef, caller: Flow) -> Program:
        known, called = caller.catalog, sorted(callees(caller.canvas))
        for name in (name for name in called if (id(known), name) not in compiled):
            callee = Flow(known.workflows[name], known.within(name))
            compiled[id(known), name] = build(VersionRef(name, known.versions[name]), callee)
        return Program(own, caller, {name: compiled[id(known), name] for name in called})

    return build(ref, flow)
