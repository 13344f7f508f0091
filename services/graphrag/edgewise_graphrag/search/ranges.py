"""The few values that stand for a whole range of an input, at the nodes that only compare it with numbers."""

import math
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import pairwise

from edgewise.models.queries import Supposition
from edgewise.models.selections import Operator
from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import SUBJECT
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.numbers import UNROUNDED, as_json_number, exact, is_number
from edgewise_core.values.paths import Path
from edgewise_graphrag.selecting.conditions import OPERATORS

_COMPARISONS = {"=", "!=", "<", "<=", ">", ">=", "(in)"} | {
    f"comparison:{op}" for op in ("eq", "neq", "lt", "lte", "gt", "gte", "between", "in")
}
_LIMITS: dict[str, Operator] = {
    "minimum": "gte",
    "exclusiveMinimum": "gt",
    "maximum": "lte",
    "exclusiveMaximum": "lt",
}


def thresholds(trees: Iterable[t.Tree], field: str) -> set[Decimal] | None:
    """The numbers that the field is compared with. None if anything else is done with it."""
    found, pending = set[Decimal](), list(trees)
    while pending:
        match tree := pending.pop():
            case t.Apply(operator, (left, right)) if operator in _COMPARISONS and (
                numbers := _compared(left, right, field) or _compared(right, left, field)
            ):
                found.update(numbers)
            case t.Table():
                pending += _in_a_table(tree, field)
            case t.Read(path) if holds(path, field):
                return None
            case _:
                pending += t.children(tree)
    return found


def path_tested(column: t.Column) -> Path | None:
    """What an input column of a table tests, if it computes nothing."""
    body = column.value and column.value.body
    return body.path if isinstance(body, t.Read) else None


def _in_a_table(table: t.Table, field: str) -> Iterator[t.Tree]:
    """Its parts, with the field in the place of `?` in the columns that test the field."""

    def filled(tree: t.Tree, path: Path) -> t.Tree:
        if isinstance(tree, t.Name) and tree.name == SUBJECT:
            return t.Read(path)
        return t.with_children(tree, lambda child: filled(child, path))

    for at, column in enumerate(table.inputs):
        cells = {row.when[at].source: row.when[at] for row in table.rows}.values()
        if (path := path_tested(column)) and str(path) == field:
            yield from (filled(each, path) for each in (*cells, *filter(None, [column.allowed])))
        else:
            yield from (column, *cells)
    yield from (*table.outputs, *(cell for row in table.rows if row.reads_paths for cell in row.then))


def holds(path: Path, field: str) -> bool:
    """Whether the path is the field, or an object that the field lies in."""
    return field == str(path) or field.startswith((f"{path}.", f"{path}["))


def _compared(side: t.Tree, other: t.Tree, field: str) -> list[Decimal]:
    if not (isinstance(side, t.Read) and str(side.path) == field):
        return []
    items = other.items if isinstance(other, t.ListOf) else (other,)
    if not all(isinstance(item, t.Literal) for item in items):
        return []
    values = [item.value for item in items if isinstance(item, t.Literal)]
    numbers = [each for value in values for each in (value if isinstance(value, list) else [value])]
    return list(map(exact, numbers)) if all(map(is_number, numbers)) else []


def samples(supposed: list[Supposition], schema: JsonObject, compared: set[Decimal]) -> list[Json]:
    """A value at each number and on each side of it, as far as the range and the contract allow."""
    bounds = [(each.op, exact(each.value)) for each in supposed if not isinstance(each.value, str)]
    bounds += [(op, exact(schema[key])) for key, op in _LIMITS.items() if is_number(schema.get(key))]
    marks = sorted(compared | {limit for _, limit in bounds})
    values = {*marks, UNROUNDED.subtract(marks[0], 1), UNROUNDED.add(marks[-1], 1)}
    values |= {UNROUNDED.divide(UNROUNDED.add(low, high), 2) for low, high in pairwise(marks)}
    kinds = str(schema.get("type"))
    if "integer" in kinds and "number" not in kinds:
        values = {Decimal(whole(value)) for value in values for whole in (math.floor, math.ceil)}
    return [
        as_json_number(value)
        for value in sorted(values)
        if all(OPERATORS[op](value, limit) for op, limit in bounds)
    ]
