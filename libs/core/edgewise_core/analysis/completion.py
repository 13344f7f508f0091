"""Fills in what an author left out: edge ids, bindings and wording. `marks` keeps track of which is which."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import TypeVar

from edgewise_core.analysis.bindings import Binder, Tie, unbound_inputs
from edgewise_core.analysis.compatibility import incompatibilities
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.relations import describe_edge
from edgewise_core.analysis.sources import Sources
from edgewise_core.canvas import ERROR, OK, Canvas, Edge, Node
from edgewise_core.canvas.marks import INPUTS, fingerprint
from edgewise_core.language.expressions import Expression
from edgewise_core.nodes.catalog import Catalog
from edgewise_core.values import JsonObject
from edgewise_core.values.model import is_name

_Part = TypeVar("_Part", Node, Edge)
_PROSE_FIELDS = ("relation_label", "relation_wording", "metadata")
_RELATION_FIELDS = ("relation_type", *_PROSE_FIELDS)
_DERIVABLE = {Node: ("label", "parent"), Edge: ("outcome", *_RELATION_FIELDS)}


def complete(canvas: Canvas, catalog: Catalog, previous: Canvas | None = None) -> Canvas:
    """`previous` is the version that this canvas replaces."""
    previous = previous or Canvas()
    earlier_nodes = {node.id: node for node in previous.nodes}
    earlier_edges = {edge.id: edge for edge in previous.edges}
    # A client that hands our wording back without its marks has dropped those of the nodes too.
    # Otherwise a node without marks was written by hand, and all that it says is the author's.
    drops_marks = any(_marks_dropped(edge, earlier_edges.get(edge.id)) for edge in canvas.edges)

    def authored(node: Node) -> Node:
        lost = earlier_nodes[node.id].derived if drops_marks and node.id in earlier_nodes else None
        return _fill_from_drawing(_without_derived(node, lost if node.derived is None else node.derived))

    nodes = {node.id: authored(node) for node in canvas.nodes}

    def routed(edge: Edge) -> Edge:
        marks = _marks_dropped(edge, earlier_edges.get(edge.id)) or edge.derived
        return _fill_outcome(_without_derived(edge, marks), nodes[edge.source], catalog)

    # An edge without an id is matched by its route, and only then can be compared with its earlier self.
    routes = [edge if edge.id else routed(edge) for edge in canvas.edges]
    edges = [
        routed(edge if edge.id else edge.model_copy(update={"id": edge_id}))
        for edge, edge_id in zip(canvas.edges, _edge_ids(routes, previous.edges), strict=True)
    ]

    flow = Flow(canvas.model_copy(update={"nodes": list(nodes.values()), "edges": edges}), catalog)
    if bound := dict(_bound_nodes(flow)):
        flow = Flow(flow.canvas.model_copy(update={"nodes": list((nodes | bound).values())}), catalog)
    return flow.canvas.model_copy(update={"edges": list(_worded_edges(flow))})


def complete_with(
    canvas: Canvas,
    catalog: Catalog,
    additions: Sequence[tuple[Edge, Mapping[str, Expression]]],
    previous: Canvas | None = None,
) -> Canvas:
    """Adds edges, each with bindings for its target. A binding is used only where none can be derived."""
    edges = [*canvas.edges, *(edge for edge, _ in additions)]
    canvas = complete(canvas.model_copy(update={"edges": edges}), catalog, previous)
    nodes = {node.id: node for node in canvas.nodes}
    is_settled = True
    for edge, bindings in additions:
        target = nodes[edge.target]
        if lacking := {name: source for name, source in bindings.items() if name not in target.inputs}:
            nodes[target.id] = target.model_copy(update={"inputs": target.inputs | lacking})
            is_settled = False
    return (
        canvas if is_settled else complete(canvas.model_copy(update={"nodes": list(nodes.values())}), catalog)
    )


def as_authored(canvas: Canvas) -> Canvas:
    """Without the fields that `complete` filled in. Edges keep their ids."""
    nodes = [_without_derived(node, node.derived) for node in canvas.nodes]
    edges = [_without_derived(edge, edge.derived) for edge in canvas.edges]
    return canvas.model_copy(update={"nodes": nodes, "edges": edges})


def _marks_dropped(edge: Edge, earlier: Edge | None) -> dict[str, str] | None:
    """The earlier edge's marks, if this is a copy of it that lacks them."""
    marks = earlier.derived if earlier and edge.derived is None else None
    is_copy = marks and any(marks.get(name) == fingerprint(getattr(edge, name)) for name in _PROSE_FIELDS)
    return marks if is_copy else None


def _without_derived(part: _Part, marks: dict[str, str] | None) -> _Part:
    """Without the fields that came back as they were derived."""
    if marks is None:
        return part
    cleared: JsonObject = {
        name: None
        for name in _DERIVABLE[type(part)]
        if name in marks and marks[name] == fingerprint(getattr(part, name))
    }
    if isinstance(part, Node):
        cleared["inputs"] = {
            port: expression
            for port, expression in part.inputs.items()
            if marks.get(INPUTS + port) != fingerprint(expression)
        }
    return part.model_copy(update=cleared | {"derived": None})


def _filled(part: _Part, offered: JsonObject) -> _Part:
    """With those of the offered fields that it lacks."""
    fields = {
        name: value for name, value in offered.items() if value is not None and getattr(part, name) is None
    }
    if not fields:
        return part
    marks = {name: fingerprint(value) for name, value in fields.items()}
    return part.model_copy(update=fields | {"derived": (part.derived or {}) | marks})


def _fill_from_drawing(node: Node) -> Node:
    label = (node.data or {}).get("label")
    return _filled(node, {"label": label if isinstance(label, str) else None, "parent": node.parent_id})


def _fill_outcome(edge: Edge, source: Node, catalog: Catalog) -> Edge:
    handle = edge.source_handle
    if handle is None or not is_name(handle):
        return edge
    # On a node that does not branch, a handle such as "right" only says where the line is drawn from.
    if handle != ERROR and catalog.resolve(source).outcomes == (OK,):
        return edge
    return _filled(edge, {"outcome": handle})


def _edge_ids(edges: list[Edge], earlier: list[Edge]) -> Iterator[str | None]:
    claimed = {edge.id for edge in edges}
    taken = claimed | {edge.id for edge in earlier}
    unclaimed = defaultdict(list)
    for edge in reversed(earlier):
        if edge.id not in claimed:
            unclaimed[edge.route].append(edge.id)
    attempts: dict[tuple[str, str | None, str], Iterator[int]] = defaultdict(count)
    for edge in edges:
        if edge.id is not None:
            yield edge.id
        elif unclaimed[edge.route]:
            yield unclaimed[edge.route].pop()
        else:
            new_ids = (f"e_{fingerprint([*edge.route, attempt])}" for attempt in attempts[edge.route])
            edge_id = next(new_id for new_id in new_ids if new_id not in taken)
            taken.add(edge_id)
            yield edge_id


def _bound_nodes(flow: Flow) -> Iterator[tuple[str, Node]]:
    binder = Binder(flow)
    for step in flow.steps:
        found = {name: binder.bind(step.id, name, port) for name, port in unbound_inputs(step).items()}
        bindings = {name: source for name, source in found.items() if source and not isinstance(source, Tie)}
        if bindings:
            marks = {INPUTS + name: fingerprint(source) for name, source in bindings.items()}
            update = {"inputs": step.node.inputs | bindings, "derived": (step.node.derived or {}) | marks}
            yield step.id, step.node.model_copy(update=update)


def _worded_edges(flow: Flow) -> Iterator[Edge]:
    mismatches = {found.edge.id: found for found in incompatibilities(flow)}
    sources = Sources(flow)
    for edge in flow.canvas.edges:
        relation = describe_edge(
            edge, sources.typed(flow.nodes[edge.source]), flow.nodes[edge.target], mismatches.get(edge.id)
        )
        yield _filled(edge, {name: getattr(relation, name) for name in _RELATION_FIELDS})
