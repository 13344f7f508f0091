"""What the nodes that read an llm-transformer need of its output. The model is asked for that shape."""

from collections.abc import Iterator

from edgewise_core.analysis.flow import Flow
from edgewise_core.language.expressions import PathExpression
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.values import JsonObject, schemas


def shapes_needed(flow: Flow, node_id: str) -> Iterator[JsonObject]:
    """A schema for each input that is bound to the output, or to a field of it."""
    for reader in flow.steps:
        for name, expression in reader.node.inputs.items() if node_id in reader.feeds else ():
            if not isinstance(expression, PathExpression) or expression.parsed.root != "nodes":
                continue
            if expression.parsed.parts[:2] != (node_id, "output"):
                continue
            schema = _input_schema(flow, reader, name)
            is_needed = not any(read.has_fallback for read in expression.reads())
            for part in reversed(expression.parsed.parts[2:]):
                if isinstance(part, str):
                    schema = {"type": "object", "properties": {part: schema}, "required": [part] * is_needed}
                else:
                    schema = {"type": "array"}
            if schema:
                yield schema


def _input_schema(flow: Flow, reader: TypedNode, name: str) -> JsonObject:
    if reader.type.kind == "end":
        return schemas.property_schema(schemas.inline_refs(flow.canvas.contract.output or {}), name)
    if not (port := reader.ports.inputs.get(name)):
        return {}
    return ({"description": port.description} if port.description else {}) | schemas.inline_refs(
        port.json_schema
    )
