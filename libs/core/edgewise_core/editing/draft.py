"""A canvas while a batch is applied to it, as JSON, with what the batch has done so far."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from edgewise_core.canvas import Canvas
from edgewise_core.editing.rewriting import replacing, rewrite_each, rewrite_node
from edgewise_core.marks import intact_marks, renew_marks
from edgewise_core.paths import Path
from edgewise_core.sources import did_you_mean
from edgewise_core.values import JsonObject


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
        self._heads: dict[str, set[tuple[str, str]]] = {}

    def node(self, node_id: str) -> JsonObject:
        """The caller may change it, so what was remembered of it is dropped."""
        if node_id not in self.nodes:
            raise EditError(f"There is no node {node_id!r}. {did_you_mean(node_id, self.nodes)}")
        self._heads.pop(node_id, None)
        return self.nodes[node_id]

    def edge(self, edge_id: str) -> JsonObject:
        if edge_id not in self.edges:
            raise EditError(f"There is no edge {edge_id!r}.")
        return self.edges[edge_id]

    def add_node(self, node: JsonObject) -> None:
        self.refuse_taken(node["id"])
        self._heads.pop(node["id"], None)
        self.nodes[node["id"]] = node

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
        head = variable.root, variable.head
        for node_id in self.former_ids.keys() & self._nodes_naming(variable):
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
                if head in _heads_in(part)
            )
        for name, source in self.contract.get("output_bindings", {}).items():
            if head in _heads_in({"inputs": {name: source}}):
                yield User(None, f"contract.output_bindings.{name}")

    def rename_in_paths(self, prefix: Path, new_last: str, *, keeps_derived: bool = False) -> None:
        """A derived binding that is rewritten becomes the author's, unless it would be derived just so."""
        rewrite = replacing(prefix, new_last)
        for node_id in list(self._nodes_naming(prefix)):
            node = self.node(node_id)
            marks = intact_marks(node) if keeps_derived else []
            self.nodes[node_id] = rewrite_node(node, rewrite)
            renew_marks(self.nodes[node_id], marks)
        if "output_bindings" in self.contract:
            self.contract["output_bindings"] = rewrite_each(self.contract["output_bindings"], rewrite)

    def canvas(self) -> Canvas:
        return Canvas.model_validate(
            self.document | {"nodes": [*self.nodes.values()], "edges": [*self.edges.values()]}
        )

    def _nodes_naming(self, prefix: Path) -> Iterator[str]:
        """Remembers what each node names, so that many renames do not each read the whole canvas."""
        for node_id, node in self.nodes.items():
            if node_id not in self._heads:
                self._heads[node_id] = _heads_in(node)
            if (prefix.root, prefix.head) in self._heads[node_id]:
                yield node_id


def _heads_in(node: JsonObject) -> set[tuple[str, str]]:
    heads = set()

    def note(path: Path) -> Path:
        heads.add((path.root, path.head))
        return path

    rewrite_node(node, note)
    return heads
