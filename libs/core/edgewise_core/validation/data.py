"""Rules about what is read and written."""

from collections.abc import Iterator

from edgewise_core import schemas
from edgewise_core.catalog import TypedNode
from edgewise_core.certainty import Certainty
from edgewise_core.comparisons import COMPARATORS
from edgewise_core.diagnostics import Diagnostic, Place
from edgewise_core.expressions import (
    ArrayExpression,
    Expression,
    FirstExpression,
    ObjectExpression,
    SecretExpression,
    describe,
    parts_of,
)
from edgewise_core.flow import Flow
from edgewise_core.nodes.end import End
from edgewise_core.paths import NotationError, state_target
from edgewise_core.ports import may_fit, name_type
from edgewise_core.reducers import REPLACE, reducer_of
from edgewise_core.sources import Sources, Unreadable, did_you_mean
from edgewise_core.values import JsonObject


def expressions(flow: Flow) -> Iterator[Diagnostic]:
    """Types are compared only where the notation is sound, as they follow from the paths."""
    sources = Sources(flow)
    state = schemas.properties(flow.canvas.contract.state)
    output = schemas.properties(flow.canvas.contract.output)
    for step in flow.steps:
        try:
            for field, expression in step.expressions():
                is_effect_input = step.type.is_effect and field.startswith("inputs.")
                yield from _reads(expression, Place(step.id, field), sources, allows_secrets=is_effect_input)
            for field, expression, wanted in _typed_slots(step, state, output):
                yield from _mismatches(expression, wanted, Place(step.id, field), sources)
            yield from _comparisons(step, sources)
        except NotationError:
            continue
    for name, expression in flow.canvas.contract.output_bindings.items():
        place = Place(field=f"contract.output_bindings.{name}")
        yield from _reads(expression, place, sources, allows_secrets=False)
        try:
            yield from _mismatches(expression, output.get(name, {}), place, sources)
        except NotationError:
            continue


def _reads(
    expression: Expression, place: Place, sources: Sources, *, allows_secrets: bool
) -> Iterator[Diagnostic]:
    if not allows_secrets and any(isinstance(part, SecretExpression) for part in parts_of(expression)):
        yield place.error(
            "misplaced_secret", "A secret may be used only in an effect's inputs.", "Move it there."
        )
    try:
        reads = list(expression.reads())
    except NotationError as error:
        yield place.error("invalid_expression", str(error), "Correct the path or template.")
        return
    for path, has_fallback in reads:
        found = sources.find(path, place.node_id, has_finished=str(place.field).startswith("writes."))
        if isinstance(found, Unreadable):
            if not (has_fallback and found.code == "never_set"):
                yield place.error(found.code, found.message, found.remedy)
        elif found.doubt and not has_fallback:
            message = f"{path} may have no value here: {found.doubt}."
            yield place.warning("may_be_missing", message, "Give the path a default, or use first.")


def _typed_slots(
    step: TypedNode, state: dict[str, JsonObject], output: dict[str, JsonObject]
) -> Iterator[tuple[str, Expression, JsonObject]]:
    for name, expression in step.node.inputs.items():
        if name in step.ports.inputs:
            yield f"inputs.{name}", expression, step.ports.inputs[name].json_schema
        elif isinstance(step.config, End) and name not in step.config.cast:
            yield f"inputs.{name}", expression, output.get(name, {})
    for target, expression in step.writes:
        field = state.get(target.head, {})
        # `append` takes an item as well as a list.
        if reducer_of(field) != "append" and (found := schemas.look_up(field, target.parts[1:])):
            yield f"writes.{target}", expression, found.schema


def _mismatches(
    expression: Expression, wanted: JsonObject, place: Place, sources: Sources
) -> Iterator[Diagnostic]:
    given = sources.type_of(expression, place.node_id)
    if not may_fit(given, wanted):
        message = f"{describe(expression)[:200]} is {name_type(given)}, where {name_type(wanted)} is needed."
        yield place.error("type_mismatch", message, "Bind a value of that type.")
        return
    inner: list[tuple[Expression, JsonObject]] = []
    match expression:
        case ArrayExpression(array=items):
            inner = [(item, schemas.items(wanted)) for item in items]
        case FirstExpression(first=items):
            inner = [(item, wanted) for item in items]
        case ObjectExpression(object=fields):
            inner = [
                (fields[name], field) for name, field in schemas.properties(wanted).items() if name in fields
            ]
    for item, item_type in inner:
        yield from _mismatches(item, item_type, place, sources)


def _comparisons(step: TypedNode, sources: Sources) -> Iterator[Diagnostic]:
    """Only warnings: such a comparison has a defined result, though hardly the one that was meant."""
    for comparison in step.config.comparisons():
        comparator = COMPARATORS[comparison.op]
        left = sources.type_of(comparison.left, step.id)
        right = sources.type_of(comparison.right, step.id) if comparison.right else {}
        if not may_fit(left, {"type": comparator.left_types}):
            problem = f"applies {comparison.op} to {name_type(left)}"
        elif comparator.compares_alike and not may_fit(left, right):
            problem = f"compares {name_type(left)} with {name_type(right)}"
        else:
            continue
        message = f"'{str(comparison)[:200]}' {problem}, and nothing is converted."
        yield Place(step.id, "config").warning("type_mismatch", message, "Change the value or the operator.")


def write_targets(flow: Flow) -> Iterator[Diagnostic]:
    fields = schemas.property_names(flow.canvas.contract.state)
    for node in flow.canvas.nodes:
        for target in node.writes:
            place = Place(node.id, f"writes.{target}")
            try:
                name = state_target(target).head
            except NotationError as error:
                yield place.error("invalid_expression", str(error), "Correct the path.")
                continue
            if name not in fields:
                remedy = f"{did_you_mean(name, fields)}Declare it in the contract's state."
                yield place.error("unknown_path", f"{target} is not declared.", remedy)


def racing_writes(flow: Flow) -> Iterator[Diagnostic]:
    """The fixed order settles who wins, but by node id, which is rarely what an author means."""
    certainty, fields = Certainty(flow), schemas.properties(flow.canvas.contract.state)
    for step in flow.steps:
        for target, _ in step.writes:
            if target.parts[1:] or reducer_of(fields.get(target.head, {})) != REPLACE:
                continue
            if rivals := certainty.state_writers[target.head] & certainty.beside[step.id]:
                rival = flow.nodes[next(flow.graph.members(rivals))]
                yield Place(step.id, f"writes.{target}").warning(
                    "racing_writes",
                    f"{step.title} and {rival.title} both write {target}, and neither waits for the other.",
                    "Order them with an edge, or give the field a reducer.",
                )


RULES = (expressions, write_targets, racing_writes)
