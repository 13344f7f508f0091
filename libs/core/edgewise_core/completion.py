"""Fills in what an author left out: edge ids, bindings and wording.

Each field that is filled in gets a fingerprint in its node's or edge's `derived`. A field that comes back
with that fingerprint is worked out afresh, so it follows later edits; one that comes back changed is the
author's. The fingerprints travel with the canvas, so this also holds for a stale copy or an exported one.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import TypeVar

from pydantic import BaseModel

from edgewise_core.bindings import Binder, Tie, unbound_inputs
from edgewise_core.canvas import ERROR, OK, Canvas, Edge, Node
from edgewise_core.catalog import Catalog
from edgewise_core.compatibility import incompatibilities
from edgewise_core.expressions import Expression
from edgewise_core.flow import Flow
from edgewise_core.model import is_name
from edgewise_core.relations import describe_edge
from edgewise_core.values import Json, JsonObject, canonical

_Part = TypeVar("_Part", Node, Edge)
_INPUTS = "inputs."
_RELATION_FIELDS = ("relation_type", "relation_label", "relation_wording", "metadata")
_DERIVABLE = {Node: ("label", "parent"), Edge: ("outcome", *_RELATION_FIELDS)}


def complete(canvas: Canvas, catalog: Catalog, previous: Canvas | None = None) -> Canvas:
    """`previous` is the version that this canvas replaces."""
    previous = previous or Canvas()
    earlier_nodes = {node.id: node for node in previous.nodes}
    earlier_edges = {edge.id: edge for edge in previous.edges}

    nodes = {
        node.id: _fill_from_drawing(_authored(node, earlier_nodes.get(node.id))) for node in canvas.nodes
    }

    def routed(edge: Edge) -> Edge:
        return _fill_outcome(_authored(edge, earlier_edges.get(edge.id)), nodes[edge.source], catalog)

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


def _fingerprint(value: Json) -> str:
    plain = value.model_dump() if isinstance(value, BaseModel) else value
    return hashlib.blake2b(canonical(plain).encode(), digest_size=4).hexdigest()


def _authored(part: _Part, earlier: _Part | None) -> _Part:
    """Without the fields that came back as they were derived."""
    marks = part.derived if part.derived is not None else earlier and earlier.derived
    if not marks and part.derived is None:
        return part
    marks = marks or {}
    cleared: JsonObject = {
        name: None
        for name in _DERIVABLE[type(part)]
        if name in marks and marks[name] == _fingerprint(getattr(part, name))
    }
    if isinstance(part, Node):
        cleared["inputs"] = {
            port: expression
            for port, expression in part.inputs.items()
            if marks.get(_INPUTS + port) != _fingerprint(expression)
        }
    return part.model_copy(update=cleared | {"derived": None})


def _filled(part: _Part, offered: JsonObject) -> _Part:
    """With those of the offered fields that it lacks."""
    fields = {
        name: value for name, value in offered.items() if value is not None and getattr(part, name) is None
    }
    if not fields:
        return part
    marks = {name: _fingerprint(value) for name, value in fields.items()}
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
            new_ids = (f"e_{_fingerprint([*edge.route, attempt])}" for attempt in attempts[edge.route])
            edge_id = next(new_id for new_id in new_ids if new_id not in taken)
            taken.add(edge_id)
            yield edge_id


def _bound_nodes(flow: Flow) -> Iterator[tuple[str, Node]]:
    binder = Binder(flow)
    for step in flow.steps:
        found = {name: binder.bind(step.id, name, port) for name, port in unbound_inputs(step).items()}
        bindings = {name: source for name, source in found.items() if source and not isinstance(source, Tie)}
        if bindings:
            marks = {_INPUTS + name: _fingerprint(source) for name, source in bindings.items()}
            update = {"inputs": step.node.inputs | bindings, "derived": (step.node.derived or {}) | marks}
            yield step.id, step.node.model_copy(update=update)


def _worded_edges(flow: Flow) -> Iterator[Edge]:
    mismatches = {found.edge.id: found for found in incompatibilities(flow)}
    for edge in flow.canvas.edges:
        relation = describe_edge(
            edge, flow.nodes[edge.source], flow.nodes[edge.target], mismatches.get(edge.id)
        )
        yield _filled(edge, {name: getattr(relation, name) for name in _RELATION_FIELDS})
