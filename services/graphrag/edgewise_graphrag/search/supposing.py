"""Answers "what happens if" by walking a workflow with the inputs that are given, and no others.

A node that the walk computes is computed, if it reads only what is known. Any other may take every outcome.
"""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise, product

from edgewise.models.common import Notice
from edgewise.models.queries import Plan, Supposition
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.sources import Sources
from edgewise_core.canvas import ERROR, Edge
from edgewise_core.language.scope import REVISION
from edgewise_core.language.tables.firing import Firing
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.compiled import CompiledNode, NodeTrees
from edgewise_core.values import Json, NodeFailure, canonical
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Meter
from edgewise_core.values.paths import MISSING, NotationError, Path, follow
from edgewise_graphrag.search.candidates import facts_at
from edgewise_graphrag.search.scope import Hit, Ref, Scope
from edgewise_graphrag.selecting.conditions import OPERATORS
from edgewise_graphrag.selecting.wording import suppositions

_MOST_WALKS = 200
_NUMBER = re.compile(r"-?\d{1,15}(?:\.\d{1,15})?")
_FAR = 10**15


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

    def read(self, path: Path) -> Json:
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
    course, fields = _Course(), list(dict.fromkeys(each.field for each in supposed))
    samples = [_samples(flow, [each for each in supposed if each.field == name]) for name in fields]
    trials = list(islice(product(*samples), _MOST_WALKS + 1))
    is_exact = len(trials) == 1
    for values in trials if len(trials) <= _MOST_WALKS else ():
        _walk(
            flow,
            _Known(dict(zip(fields, values, strict=True)), flow.canvas.numbers == "binary"),
            course,
            keeps_outputs=is_exact,
        )
    place = {node.id: number for number, node in enumerate(_in_order(flow))}
    course.edges = dict(sorted(course.edges.items(), key=lambda item: place[item[1].source]))
    return course


def _samples(flow: Flow, bounds: list[Supposition]) -> list[Json]:
    """For a range: a value at and between the numbers that the nodes which read the field compare with."""
    if exact := [each.value for each in bounds if each.op == "eq"]:
        return exact[:1]
    readers = (
        node for node in flow.steps if any(str(read.path) == bounds[0].field for _, read in node.reads)
    )
    stated = {float(text) for node in readers for text in _NUMBER.findall(canonical(node.node.config))}
    marks = sorted(stated | {float(each.value) for each in bounds} | {-_FAR, _FAR})
    values = sorted([*marks, *((low + high) / 2 for low, high in pairwise(marks))])
    return [value for value in values if all(OPERATORS[each.op](value, each.value) for each in bounds)]


def _in_order(flow: Flow) -> Iterator[TypedNode]:
    waiting = {node.id: len(flow.incoming[node.id]) for node in flow.steps_in[None]}
    ready = [node for node, count in waiting.items() if not count]
    while ready:
        yield flow.nodes[node := ready.pop(0)]
        for edge in flow.outgoing[node]:
            if edge.target in waiting:
                waiting[edge.target] -= 1
                ready += [] if waiting[edge.target] else [edge.target]


def _walk(flow: Flow, known: _Known, course: _Course, *, keeps_outputs: bool) -> None:
    """A few values stand for a range only where it is compared as it is, so then no result is kept."""
    taken: set[str] = set()
    for node in _in_order(flow):
        arrived = [edge.id in taken for edge in flow.incoming[node.id]]
        if not (all(arrived) if node.node.join == "all" else any(arrived) or node.id in flow.entries[None]):
            continue
        finished, edges = _computed(node, Sources(flow), known), flow.outgoing[node.id]
        is_a_fork = len(node.outcomes or {edge.outcome for edge in edges}) > 1
        if finished is None:
            course.undecided |= {node.id} if is_a_fork else set()
        else:
            edges = [edge for edge in edges if flow.takes(edge, finished.outcome)]
            course.decided |= {node.id} if is_a_fork else set()
            course.failing |= {node.id} if finished.outcome == ERROR and not edges else set()
            if keeps_outputs and finished.outcome != ERROR:
                known.values[str(Path.of("nodes", node.id))] = finished.outputs
        taken.update(str(edge.id) for edge in edges)
        course.edges |= {str(edge.id): edge for edge in edges}


def _computed(node: TypedNode, sources: Sources, known: _Known) -> Finished | None:
    if node.pure_config is None:
        return None
    try:
        compiled = CompiledNode(node, NodeTrees.with_tables(node, sources))
        inputs = {name: evaluate(known, {}) for name, evaluate in compiled.inputs}
        return compiled.run(inputs, known) if compiled.run else None
    except (_Unknown, NotationError):
        return None
    except NodeFailure:
        return Finished(outcome=ERROR)
