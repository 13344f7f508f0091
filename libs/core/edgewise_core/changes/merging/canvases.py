"""Merges two canvases that were made from the same one, by node, edge, field and rule."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from functools import partial
from typing import NamedTuple

from pydantic import ValidationError

from edgewise_core.canvas import Canvas
from edgewise_core.canvas.marks import INPUTS, intact_marks
from edgewise_core.changes.diff import EDGE_DRAWING
from edgewise_core.changes.editing.draft import PARENT_FIELDS
from edgewise_core.changes.fields import without
from edgewise_core.changes.merging.names import readers, under_same_names
from edgewise_core.changes.merging.tables import TableMerger
from edgewise_core.changes.merging.values import (
    MergeConflict,
    Merger,
    Place,
    Resolution,
    ResolutionError,
    Three,
    same,
)
from edgewise_core.changes.renames import NODE_DRAWING, route_of, with_nodes_renamed
from edgewise_core.values import Json, JsonObject, canonical
from edgewise_core.values.model import faults
from edgewise_core.values.paths import MISSING, pointer

_MINOR = {"nodes": NODE_DRAWING | {"sorts_as"}, "edges": EDGE_DRAWING - {"sourceHandle"}}
"""Never a conflict."""


class Conflicting(Exception):
    def __init__(self, conflicts: list[MergeConflict]) -> None:
        self.conflicts = conflicts


class Merged(NamedTuple):
    canvas: Canvas
    is_complete: bool
    """It is one of the two sides. Any other lacks what the server derives."""


def merge(base: Canvas, ours: Canvas, theirs: Canvas, resolutions: Mapping[str, Resolution]) -> Merged:
    """All three are complete. Raises Conflicting, or ResolutionError."""
    merger, documents = TableMerger(resolutions), Three(base, ours, theirs).map(Canvas.model_dump)
    if documents.is_contested:
        merged = Merged(_woven(merger, documents), is_complete=False)
    else:
        merged = Merged(ours if documents.changed is documents.ours else theirs, is_complete=True)
    if merger.unused:
        try:
            merge(base, ours, theirs, {})
        except Conflicting as first:  # one resolution may have made another needless
            for conflict in first.conflicts:
                merger.unused.pop(conflict.pointer, None)
    if merger.unused:
        raise ResolutionError(f"There is no conflict at {next(iter(merger.unused))[:300]}")
    return merged


def _woven(merger: Merger, documents: Three) -> Canvas:
    canvases, renamed, settled = under_same_names(merger, documents)
    routes = canvases.map(lambda canvas: {edge["id"]: route_of(edge) for edge in canvas["edges"]})
    canvases = canvases.map(_authored)
    nodes, edges = (
        canvases.at(kind).map(lambda parts: {part["id"]: part for part in parts})
        for kind in ("nodes", "edges")
    )
    merged_nodes = merger.keyed(nodes, ("nodes",), partial(_node, merger, canvases.map(_uses), renamed))
    edges = _between(edges, nodes, merged_nodes)
    merged_edges = merger.keyed(edges, ("edges",), partial(_edge, merger, routes))
    document = merger.fields(canvases.map(lambda canvas: without(canvas, "nodes", "edges")), ())
    if merger.conflicts:
        raise Conflicting(merger.conflicts)
    document |= {"nodes": list(merged_nodes.values()), "edges": list(merged_edges.values())}
    try:
        canvas = Canvas.model_validate(document)
        return Canvas.model_validate(with_nodes_renamed(canvas.model_dump(), settled)) if settled else canvas
    except ValidationError as error:
        place, why = next(faults(error.errors()))
        raise ResolutionError(f"The result would be malformed at {pointer(place)}: {why}") from None


def _authored(canvas: JsonObject) -> JsonObject:
    """Without what the server derived, as that follows from the rest."""

    def authored(part: JsonObject) -> JsonObject:
        marks = intact_marks(part)
        fields = without(part, "derived", "inputs", *marks)
        inputs = {name: each for name, each in part.get("inputs", {}).items() if INPUTS + name not in marks}
        return fields | {"inputs": inputs} if inputs else fields

    return canvas | {kind: list(map(authored, canvas[kind])) for kind in ("nodes", "edges")}


def _uses(canvas: JsonObject) -> defaultdict[str, set[Hashable]]:
    """By node: its edges, and whatever reads it or lies in it."""
    uses: defaultdict[str, set[Hashable]] = defaultdict(set)
    for place, node_ids in readers(canvas).items():
        if place[0] == "nodes" and place[1:]:
            uses[place[1]] |= node_ids
    for edge in canvas["edges"]:
        for end in ("source", "target"):
            uses[edge[end]].add(canonical(_major(edge, "edges")))
    for node in canvas["nodes"]:
        for field in PARENT_FIELDS & node.keys():
            uses[node[field]].add(node["id"])
    if "entry" in canvas["contract"]:
        uses[canvas["contract"]["entry"]].add(None)
    return uses


def _major(part: JsonObject, kind: str) -> JsonObject:
    return without(part, *_MINOR[kind])


def _node(merger: Merger, uses: Three, renamed: set[str], three: Three, at: Place) -> Json:
    node_id = at[-1]
    if three.is_removed:
        keeper = uses.theirs if three.ours is MISSING else uses.ours
        if node_id in renamed or keeper[node_id] - uses.base[node_id]:
            return merger.whole(three, at, "One side removed it, and the other renamed it or built on it.")
    # The settings of one type mean nothing to another.
    settings = three.map(lambda node: [node.get(field) for field in ("type", "config", "inputs")])
    is_retyped = not same(*three.at("type")[1:])
    return _part(merger, three, at, is_torn=is_retyped and settings.is_contested)


def _edge(merger: Merger, routes: Three, three: Three, at: Place) -> Json:
    if three.base is MISSING and MISSING not in three[1:]:  # the same route, which both added
        three = three._replace(base={})
    return _part(merger, three, at, is_torn=routes.at(at[-1]).map(list).is_contested)


def _part(merger: Merger, three: Three, at: Place, *, is_torn: bool) -> Json:
    """With `is_torn`, its fields cannot come from different sides."""
    if not three.is_contested:
        return three.changed
    major = three.map(partial(_major, kind=at[0]))
    if is_torn or MISSING in three:
        if major.is_contested:
            return merger.whole(three, at)
        return three.ours if major.changed is major.ours else three.theirs

    def field(values: Three, place: Place) -> Json:
        return values.changed if place[-1] in _MINOR[at[0]] else merger.value(values, place)

    return merger.keyed(three, at, field)


def _between(edges: Three, nodes: Three, kept: JsonObject) -> Three:
    """An edge goes with a node, and comes back with one that a resolution keeps."""

    def of_side(own: JsonObject, own_nodes: JsonObject) -> JsonObject:
        gone = {*kept} - own_nodes.keys()
        if any(node_id in nodes.base for node_id in gone):
            own = {
                edge_id: edge
                for edge_id, edge in edges.base.items()
                if edge_id in own or gone & {edge["source"], edge["target"]}
            } | own
        return {key: edge for key, edge in own.items() if edge["source"] in kept and edge["target"] in kept}

    return Three(edges.base, of_side(edges.ours, nodes.ours), of_side(edges.theirs, nodes.theirs))
