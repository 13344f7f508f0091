"""What effects give in a dry run: made-up values, in the shape that the nodes after them read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from pydantic import Field

from edgewise_core.analysis.flow import Flow
from edgewise_core.language.expectations import expected_by_table, expected_reads
from edgewise_core.language.expressions import (
    ArrayExpression,
    Expression,
    ValueExpression,
    formulas_in,
    plain_path,
)
from edgewise_core.language.scope import SecretHandle
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.containers import Iteration
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.results import Effect, Failed
from edgewise_core.values import Json, JsonObject, NodeFailure, schemas, type_name
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Meter
from edgewise_core.values.model import Model, Name
from edgewise_core.values.paths import Part, Path

_LONGEST_LIST = 100
_SCALARS: JsonObject = {"integer": 1, "number": 1.0, "boolean": True, "null": None}


class StandIn(Model):
    outputs: JsonObject = Field(default_factory=dict)
    """They replace the made-up outputs of the same names."""
    outcome: Name | None = None
    """By default the node's first. `error` fails the node."""


class StandIns:
    def __init__(self, given: Mapping[str, StandIn], limits: Limits, revision: int) -> None:
        self._formats = schemas.FORMAT_EXAMPLES if revision else {}
        self._meter = Meter(limits)
        self._given = given
        self._shapes: dict[Flow, dict[str, JsonObject]] = {}

    def result_for(self, effect: Effect) -> Finished | Failed:
        node, given = effect.node, self._given.get(effect.node.id, StandIn())
        if given.outcome == "error":
            return Failed("stand_in_failure", f"The dry run was asked to fail at {node.title}.")
        if effect.flow not in self._shapes:
            self._shapes[effect.flow] = _shapes_read(effect.flow)
        read = self._shapes[effect.flow].get(node.id, {})
        outputs = (
            made_up(node.output_schema | {"type": "object"}, read, node.id, self._formats) | given.outputs
        )
        try:
            self._meter.check(outputs)
        except NodeFailure as failure:
            return Failed(failure.code, failure.message)
        return Finished(outputs, given.outcome or (node.outcomes or ("ok",))[0])


def without_secrets(effect: Effect) -> Effect:
    """With made-up text for each, as only a real run opens a secret."""

    def masked(value: Json) -> Json:
        if isinstance(value, dict):
            return {name: masked(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(masked, value))
        return f"<{value.secret}>" if isinstance(value, SecretHandle) else value

    return replace(effect, inputs=masked(effect.inputs))


def made_up(
    declared: JsonObject, read: JsonObject, name: str, formats: Mapping[str, str] = schemas.FORMAT_EXAMPLES
) -> Json:
    """A value of the declared type. Where that leaves room, of the type that is read."""
    schema = declared if schemas.json_types(declared) or "enum" in declared else read
    if "x-passes" in read and _suits(read["x-passes"], declared):
        return read["x-passes"]
    for keyword in ("examples", "enum"):
        if isinstance(listed := schema.get(keyword), list) and listed:
            return listed[0]
    kind = min(schemas.json_types(schema) - {"null"}, default="string")
    if kind == "object":
        own, wanted = schemas.properties(declared), schemas.properties(read)
        return {
            key: made_up(own.get(key, {}), wanted.get(key, {}), f"{name}.{key}", formats)
            for key in own | wanted
        }
    if kind == "array":
        item = made_up(schemas.items(declared), schemas.items(read), f"{name}[]", formats)
        return [item] * min(read.get("x-length", 1), _LONGEST_LIST)
    return _SCALARS.get(kind, formats.get(str(declared.get("format", read.get("format"))), f"<{name}>"))


def _suits(value: Json, declared: JsonObject) -> bool:
    try:
        return not schemas.Checker(declared).violations(value)
    except schemas.SchemaError:  # it refers to a part outside itself
        return False


def _shapes_read(flow: Flow) -> dict[str, JsonObject]:
    """By node, a schema of its outputs as the other nodes use them."""
    shapes: dict[str, JsonObject] = {}

    def note(reader: str | None, reads: Iterable[tuple[Path, JsonObject]]) -> None:
        for path, wanted in reads:
            if (source := _origin(flow, reader, path)).root == "nodes":
                _note(shapes.setdefault(source.head, {}), source.parts[1:], wanted)

    for step in flow.steps:
        note(
            step.id,
            (
                *((read.path, {}) for _, read in step.reads),
                *_typed_reads(flow, step),
                *(read for table in step.config.tables() for read in expected_by_table(table)),
            ),
        )
    for expression in flow.canvas.contract.output_bindings.values():
        note(None, (*((read.path, {}) for read in expression.reads()), *_expected_by_formulas(expression)))
    return shapes


def _typed_reads(flow: Flow, step: TypedNode) -> Iterator[tuple[Path, JsonObject]]:
    for name in step.node.inputs.keys() & step.ports.inputs.keys():
        yield from _typed(step.node.inputs[name], step.ports.inputs[name].json_schema)
    for _, _, expression in step.expressions():
        yield from _expected_by_formulas(expression)
    output = schemas.properties(flow.canvas.contract.output) if step.type.kind == "end" else {}
    stored = [(output.get(name, {}), expression) for name, expression in step.node.inputs.items()]
    stored += [(schemas.property_schema(flow.state_schema, to.head), value) for _, to, value in step.writes]
    for field, expression in stored:
        if "format" in field:
            yield from _typed(expression, {"format": field["format"]})
    for _, comparison in step.config.comparisons():
        if isinstance(comparison.right, ValueExpression) and comparison.op != "in":
            yield from _typed(comparison.left, {"type": type_name(comparison.right.value)})


def _typed(expression: Expression, schema: JsonObject) -> Iterator[tuple[Path, JsonObject]]:
    if path := plain_path(expression):
        yield path, schema
    elif isinstance(expression, ArrayExpression):
        for item in expression.array:
            yield from _typed(item, schemas.items(schema))


def _expected_by_formulas(expression: Expression) -> Iterator[tuple[Path, JsonObject]]:
    return (read for formula in formulas_in(expression) for read in expected_reads(formula.tree))


def _origin(flow: Flow, reader: str | None, path: Path) -> Path:
    """Follows `context.item` to its list, and an output that a node only passes on to where it comes from."""
    while True:
        container = flow.level_of[reader] if reader else None
        inner: tuple[Part, ...]
        if container and path.root == "context" and path.parts[:1] == ("item",):
            node, inner = flow.nodes[container], (0, *path.parts[1:])
            given = node.node.inputs.get("items") if isinstance(node.config, Iteration) else None
        elif path.root == "nodes" and path.parts[1:]:
            node, inner = flow.nodes[path.head], path.parts[2:]
            given = node.node.inputs.get(str(path.parts[1])) if node.config.passes_on_inputs() else None
        else:
            return path
        if not (source := given and plain_path(given)):
            return path
        reader, path = node.id, Path(source.root, (*source.parts, *inner))


def _note(shape: JsonObject, parts: Sequence[Part], wanted: JsonObject) -> None:
    for part in parts:
        if isinstance(part, str):
            shape["type"] = "object"
            shape = shape.setdefault("properties", {}).setdefault(part, {})
        else:
            shape["type"], shape["x-length"] = "array", max(shape.get("x-length", 1), abs(part) + 1)
            shape = shape.setdefault("items", {})
    for keyword in wanted.keys() & {"type", "format", "items", "x-length", "x-passes"}:
        shape.setdefault(keyword, wanted[keyword])
