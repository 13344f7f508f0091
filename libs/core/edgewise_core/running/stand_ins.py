"""What effects give in a dry run: made-up values, in the shape that the nodes after them read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pydantic import Field

from edgewise_core.analysis.flow import Flow
from edgewise_core.language.expressions import (
    ArrayExpression,
    Expression,
    PathExpression,
    SecretHandle,
    ValueExpression,
)
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.containers import Iteration
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.gauge import Gauge
from edgewise_core.running.results import Effect, Failed
from edgewise_core.values import Json, JsonObject, NodeFailure, schemas, type_name
from edgewise_core.values.limits import Limits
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
        self._gauge = Gauge(limits)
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
            self._gauge.check(outputs)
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


def _shapes_read(flow: Flow) -> dict[str, JsonObject]:
    """By node, a schema of its outputs as the other nodes use them."""
    shapes: dict[str, JsonObject] = {}
    for step in flow.steps:
        for path, wanted in (*((read.path, {}) for _, read in step.reads), *_typed_reads(flow, step)):
            source = _through_rounds(flow, step.id, path)
            if source.root == "nodes":
                _note(shapes.setdefault(source.head, {}), source.parts[1:], wanted)
    for expression in flow.canvas.contract.output_bindings.values():
        for path in (read.path for read in expression.reads() if read.path.root == "nodes"):
            _note(shapes.setdefault(path.head, {}), path.parts[1:], {})
    return shapes


def _typed_reads(flow: Flow, step: TypedNode) -> Iterator[tuple[Path, JsonObject]]:
    def typed(expression: Expression, schema: JsonObject) -> Iterator[tuple[Path, JsonObject]]:
        if isinstance(expression, PathExpression):
            yield expression.parsed, schema
        elif isinstance(expression, ArrayExpression):
            for item in expression.array:
                yield from typed(item, schemas.items(schema))

    for name in step.node.inputs.keys() & step.ports.inputs.keys():
        yield from typed(step.node.inputs[name], step.ports.inputs[name].json_schema)
    output = schemas.properties(flow.canvas.contract.output) if step.type.kind == "end" else {}
    stored = [(output.get(name, {}), expression) for name, expression in step.node.inputs.items()]
    stored += [(schemas.property_schema(flow.state_schema, to.head), value) for _, to, value in step.writes]
    for field, expression in stored:
        if "format" in field:
            yield from typed(expression, {"format": field["format"]})
    for _, comparison in step.config.comparisons():
        if isinstance(comparison.right, ValueExpression) and comparison.op != "in":
            yield from typed(comparison.left, {"type": type_name(comparison.right.value)})


def _through_rounds(flow: Flow, reader: str, path: Path) -> Path:
    """Follows `context.item` to the list that the item comes from."""
    container = flow.level_of[reader]
    if container and path.root == "context" and path.parts[:1] == ("item",):
        node = flow.nodes[container]
        items = node.node.inputs.get("items")
        if isinstance(node.config, Iteration) and isinstance(items, PathExpression):
            source = Path(items.parsed.root, (*items.parsed.parts, 0, *path.parts[1:]))
            return _through_rounds(flow, container, source)
    return path


def _note(shape: JsonObject, parts: Sequence[Part], wanted: JsonObject) -> None:
    for part in parts:
        if isinstance(part, str):
            shape["type"] = "object"
            shape = shape.setdefault("properties", {}).setdefault(part, {})
        else:
            shape["type"], shape["x-length"] = "array", max(shape.get("x-length", 1), abs(part) + 1)
            shape = shape.setdefault("items", {})
    for keyword in wanted.keys() & {"type", "format"}:
        shape.setdefault(keyword, wanted[keyword])
