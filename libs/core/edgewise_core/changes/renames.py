"""Finds what was renamed between two canvases, given as JSON, from nothing but the two."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from edgewise_core.canvas.marks import intact_marks, renew_marks
from edgewise_core.changes.aligning import best_pairs, leaves, likeness, unique_pairs
from edgewise_core.changes.editing.draft import PARENT_FIELDS
from edgewise_core.changes.editing.rewriting import rewrite_each, rewrite_node
from edgewise_core.values import JsonObject, canonical
from edgewise_core.values.paths import Path

NODE_DRAWING = frozenset({"position", "width", "height", "measured", "style"})
_NOT_CONTENT = NODE_DRAWING | {"id", "type", "derived", "sorts_as"}
_UNSETTLED = "unsettled"
_MOST_ROUNDS = 12


def node_place(path: Path) -> int | None:
    """Which part of the path is a node's id."""
    if path.root == "nodes" and path.parts:
        return 0
    return 1 if path.root == "context" and path.head == "rounds" and path.parts[1:] else None


def _rewriter(new_ids: Mapping[str, str]) -> Callable[[Path], Path]:
    def rewrite(path: Path) -> Path:
        if (at := node_place(path)) is None or (old := str(path.parts[at])) not in new_ids:
            return path
        return Path(path.root, (*path.parts[:at], new_ids[old], *path.parts[at + 1 :]))

    return rewrite


def _replaced(part: JsonObject, fields: tuple[str, ...], new_ids: Mapping[str, str]) -> JsonObject:
    return part | {field: new_ids[part[field]] for field in fields if part.get(field) in new_ids}


def _renamed_node(node: JsonObject, new_ids: Mapping[str, str]) -> JsonObject:
    renamed = _replaced(rewrite_node(node, _rewriter(new_ids)), ("id", *PARENT_FIELDS), new_ids)
    if "derived" in node:
        renamed["derived"] = dict(node["derived"])
        renew_marks(renamed, intact_marks(node))
    return renamed


def with_nodes_renamed(canvas: JsonObject, new_ids: Mapping[str, str]) -> JsonObject:
    """All at once, so two may swap. Every reference follows."""
    if not (new_ids := {old: new for old, new in new_ids.items() if old != new}):
        return canvas
    contract = _replaced(canvas["contract"], ("entry",), new_ids)
    if "output_bindings" in contract:
        contract["output_bindings"] = rewrite_each(contract["output_bindings"], _rewriter(new_ids))
    return canvas | {
        "contract": contract,
        "nodes": [_renamed_node(node, new_ids) for node in canvas["nodes"]],
        "edges": [_replaced(edge, ("source", "target"), new_ids) for edge in canvas["edges"]],
    }


def route_of(edge: JsonObject) -> tuple[str, str | None, str]:
    return edge["source"], edge.get("outcome"), edge["target"]


def edge_renames(old: list[JsonObject], new: list[JsonObject]) -> dict[str, str]:
    """A canvas that is sent without its edges' ids gets new ones around a renamed node."""
    kept = {edge.get("id") for edge in old} & {edge.get("id") for edge in new}
    gone: defaultdict[Hashable, deque[str]] = defaultdict(deque)
    for edge in old:
        if "id" in edge and edge["id"] not in kept:
            gone[route_of(edge)].append(edge["id"])
    return {
        gone[route_of(edge)].popleft(): edge["id"]
        for edge in new
        if "id" in edge and edge["id"] not in kept and gone[route_of(edge)]
    }


class _Traits(NamedTuple):
    type: str
    content: str
    leaves: set[Hashable]
    neighbours: frozenset[Hashable]


@dataclass
class _Side:
    nodes: dict[str, JsonObject]
    ends: dict[str, list[tuple[str, JsonObject]]]
    """By node, each edge there, and which of its ends is the far one."""

    @classmethod
    def of(cls, canvas: JsonObject) -> "_Side":
        side = cls({node["id"]: node for node in canvas["nodes"]}, defaultdict(list))
        for edge in canvas["edges"]:
            side.ends[edge["source"]].append(("target", edge))
            side.ends[edge["target"]].append(("source", edge))
        return side

    def edge_ids(self, node_id: str, among: set[str]) -> Hashable:
        ends = frozenset((far, edge["id"]) for far, edge in self.ends[node_id] if edge.get("id") in among)
        return (self.nodes[node_id]["type"], ends) if ends else None

    def traits(self, node_id: str, names: Mapping[str, str]) -> _Traits:
        """With other nodes going by `names`, so that their renames make no difference."""
        node = _renamed_node(self.nodes[node_id], names)
        content = {name: value for name, value in node.items() if name not in _NOT_CONTENT}
        neighbours = frozenset(
            (far, edge.get("outcome"), names.get(edge[far], edge[far])) for far, edge in self.ends[node_id]
        )
        return _Traits(node["type"], canonical(content), set(leaves(content)), neighbours)


def node_renames(old: JsonObject, new: JsonObject) -> dict[str, str]:
    """New ids by old. A node is known by its type, with its edges, or its settings and neighbours.

    Where two would fit as well, neither is taken.
    """
    before, after = _Side.of(old), _Side.of(new)
    edge_ids = {edge.get("id") for edge in old["edges"]} & {edge.get("id") for edge in new["edges"]}
    found = _by_edges(before, after, edge_ids)
    for _ in range(_MOST_ROUNDS):  # each pair that is found tells more about its neighbours
        taken = set(found.values())
        gone = [each for each in before.nodes if each not in after.nodes and each not in found]
        come = [each for each in after.nodes if each not in before.nodes and each not in taken]
        if not (gone and come):
            break
        old_names, new_names = dict.fromkeys(gone, _UNSETTLED) | found, dict.fromkeys(come, _UNSETTLED)
        were = {each: before.traits(each, old_names) for each in gone}
        are = {each: after.traits(each, new_names) for each in come}
        if not (pairs := next(filter(None, _by_traits(were, are)), None)):
            break
        found |= pairs
    return found


def _by_edges(before: _Side, after: _Side, edge_ids: set[str]) -> dict[str, str]:
    keyed = ([(each, side.edge_ids(each, edge_ids)) for each in side.nodes] for side in (before, after))
    pairs = {old: new for old, new in unique_pairs(*keyed) if old != new}

    def is_rename(old: str, new: str) -> bool:
        was, now = before.traits(old, pairs), after.traits(new, {})

        def is_closer(namesake: _Traits, to: _Traits) -> bool:
            """An id that is still in use stays with its node, unless the settings went with the edges."""
            return namesake.type != to.type or likeness(was.leaves, now.leaves) > likeness(
                namesake.leaves, to.leaves
            )

        return (old not in after.nodes or is_closer(after.traits(old, {}), was)) and (
            new not in before.nodes or is_closer(before.traits(new, pairs), now)
        )

    return {old: new for old, new in pairs.items() if is_rename(old, new)}


def _by_traits(were: dict[str, _Traits], are: dict[str, _Traits]) -> Iterator[dict[str, str]]:
    """The surest evidence first."""
    keys: tuple[Callable[[_Traits], Hashable], ...] = (
        lambda node: (node.type, node.content, node.neighbours),
        lambda node: (node.type, node.content) if node.leaves else None,
    )
    for key in keys:
        yield dict(unique_pairs(*([(each, key(side[each])) for each in side] for side in (were, are))))

    def score(old: str, new: str) -> float:
        was, now = were[old], are[new]
        is_near = was.type == now.type and was.neighbours & now.neighbours
        return likeness(was.leaves, now.leaves) if is_near else 0

    yield dict(best_pairs(list(were), list(are), score))
