"""A canvas while a batch is applied to it, as JSON, with what the batch has done so far."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple, TypeAlias

from edgewise_core.canvas import Canvas
from edgewise_core.canvas.marks import intact_marks, renew_marks
from edgewise_core.changes.editing.rewriting import replacing, rewrite_each, rewrite_node
from edgewise_core.language.checking import did_you_mean
from edgewise_core.values import JsonObject
from edgewise_core.values.paths import Part, Path

PARENT_FIELDS = ("parent", "parentId")
_Name: TypeAlias = tuple[Part, ...]
"""The start of a path, up to the variable or node that it names."""


class EditError(Exception):
    """An operation cannot be applied."""


class User(NamedTuple):
    former_id: str | None
    """None for the contract."""
    field: str


class Draft:
    def __init__(self, canvas: Canvas) -> None:
        self.document = canvas.model_dump(exclude={"nodes", "edges"})
        self.contract: JsonObject = self.document["contract"]
        self.nodes: dict[str, JsonObject] = {node.id: node.model_dump() for node in canvas.nodes}
        self.edges: dict[str | int, JsonObject] = {str(edge.id): edge.model_dump() for edge in canvas.edges}
        """By id or temporary id. A new edge that has neither has a number."""
        self.former_ids = {node_id: node_id for node_id in self.nodes}
        """For each node that was there before the batch, its id then."""
        self.set_fields: set[tuple[str | None, str]] = set()
        """What the batch set itself, by former id: it cannot be said to have broken those."""
        self.orphans: dict[Path, list[User]] = {}
        """By variable that the batch removed: what was using it."""
        # So that many renames do not each go through the whole canvas. Both indexes may list too much.
        self._naming: defaultdict[_Name, set[str]] = defaultdict(set)
        self._unread = set(self.nodes)
        self._edges_at: defaultdict[str, set[str | int]] = defaultdict(set)
        for key, edge in self.edges.items():
            self.put_edge(key, edge)
        self._next_place = count()
        self._places = {node_id: next(self._next_place) for node_id in self.nodes}

    def node(self, node_id: str) -> JsonObject:
        """The caller may change it, so it is read again before the next search."""
        if node_id not in self.nodes:
            raise EditError(f"There is no node {node_id!r}. {did_you_mean(node_id, self.nodes)}")
        self._unread.add(node_id)
        return self.nodes[node_id]

    def edge(self, edge_id: str) -> JsonObject:
        if edge_id not in self.edges:
            raise EditError(f"There is no edge {edge_id!r}.")
        return self.edges[edge_id]

    def add_node(self, node: JsonObject) -> None:
        self.refuse_taken(node["id"])
        self._unread.add(node["id"])
        self._places[node["id"]] = next(self._next_place)
        self.nodes[node["id"]] = node

    def move_node(self, old: str, new: str) -> None:
        """It keeps its place in the canvas. What refers to it is the caller's to change."""
        self.nodes[new] = self.nodes.pop(old)
        self.node(new)["id"] = new
        self._places[new] = self._places.pop(old)
        self._edges_at[new] = self._edges_at.pop(old, set())
        if old in self.former_ids:
            self.former_ids[new] = self.former_ids.pop(old)

    def put_edge(self, key: str | int, edge: JsonObject) -> None:
        self.edges[key] = edge
        for end in ("source", "target"):
            self._edges_at[edge[end]].add(key)

    def edges_at(self, node_id: str) -> dict[str | int, JsonObject]:
        edges = {key: self.edges[key] for key in self._edges_at[node_id] if key in self.edges}
        return {key: edge for key, edge in edges.items() if node_id in (edge["source"], edge["target"])}

    def nodes_in(self, container: str) -> list[JsonObject]:
        nodes = map(self.node, self._nodes_naming(("parent", container)))
        return [node for node in nodes if container in map(node.get, PARENT_FIELDS)]

    def refuse_taken(self, node_id: str) -> None:
        if node_id in self.nodes:
            raise EditError(f"There is already a node {node_id!r}.")

    def free_node_id(self, stem: str) -> str:
        ids = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        return next(node_id for node_id in ids if node_id not in self.nodes)

    def note_set(self, node_id: str, field: str) -> None:
        if node_id in self.former_ids:
            self.set_fields.add((self.former_ids[node_id], field))

    def was_left_alone(self, node_id: str | None, field: str | None) -> bool:
        """Whether a field is of a node that was there before the batch, and the batch did not set it."""
        if node_id is not None and node_id not in self.former_ids:
            return False
        owner, parts = node_id and self.former_ids[node_id], (field or "").split(".")
        holders = {field or "", parts[0], ".".join(parts[:2]), "type"}  # a new type has new needs
        return not any((owner, holder) in self.set_fields for holder in holders)

    def users_of(self, variable: Path) -> Iterator[User]:
        head = _name_in(variable)
        for node_id in self.former_ids.keys() & self._nodes_naming(head):
            node = self.nodes[node_id]
            places: dict[str, JsonObject] = {
                "config": {key: node[key] for key in ("config", "ports") if key in node}
            }
            for group in ("inputs", "writes"):
                places |= {
                    f"{group}.{key}": {group: {key: source}} for key, source in node.get(group, {}).items()
                }
            yield from (
                User(self.former_ids[node_id], field)
                for field, part in places.items()
                if head in _names_in(part)
            )
        for name, source in self.contract.get("output_bindings", {}).items():
            if head in _names_in({"inputs": {name: source}}):
                yield User(None, f"contract.output_bindings.{name}")

    def rename_in_paths(self, prefix: Path, new_last: str, *, keeps_derived: bool = False) -> None:
        """A derived binding that is rewritten becomes the author's, unless it would be derived just so."""
        rewrite = replacing(prefix, new_last)
        for node_id in self._nodes_naming(_name_in(prefix)):
            node = self.node(node_id)
            marks = intact_marks(node) if keeps_derived else []
            self.nodes[node_id] = rewrite_node(node, rewrite)
            renew_marks(self.nodes[node_id], marks)
        if "output_bindings" in self.contract:
            self.contract["output_bindings"] = rewrite_each(self.contract["output_bindings"], rewrite)

    def canvas(self) -> Canvas:
        nodes = [self.nodes[node_id] for node_id in sorted(self.nodes, key=self._places.__getitem__)]
        return Canvas.model_validate(self.document | {"nodes": nodes, "edges": [*self.edges.values()]})

    def _nodes_naming(self, name: _Name) -> list[str]:
        while self._unread:
            node_id = self._unread.pop()
            for named in _names_in(self.nodes.get(node_id, {})):
                self._naming[named].add(node_id)
        return [node_id for node_id in self._naming[name] if node_id in self.nodes]


def _name_in(path: Path) -> _Name:
    return path.root, *path.parts[: 2 if path.root == "context" else 1]


def _names_in(node: JsonObject) -> set[_Name]:
    names: set[_Name] = {("parent", node[key]) for key in PARENT_FIELDS if isinstance(node.get(key), str)}

    def note(path: Path) -> Path:
        names.add(_name_in(path))
        return path

    rewrite_node(node, note)
    return names
