"""Answers "what happens if" by walking a workflow with the inputs that are given, and no others.

A node that the walk computes is computed, if it reads only what is known. Any other may take every outcome.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice, product

from edgewise.models.common import Notice
from edgewise.models.queries import FoundRule, Plan, Supposition
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.lineage import fields_of
from edgewise_core.analysis.sources import Sources
from edgewise_core.canvas import ERROR, Edge
from edgewise_core.language import tree as t
from edgewise_core.language.scope import REVISION
from edgewise_core.language.tables.firing import Firing
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.condition import Choice
from edgewise_core.nodes.decision_table import DecisionTable
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.compiled import CompiledNode, NodeTrees
from edgewise_core.values import Json, JsonObject, NodeFailure
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Meter
from edgewise_core.values.paths import MISSING, NotationError, Path, follow
from edgewise_graphrag.index.describing import rule_in_words, shows_its_cells
from edgewise_graphrag.search import ranges
from edgewise_graphrag.search.candidates import facts_at
from edgewise_graphrag.search.consulting import PartialChoice, PartialTable
from edgewise_graphrag.search.scope import Hit, Ref, Scope
from edgewise_graphrag.selecting.wording import suppositions
from edgewise_platform.redaction import redacted_json

_MOST_WALKS = 200
_MOST_RULES = 20


class _Unknown(Exception):
    """A value was read that does not follow from what is supposed."""


_PASSED_OVER = (_Unknown, NotationError, NodeFailure)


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
    rules: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By decision table: the rules that can fire."""
    outputs: dict[str, JsonObject | None] = field(default_factory=dict)
    """By decision table. None unless they are known, and the same for every value."""


async def what_if(scope: Scope, plan: Plan, kind: str, *, with_tables: bool) -> list[Hit]:
    """The tables and branches that the suppositions decide come first, and then what follows them."""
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
    if any(len(each) > _MOST_RULES for each in course.rules.values()):
        message = f"More rules can fire than the {_MOST_RULES} that are listed for a table."
        scope.warnings.append(Notice(code="undecided", message=message))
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
    hits = [Hit(Ref.to(rows[key]), f"It can be reached if {supposed}.") for key in keys if key in rows]
    places = {(scope.workflow_id, key) for key in course.rules if with_tables}
    tables = {row.key: Ref.to(row) for row in await facts_at(scope, "node", places)} if places else {}
    return [
        *(
            Hit(tables[key], f"It is consulted if {supposed}.", extra=_consulted(flow.nodes[key], course))
            for key in course.rules
            if key in tables
        ),
        *(hit for hit in hits if hit.ref not in tables.values()),
    ]


def _consulted(node: TypedNode, course: _Course) -> dict[str, object]:
    table = node.config
    assert isinstance(table, DecisionTable)  # noqa: S101 - see _course
    fired = [rule for rule in table.rules if rule.id in course.rules[node.id]]
    return {
        "rules": [FoundRule(id=rule.id, text=rule_in_words(table, rule)) for rule in fired[:_MOST_RULES]],
        "outputs": redacted_json(course.outputs[node.id]) if shows_its_cells(table, fired) else None,
    }


def _course(flow: Flow, supposed: list[Supposition]) -> _Course:
    course, sources = _Course(), Sources(flow)
    trees = {node.id: found for node in flow.steps_in[None] if (found := _trees(node, sources))}
    schemas = {str(path): schema for path, schema in fields_of(flow).items()}
    tried: dict[str, list[Json]] = {each.field: [each.value] for each in supposed if each.op == "eq"}
    hidden = defaultdict[str, set[str]](set)
    for name in {each.field for each in supposed} - tried.keys():
        compared = set[Decimal]()
        for node in map(flow.nodes.__getitem__, trees):
            if (numbers := _thresholds(node, trees[node.id], name)) is None:
                hidden[node.id].add(name)
            compared |= numbers or set()
        bounds = [each for each in supposed if each.field == name]
        tried[name] = ranges.samples(bounds, schemas.get(name, {}), compared)
    compiled = {node_id: CompiledNode(flow.nodes[node_id], own) for node_id, own in trees.items()}
    tables = {
        node_id: PartialTable(part, _PASSED_OVER)
        for node_id, own in trees.items()
        if own.outputs and isinstance(flow.nodes[node_id].config, DecisionTable)
        for part in islice((each for each in t.parts_in(own.outputs) if isinstance(each, t.Table)), 1)
    }
    choices = {
        node_id: PartialChoice(own.outcome, _PASSED_OVER)
        for node_id, own in trees.items()
        if isinstance(own.outcome, t.If) and isinstance(flow.nodes[node_id].config, Choice) and not own.inputs
    }
    trials = list(islice(product(*tried.values()), _MOST_WALKS + 1))
    for values in trials if len(trials) <= _MOST_WALKS else ():
        known = _Known(dict(zip(tried, values, strict=True)), flow.canvas.numbers == "binary")
        _walk(flow, compiled, tables | choices, hidden, known, course)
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
    flow: Flow,
    compiled: dict[str, CompiledNode],
    partial: Mapping[str, PartialTable | PartialChoice],
    hidden: dict[str, set[str]],
    known: _Known,
    course: _Course,
) -> None:
    """`hidden` has, by node, the inputs whose range no few values can stand for there."""
    taken: set[str] = set()
    for node in _in_order(flow):
        arrived = [edge.id in taken for edge in flow.incoming[node.id]]
        if not (all(arrived) if node.node.join == "all" else any(arrived) or node.id in flow.entries[None]):
            continue
        known.hidden, known.firings = hidden.get(node.id, set()), []
        finished, edges = _computed(compiled.get(node.id), known), flow.outgoing[node.id]
        is_a_fork = len(node.outcomes or {edge.outcome for edge in edges}) > 1
        if isinstance(part := partial.get(node.id), PartialTable):
            _consult(node.id, part, finished, known, course)
        if finished is None and isinstance(part, PartialChoice):
            outcomes = part.possible(known)
            left = [edge for edge in edges if any(flow.takes(edge, each) for each in (*outcomes, ERROR))]
            course.decided |= {node.id} if len(left) < len(edges) else set()
            course.undecided |= {node.id} if len(outcomes) > 1 else set()
            edges = left
        elif finished is None:
            course.undecided |= {node.id} if is_a_fork else set()
        else:
            edges = [edge for edge in edges if flow.takes(edge, finished.outcome)]
            course.decided |= {node.id} if is_a_fork else set()
            course.failing |= {node.id} if finished.outcome == ERROR and not edges else set()
            if finished.outcome != ERROR:
                known.values[str(Path.of("nodes", node.id))] = finished.outputs
        taken.update(str(edge.id) for edge in edges)
        course.edges |= {str(edge.id): edge for edge in edges}


def _consult(
    key: str, table: PartialTable, finished: Finished | None, known: _Known, course: _Course
) -> None:
    if finished and finished.outcome == ERROR:
        course.outputs[key] = None
        return
    firing = {row.id: True for each in known.firings for row in each.fired}
    if (fired := firing if finished else table.possible(known)) is None:
        course.undecided.add(key)
        course.outputs[key] = None
        return
    outputs = finished.outputs if finished else None
    course.outputs[key] = outputs if course.outputs.get(key, outputs) == outputs else None
    course.rules[key].update(fired)
    course.decided.add(key)
    course.undecided |= set() if finished or (fired and all(fired.values())) else {key}


def _computed(compiled: CompiledNode | None, known: _Known) -> Finished | None:
    if not (compiled and compiled.run):
        return None
    try:
        return compiled.run({name: evaluate(known, {}) for name, evaluate in compiled.inputs}, known)
    except (_Unknown, NotationError):
        return None
    except NodeFailure:
        return Finished(outcome=ERROR)
