"""What the nodes that read an llm-transformer need of its output. The model is asked for that shape."""

from collections.abc import Iterable, Iterator

from edgewise_core.analysis.flow import Flow
from edgewise_core.language.expectations import expected_by_table, expected_reads
from edgewise_core.language.expressions import Read, formulas_in, plain_path, reads_in
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.values import JsonObject, schemas
from edgewise_core.values.paths import Path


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
            yield from _as_needs(formula.reads(), expected_reads(formula.tree, guesses=False))
    for table in reader.config.tables():
        yield from _as_needs(reads_in(table), expected_by_table(table, guesses=False))


def _as_needs(
    reads: Iterable[Read], expected: Iterable[tuple[Path, JsonObject]]
) -> Iterator[tuple[Read, JsonObject]]:
    by_path = dict(expected)
    for read in dict.fromkeys(reads):
        wanted = by_path.get(read.path, {})
        yield read, {keyword: wanted[keyword] for keyword in wanted if not keyword.startswith("x-")}


def _input_schema(flow: Flow, reader: TypedNode, name: str) -> JsonObject:
    if reader.type.kind == "end":
        return schemas.property_schema(schemas.inline_refs(flow.canvas.contract.output or {}), name)
    if not (port := reader.ports.inputs.get(name)):
        return {}
    return ({"description": port.description} if port.description else {}) | schemas.inline_refs(
        port.json_schema
    )
