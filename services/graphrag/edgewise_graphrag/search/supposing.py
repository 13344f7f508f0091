"""Answers "what happens if" by walking a workflow with the inputs that are given, and no others.

A node that the walk computes is computed, if it reads only what is known. Any other may take every outcome.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice, product

from edgewise.models.common import Notice
from edgewise.models.queries import Plan, Supposition
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.lineage import fields_of
from edgewise_core.analysis.sources import Sources
from edgewise_core.canvas import ERROR, Edge
from edgewise_core.language.scope import REVISION
from edgewise_core.language.tables.firing import Firing
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.compiled import CompiledNode, NodeTrees
from edgewise_core.values import Json, NodeFailure
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Meter
from edgewise_core.values.paths import MISSING, NotationError, Path, follow
from edgewise_graphrag.search import ranges
from edgewise_graphrag.search.candidates import facts_at
from edgewise_graphrag.search.scope import Hit, Ref, Scope
from edgewise_graphrag.selecting.wording import suppositions

_MOST_WALKS = 200


class _Unknown(Exception):
    """A value was read that does not follow from what is supposed."""


@dataclass(slots=True)
class _Known:
    values: dict[str, Json]
    """By the path of an input, or of a node's outputs."""
    is_binary: bool
    meter: Meter = field(default_factory=lambda: Meter(Limits()))
    revision: int = REVISION
    errors: list[str] = field(default_factory=list)
    firings: list[Firing] = field(default_factory=list)
    hidden: set[str] = field(default_factory=set)

    def read(self, path: Path) -> Json:
        if str(path) in self.hidden:
            raise _Unknown
        for length in range(len(path.parts) + 1):
            if (value := self.values.get(str(Path(path.root, path.parts[:length])), MISSING)) is not MISSING:
                return follow(value, path.parts[length:])
        raise _Unknown


@dataclass(slots=True)
class _Course:
    """What can happen, over all the values that were tried."""

    edges: dict[str, Edge] = field(default_factory=dict)
    decided: set[str] = field(default_factory=set)
    undecided: set[str] = field(default_factory=set)
    failing: set[str] = field(default_factory=set)


async def what_if(scope: Scope, plan: Plan, kind: str) -> list[Hit]:
    """The branches that the suppositions decide come first, and then what follows them."""
    if not (scope.workflow_id and scope.version):
        scope.warnings.append(
            Notice(code="undecided", message="Say which workflow is meant, with workflow_id.")
        )
        return []
    async with scope.parts.database.session() as session:
        canvas = await scope.parts.versions.canvas(session, scope.tenant_id, scope.workflow_id, scope.version)
        catalog = await scope.parts.versions.catalog(session, scope.tenant_id, canvas, scope.workflow_id)
    flow = await asyncio.to_thread(Flow, canvas, catalog)
    course, supposed = await asyncio.to_thread(_course, flow, plan.suppose), suppositions(plan.suppose)
    for nodes, code, words in (
        (course.failing, "would_fail", f"If {supposed}, a run can fail at"),
        (course.undecided, "undecided", "Every outcome is counted where it takes more to decide:"),
    ):
        if nodes and (course.decided or code == "would_fail"):
            titles = ", ".join(sorted(flow.nodes[node].title for node in nodes))[:500]
            scope.warnings.append(Notice(code=code, message=f"{words} {titles}."))
    if not (course.decided or course.failing):
        scope.warnings.append(
            Notice(code="undecided", message=f"No branch is decided by knowing that {supposed}.")
        )
        return []
    after, edges = set(course.decided), []
    for edge in course.edges.values():
        if edge.source in after:
            after.add(edge.target)
            edges.append(edge)
    keys = list(dict.fromkeys(edge.target if kind == "node" else str(edge.id) for edge in edges))
    rows = {row.key: row for row in await facts_at(scope, kind, {(scope.workflow_id, key) for key in keys})}
    return [Hit(Ref.to(rows[key]), f"It can be reached if {supposed}.") for key in keys if key in rows]


def _course(flow: Flow, supposed: list[Supposition]) -> _Course:
    course, sources = _Course(), Sources(flow)
    trees = {node.id: found for node in flow.steps_in[None] if (found := _trees(node, sources))}
    schemas = {str(path): schema for path, schema in fields_of(flow).items()}
    tried: dict[str, list[Json]] = {each.field: [each.value] for each in supposed if each.op == "eq"}
    hidden = defaultdict[str, set[str]](set)
    for name in {each.field for each in supposed} - tried.keys():
        compared = set[Decimal]()
        for node in map(flow.nodes.__getitem__, trees):
            if (numbers := _thresholds(node, NodeTrees.of(node, sources), name)) is None:
                hidden[node.id].add(name)
            compared |= numbers or set()
        bounds = [each for each in supposed if each.field == name]
        tried[name] = ranges.samples(bounds, schemas.get(name, {}), compared)
    compiled = {node_id: CompiledNode(flow.nodes[node_id], own) for node_id, own in trees.items()}
    trials = list(islice(product(*tried.values()), _MOST_WALKS + 1))
    for values in trials if len(trials) <= _MOST_WALKS else ():
        known = _Known(dict(zip(tried, values, strict=True)), flow.canvas.numbers == "binary")
        _walk(flow, compiled, hidden, known, course)
    place = {node.id: number for number, node in enumerate(_in_order(flow))}
    course.edges = dict(sorted(course.edges.items(), key=lambda item: place[item[1].source]))
    return course


def _trees(node: TypedNode, sources: Sources) -> NodeTrees | None:
    with suppress(NotationError):  # validation reports it
        return NodeTrees.with_tables(node, sources) if node.pure_config else None
    return None


def _thresholds(node: TypedNode, trees: NodeTrees, name: str) -> set[Decimal] | None:
    if trees.outcome is None:  # its settings have no tree to look into
        return None if any(ranges.holds(read.path, name) for _, read in node.reads) else set()
    return ranges.thresholds(filter(None, [*trees.inputs.values(), trees.outputs, trees.outcome]), name)


def _in_order(flow: Flow) -> Iterator[TypedNode]:
    waiting = {node.id: len(flow.incoming[node.id]) for node in flow.steps_in[None]}
    ready = [node for node, count in waiting.items() if not count]
    while ready:
        yield flow.nodes[node := ready.pop(0)]
        for edge in flow.outgoing[node]:
            if edge.target in waiting:
                waiting[edge.target] -= 1
                ready += [] if waiting[edge.target] else [edge.target]


def _walk(
    flow: Flow, compiled: dict[str, CompiledNode], hidden: dict[str, set[str]], known: _Known, course: _Course
) -> None:
    """`hidden` has, by node, the inputs whose range no few values can stand for there."""
    taken: set[str] = set()
    for node in _in_order(flow):
        arrived = [edge.id in taken for edge in flow.incoming[node.id]]
        if not (all(arrived) if node.node.join == "all" else any(arrived) or node.id in flow.entries[None]):
            continue
        known.hidden = hidden.get(node.id, set())
        finished, edges = _computed(compiled.get(node.id), known), flow.outgoing[node.id]
        is_a_fork = len(node.outcomes or {edge.outcome for edge in edges}) > 1
        if finished is None:
            course.undecided |= {node.id} if is_a_fork else set()
        else:
            edges = [edge for edge in edges if flow.takes(edge, finished.outcome)]
            course.decided |= {node.id} if is_a_fork else set()
            course.failing |= {node.id} if finished.outcome == ERROR and not edges else set()
            if finished.outcome != ERROR:
                known.values[str(Path.of("nodes", node.id))] = finished.outputs
        taken.update(str(edge.id) for edge in edges)
        course.edges |= {str(edge.id): edge for edge in edges}


def _computed(compiled: CompiledNode | None, known: _Known) -> Finished | None:
    if not (compiled and compiled.run):
        return None
    try:
        return compiled.run({name: evaluate(known, {}) for name, evaluate in compiled.inputs}, known)
    except (_Unknown, NotationError):
        return None
    except NodeFailure:
        return Finished(outcome=ERROR)
