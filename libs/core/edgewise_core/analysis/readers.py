"""What the nodes that read an llm-transformer need of its output. The model is asked for that shape."""

from collections.abc import Iterator

from edgewise_core.analysis.flow import Flow
from edgewise_core.language.expectations import expected_reads
from edgewise_core.language.expressions import Read, formulas_in, plain_path
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.values import JsonObject, schemas


def shapes_needed(flow: Flow, node_id: str) -> Iterator[JsonObject]:
    """A schema for each input that is bound to the output or to a field of it, and each read in a formula."""
    for reader in (step for step in flow.steps if node_id in step.feeds):
        for (path, has_fallback), wanted in _needs(flow, reader):
            if path.root != "nodes" or path.parts[:2] != (node_id, "output"):
                continue
            schema = wanted
            for part in reversed(path.parts[2:]):
                if isinstance(part, str):
                    required = [] if has_fallback else [part]
                    schema = {"type": "object", "properties": {part: schema}, "required": required}
                else:
                    schema = {"type": "array"}
            if schema:
                yield schema


def _needs(flow: Flow, reader: TypedNode) -> Iterator[tuple[Read, JsonObject]]:
    for field, _, expression in reader.expressions():
        if field.startswith("inputs.") and plain_path(expression):
            yield next(expression.reads()), _input_schema(flow, reader, field.removeprefix("inputs."))
            continue
        for formula in formulas_in(expression):
            expected = dict(expected_reads(formula.tree, guesses=False))
            for read in dict.fromkeys(formula.reads()):
                wanted = expected.get(read.path, {})
                yield read, {keyword: wanted[keyword] for keyword in wanted if keyword != "x-length"}


def _input_schema(flow: Flow, reader: TypedNode, name: str) -> JsonObject:
    if reader.type.kind == "end":
        return schemas.property_schema(schemas.inline_refs(flow.canvas.contract.output or {}), name)
    if not (port := reader.ports.inputs.get(name)):
        return {}
    return ({"description": port.description} if port.description else {}) | schemas.inline_refs(
        port.json_schema
    )
