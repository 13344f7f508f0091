"""What the nodes do that neither branch nor hold others."""

import builtins
from collections.abc import Iterator
from dataclasses import replace

from edgewise_authoring.formats.python.expressions import Operand, Reading, comparison
from edgewise_authoring.formats.python.source import call, dictionary, literal
from edgewise_core.language.expressions import ArrayExpression, ValueExpression
from edgewise_core.nodes.calculation import Calculation
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.data.aggregator import Aggregation
from edgewise_core.nodes.data.assignment import Assignments
from edgewise_core.nodes.data.lists import ItemTest, ListOperation, SortOrder
from edgewise_core.nodes.end import End
from edgewise_core.values.paths import Part

_CASTS = {
    "number": "as_number",
    "boolean": "as_boolean",
    "json": "as_json",
    "string": "as_text",
    "python_string": "as_python_text",
}


def inputs_of(node: TypedNode, reading: Reading) -> dict[str, str]:
    return {name: reading.value(expression) for name, expression in node.node.inputs.items()}


def calculation(node: TypedNode, config: Calculation, reading: Reading) -> str:
    function = f"{config.operator}_of" if hasattr(builtins, config.operator) else config.operator
    match node.node.inputs["operands"]:
        case ArrayExpression(array=items):
            operands = list(map(reading.operand, items))
        case ValueExpression(value=list(values)):
            operands = [reading.operand(ValueExpression(value=value)) for value in values]
        case listed:
            code = call("only_list", reading.value(listed))
            return call(function, f"*map(counted, {code})" if config.count_booleans else f"*{code}")
    return call(
        function,
        *(f"counted({o.code})" if config.count_booleans and not o.kind else o.code for o in operands),
    )


def aggregation(node: TypedNode, config: Aggregation, reading: Reading) -> str:
    values = reading.value(node.node.inputs["values"])
    return {
        "first": call("first_not_null", values),
        "array": call("flattened" if config.flatten else "only_list", values),
        "object": call("only_object", values),
        "concat": call("concatenated", values, literal(config.separator)),
        "merge": call("merged", values, deep=repr(config.deep)),
    }[config.mode]


def ending(node: TypedNode, config: End, reading: Reading) -> tuple[list[str], str]:
    """The statements that must come first, and the outputs. All inputs are read before any is cast."""
    inputs, before = inputs_of(node, reading), []
    if config.cast and len(inputs) > 1:
        held = reading.variables.of(node.id, "values")
        before, inputs = (
            [f"{held}: JsonObject = {dictionary(inputs.items())}"],
            {n: f"{held}[{literal(n)}]" for n in inputs},
        )
    for name, cast in config.cast.items():
        is_text = "string" in cast and reading.operand(node.node.inputs[name]).kind == "string"
        inputs[name] = inputs[name] if is_text else call(_CASTS[cast], inputs[name])
    return before, dictionary(inputs.items())


def assignments(node: TypedNode, config: Assignments, reading: Reading) -> Iterator[str]:
    fields, reading = reading.variables.outputs_of(node), replace(reading, assigned={})
    yield f"{fields} = {{}}"
    for each in config.assignments:
        field, value = f"{fields}[{literal(each.field)}]", [reading.value(each.value)] if each.value else []
        held = reading.assigned.get(each.field) or call(f"{reading.state}.get", literal(each.field))
        new = value[0] if each.operation == "set" else call("assigned", held, literal(each.operation), *value)
        yield f"{field} = {new}"
        reading.assigned[each.field] = field


def list_operation(node: TypedNode, config: ListOperation, reading: Reading) -> Iterator[str]:
    tests = []
    for number, test in enumerate(config.filters, start=1):
        right = reading.operand(test.value) if test.value else None
        if right and not isinstance(test.value, ValueExpression):  # read once, even if there is no item
            held = reading.variables.of(node.id, f"value {number}")
            yield f"{held} = {right.code}"
            right = right._replace(code=held)
        tests.append(_item_test(test, right))
    keep = (" and " if config.match == "all" else " or ").join(tests)
    orders = ", ".join(f"(lambda each: {_sort_key(order)}, {order.descending})" for order in config.sort)
    settings = {
        "keep": keep and f"lambda each: {keep}",
        "unique": "True" * config.unique,
        "sort": orders and f"[{orders}]",
    }
    arguments = inputs_of(node, reading) | {name: code for name, code in settings.items() if code}
    yield f"{reading.variables.outputs_of(node)} = {call('selected', **arguments)}"


def _of_item(parts: tuple[Part, ...], function: str = "read") -> str:
    return call(function, "each", *map(literal, parts)) if parts else "each"


def _item_test(test: ItemTest, right: Operand | None) -> str:
    if test.op == "exists":
        holds = f"{_of_item(test.parts, 'find')} is not MISSING"
    else:
        holds = comparison(test.op, Operand(_of_item(test.parts)), right, ignore_case=test.ignore_case)
    return "not " * test.negate + holds


def _sort_key(order: SortOrder) -> str:
    return call("lowered", _of_item(order.parts)) if order.ignore_case else _of_item(order.parts)
