"""DMN's elements as the nodes of a canvas that is being built."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import TypeAlias

from edgewise_core.analysis.graph import reachable_from
from edgewise_core.canvas import Canvas, Node
from edgewise_core.language.feel.rewriting import with_paths_rewritten
from edgewise_core.nodes.dmn.element import VALUE
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.paths import Path

INPUT, DECISION, TABLE, KNOWLEDGE, SERVICE = (
    "dmn_input",
    "dmn_decision",
    "decision_table",
    "dmn_knowledge",
    "dmn_service",
)
NAMING = ("outputs", "input_data", "input_decisions")
"""The settings of a service that name other elements."""
SPARE_TYPES = "dmn_types"
"""In a comment's data: the item definitions that no node uses, which other models may import."""

Nodes: TypeAlias = Mapping[str, JsonObject]
"""By id."""


def value_of(node_id: str, *fields: str) -> JsonObject:
    path = str(Path.of("nodes", node_id, VALUE, *fields))
    return {"path": path, "default": None} if fields else {"path": path}


def input_node(node_id: str, element: JsonObject, key: str) -> JsonObject:
    value = {"path": str(Path.of("input", key)), "default": None}
    return {"id": node_id, "type": INPUT, "config": {"dmn": element}, "inputs": {VALUE: value}}


def element_in(node: JsonObject) -> JsonObject:
    """Empty if the node is no DMN element."""
    element: JsonObject = node.get("config", {}).get("dmn") or {}
    return element


def paths_read(node: JsonObject, root: str) -> list[str]:
    """The first name of each."""
    inputs = Node.model_validate({"id": "any", "type": "any", "inputs": node.get("inputs", {})}).inputs
    paths = (read.path for expression in inputs.values() for read in expression.reads())
    return list(dict.fromkeys(path.head for path in paths if path.root == root))


def named_by(service: JsonObject, nodes: Nodes, *keys: str) -> Iterator[str]:
    """The ids of the nodes that these settings of a service name."""
    for key in keys:
        ids = {
            element_in(node).get("name"): node_id
            for node_id, node in nodes.items()
            if (node["type"] == INPUT) == (key == "input_data")
        }
        yield from (ids[name] for name in service["config"].get(key, ()) if name in ids)


def needed_by(wanted: Iterable[str], nodes: Nodes, given: Collection[str] = ()) -> set[str]:
    def onward(node_id: str) -> Iterable[str]:
        if node_id in given or node_id not in nodes:
            return ()
        node = nodes[node_id]
        return named_by(node, nodes, *NAMING) if node["type"] == SERVICE else paths_read(node, "nodes")

    return reachable_from(wanted, onward)


def with_sources_renamed(expression: Json, rename: Callable[[str], str]) -> Json:
    def moved(path: Path) -> Path:
        return Path.of("nodes", rename(path.head), *path.parts[1:]) if path.root == "nodes" else path

    match expression:
        case {"value": _}:
            return expression
        case {"path": str(path)}:
            return expression | {"path": str(moved(Path.parse(path)))}
        case {"formula": str(formula)}:
            return {"formula": with_paths_rewritten(formula, moved)}
        case {"object": dict(fields)}:
            return {"object": {name: with_sources_renamed(each, rename) for name, each in fields.items()}}
        case {"array": list(items)} | {"first": list(items)}:
            return dict.fromkeys(expression, [with_sources_renamed(each, rename) for each in items])  # noqa: RUF024
    return expression


def _any_value(wanted: str) -> JsonObject:
    """Where a schema names text, the command line leaves a postcode as text."""
    kinds = {"type": ["string", "number", "boolean", "array", "object", "null"]} if wanted == "string" else {}
    return kinds | {"description": f"DMN type: {wanted}"}


def canvas_of(nodes: Nodes, outputs: JsonObject, **fields: Json) -> Canvas:
    """The contract admits any input, since the standard makes one that is absent or mistyped null."""
    inputs = {
        key: _any_value(element_in(node).get("type", "Any"))
        for node in nodes.values()
        for key in paths_read(node, "input")
    }
    edges = [
        {"source": source, "target": node_id}
        for node_id, node in nodes.items()
        for source in paths_read(node, "nodes")
    ]
    contract = {"input": {"type": "object", "properties": inputs}, "output_bindings": outputs}
    return Canvas.model_validate(
        fields | {"contract": contract, "nodes": list(nodes.values()), "edges": edges}
    )
