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
from edgewise_core.nodes.containers import Container
from edgewise_core.nodes.end import End
from edgewise_core.paths import NotationError, state_target
from edgewise_core.ports import may_fit, name_type
from edgewise_core.reducers import REPLACE, reducer_of
from edgewise_core.sources import Reader, Sources, Unreadable, did_you_mean
from edgewise_core.values import JsonObject


def expressions(flow: Flow) -> Iterator[Diagnostic]:
    sources, contract = Sources(flow), flow.canvas.contract
    state = schemas.properties(sources.state_schema)
    output = schemas.properties(schemas.inline_refs(contract.output or {}))
    for step in flow.steps:
        wanted = dict(_wanted_types(step, state, output))
        for field, moment, expression in step.expressions():
            place, reader = Place(step.id, field), Reader(step.id, moment)
            if not (step.type.is_effect and field.startswith("inputs.")):
                yield from _secrets(expression, place)
            yield from _reads(expression, place, reader, sources)
            yield from _mismatches(expression, wanted.get(field, {}), place, reader, sources)
        yield from _comparisons(step, sources)
    for name, expression in contract.output_bindings.items():
        place = Place(field=f"contract.output_bindings.{name}")
        yield from _secrets(expression, place)
        yield from _reads(expression, place, Reader(None), sources)
        yield from _mismatches(expression, output.get(name, {}), place, Reader(None), sources)


def _secrets(expression: Expression, place: Place) -> Iterator[Diagnostic]:
    if any(isinstance(part, SecretExpression) for part in parts_of(expression)):
        yield place.error(
            "misplaced_secret", "A secret may be used only in an effect's inputs.", "Move it there."
        )


def _reads(expression: Expression, place: Place, reader: Reader, sources: Sources) -> Iterator[Diagnostic]:
    try:
        reads = list(expression.reads())
    except NotationError as error:
        yield place.error("invalid_expression", str(error), "Correct the path or template.")
        return
    for path, has_fallback in reads:
        found = sources.find(path, reader)
        if isinstance(found, Unreadable):
            if not (has_fallback and found.code == "never_set"):
                yield place.error(found.code, found.message, found.remedy)
        elif found.doubt and not has_fallback:
            message = f"{path} may have no value here: {found.doubt}."
            yield place.warning("may_be_missing", message, "Give the path a default, or use first.")


def _wanted_types(
    step: TypedNode, state: dict[str, JsonObject], output: dict[str, JsonObject]
) -> Iterator[tuple[str, JsonObject]]:
    for name in step.node.inputs:
        if name in step.ports.inputs:
            yield f"inputs.{name}", step.ports.inputs[name].json_schema
        elif isinstance(step.config, End) and name not in step.config.cast:
            yield f"inputs.{name}", output.get(name, {})
    for written_as, target, _ in step.writes:
        field = state.get(target.head, {})
        # `append` takes an item as well as a list.
        if reducer_of(field) != "append" and (found := schemas.look_up(field, target.parts[1:])):
            yield f"writes.{written_as}", found.schema


def _mismatches(
    expression: Expression, wanted: JsonObject, place: Place, reader: Reader, sources: Sources
) -> Iterator[Diagnostic]:
    given = sources.type_of(expression, reader) if wanted else {}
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
        yield from _mismatches(item, item_type, place, reader, sources)


def _comparisons(step: TypedNode, sources: Sources) -> Iterator[Diagnostic]:
    """Only warnings: such a comparison has a defined result, though hardly the one that was meant."""
    for moment, comparison in step.config.comparisons():
        comparator, reader = COMPARATORS[comparison.op], Reader(step.id, moment)
        left = sources.type_of(comparison.left, reader)
        right = sources.type_of(comparison.right, reader) if comparison.right else {}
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
    """The fixed order settles who wins, but that is rarely what an author means."""
    certainty, fields = Certainty(flow), schemas.properties(flow.canvas.contract.state)
    for step in flow.steps:
        for written_as, target, _ in step.writes:
            if target.parts[1:] or reducer_of(fields.get(target.head, {})) != REPLACE:
                continue
            if race := _race(flow, certainty, step, target.head):
                yield Place(step.id, f"writes.{written_as}").warning(
                    "racing_writes",
                    f"{race} write {target}, and none waits for another.",
                    "Make them run in turn, or give the field a reducer.",
                )


def _race(flow: Flow, certainty: Certainty, step: TypedNode, field: str) -> str | None:
    """Who races, if any."""
    for node_id in (step.id, *flow.containers_around(step.id)):
        config = flow.nodes[node_id].config
        if node_id != step.id and isinstance(config, Container) and not config.is_sequential:
            return f"The rounds of {flow.nodes[node_id].title}"
        if rivals := certainty.state_writers[field] & certainty.beside[node_id]:
            return f"{step.title} and {flow.nodes[next(flow.graph.members(rivals))].title}"
    return None


RULES = (expressions, write_targets, racing_writes)
