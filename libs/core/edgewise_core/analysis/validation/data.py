"""Rules about what is read, and about its type."""

from collections.abc import Iterator
from contextlib import suppress

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.sources import Reader, Sources, Unreadable
from edgewise_core.analysis.validation import formulas
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.canvas.ports import may_fit, name_type
from edgewise_core.language.conditions import COMPARATORS
from edgewise_core.language.expressions import (
    ArrayExpression,
    Expression,
    FirstExpression,
    ObjectExpression,
    SecretExpression,
    ValueExpression,
    describe,
    formulas_in,
    parts_of,
    plain_path,
    reads_in,
)
from edgewise_core.language.feel.lowering import STARTED_AT
from edgewise_core.language.reducers import REPLACE, reducer_of
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.end import End
from edgewise_core.values import CAST_TYPES, Json, JsonObject, schemas
from edgewise_core.values.paths import NotationError
from edgewise_core.values.schemas import Checker, SchemaError, summarise


def expressions(flow: Flow) -> Iterator[Diagnostic]:
    sources, contract = Sources(flow), flow.canvas.contract
    state, output = schemas.properties(flow.state_schema), schemas.properties(flow.output_schema)
    for step in flow.steps:
        wanted = dict(_wanted_types(step, state, output))
        for field, moment, expression in step.expressions():
            place, reader = Place(step.id, field), Reader(step.id, moment)
            if not step.is_effect or step.type.reveals_inputs or not field.startswith("inputs."):
                yield from _secrets(expression, place)
            yield from _reads(expression, place, reader, sources)
            yield from _mismatches(expression, wanted.get(field, {}), place, reader, sources)
        yield from _comparisons(step, sources)
        yield from _casts(step, output)
    for name, expression in contract.output_bindings.items():
        place = Place(field=f"contract.output_bindings.{name}")
        yield from _secrets(expression, place)
        yield from _reads(expression, place, Reader(None), sources)
        yield from _mismatches(expression, output.get(name, {}), place, Reader(None), sources)


def _secrets(expression: Expression, place: Place) -> Iterator[Diagnostic]:
    if any(isinstance(part, SecretExpression) for part in parts_of(expression)):
        yield place.error(
            "misplaced_secret",
            "A secret cannot be used here, where a person or a model could see it.",
            "Put it in an input of the node that sends it, such as the headers of an HTTP request.",
        )


def _reads(expression: Expression, place: Place, reader: Reader, sources: Sources) -> Iterator[Diagnostic]:
    written = list(formulas_in(expression))
    if mistakes := [found for each in written for found in formulas.mistakes(each, place, reader, sources)]:
        yield from mistakes
        return
    try:
        reads = list(reads_in(sources.resolved(expression.tree, reader) if written else expression.tree))
    except NotationError as error:
        yield place.error("invalid_expression", str(error), "Correct the path or template.")
        return
    if written:  # `now()` may be used anywhere
        reads = [read for read in dict.fromkeys(reads) if read.path != STARTED_AT]
    for path, has_fallback in reads:
        found = sources.find(path, reader)
        if isinstance(found, Unreadable):
            if not (has_fallback and found.code == "never_set"):
                yield place.error(found.code, found.message, found.remedy)
        elif found.doubt and not has_fallback:
            message = f"{sources.in_words(path)} may have no value here: {found.doubt}."
            remedy = (
                f"Use get or else({path}, …)."
                if written
                else "Give it a default, or use first to fall back on another value."
            )
            yield place.warning("may_be_missing", message, remedy)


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
        found = schemas.look_up(field, target.parts[1:])
        if found and (target.parts[1:] or reducer_of(field) != "append"):
            # Other reducers give the field more than was written, so only the type can be compared.
            is_whole = target.parts[1:] or reducer_of(field) == REPLACE
            yield (
                f"writes.{written_as}",
                found.schema if is_whole else {"type": list(schemas.json_types(field))},
            )
        elif item_types := schemas.json_types(
            schemas.items(field)
        ):  # `append` takes an item, or a list of them
            yield (
                f"writes.{written_as}",
                {"type": sorted({*item_types, "array"}), "items": {"type": sorted(item_types)}},
            )


def _casts(step: TypedNode, output: dict[str, JsonObject]) -> Iterator[Diagnostic]:
    for name, cast in step.config.cast.items() if isinstance(step.config, End) else ():
        if not may_fit({"type": CAST_TYPES[cast]}, wanted := output.get(name, {})):
            message = f"{name} is cast to {cast}, where {name_type(wanted)} is needed."
            yield Place(step.id, "config.cast").error(
                "type_mismatch", message, "Change the cast or the contract."
            )


def _literal_fault(literal: Json, wanted: JsonObject) -> str | None:
    if wanted.keys() - {"type", "description"}:
        with suppress(SchemaError):  # another rule reports it, or it refers to a part outside itself
            return summarise(Checker(wanted).violations(literal)[:1])
    return None


def _mismatches(
    expression: Expression, wanted: JsonObject, place: Place, reader: Reader, sources: Sources
) -> Iterator[Diagnostic]:
    if not wanted:
        return
    given = sources.type_of(expression, reader)
    if not may_fit(given, wanted):
        path = plain_path(expression) if given else None  # one that has a type is well formed
        subject = (sources.in_words(path) if path else describe(expression))[:200]
        message = f"{subject} is of type {name_type(given)}, where {name_type(wanted)} is needed."
        yield place.error("type_mismatch", message, "Choose a value of that type, or convert this one.")
        return
    inner: list[tuple[Expression, JsonObject]] = []
    match expression:
        case ValueExpression(value=literal) if fault := _literal_fault(literal, wanted):
            yield place.error(
                "type_mismatch", f"This value is not allowed here: {fault}.", "Change the value."
            )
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


RULES = (expressions,)
