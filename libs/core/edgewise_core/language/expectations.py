"""What a formula takes for granted about the values that it reads. A dry run makes up values to suit."""

from collections.abc import Iterator
from itertools import islice

from edgewise_core.language import tree as t
from edgewise_core.language.kinds import as_json, kind_of
from edgewise_core.language.operators.table import OPERATORS
from edgewise_core.language.schema_types import schema_of
from edgewise_core.language.tables.index import passing_values
from edgewise_core.language.tree import Tree
from edgewise_core.language.types import ANY, Type, of_kind
from edgewise_core.values import JsonObject
from edgewise_core.values.paths import Path

_BOOLEAN, _NUMBER = of_kind("boolean"), of_kind("number")
_EMPTY_LIST = {"type": "array", "x-length": 0}
"""Nothing is known of the items, so any that was made up might not do."""


def expected_reads(tree: Tree, *, guesses: bool = True) -> Iterator[tuple[Path, JsonObject]]:
    """Where a text would do as well as a number, as in `a < b`, it guesses a number."""
    for part in t.parts_in(tree):
        for inner, schema in _expected_of_children(part, _NUMBER if guesses else ANY):
            yield from ((path, schema) for path in _passed_on(inner) if schema)


def expected_by_table(table: t.Table, *, guesses: bool = True) -> Iterator[tuple[Path, JsonObject]]:
    """Under `x-passes` is a value for the column, chosen so that the first rule matches where it can."""
    for at, column in enumerate(table.inputs):
        for path in _passed_on(column.value.body) if column.value else ():
            tests = filter(None, (*(row.when[at] for row in table.rows), column.allowed))
            for value in islice((value for test in tests for value in passing_values(test.body)), 1):
                yield path, schema_of(of_kind(kind_of(value))) | {"x-passes": as_json(value)}
    for part in (*table.inputs, *table.outputs, *(row for row in table.rows if row.reads_paths)):
        yield from expected_reads(part, guesses=guesses)


def _passed_on(tree: Tree) -> Iterator[Path]:
    """The paths whose value may become the tree's own, as through `if` and `get or else`."""
    match tree:
        case t.Read(path):
            yield path
        case t.First(options):
            yield from (path for option in options for path in _passed_on(option))
        case t.If(branches, otherwise):
            for value in (*(value for _, value in branches), otherwise):
                yield from _passed_on(value)
        case t.Let(((name, held),), t.If(_, t.Name(last)) as body) if name == last:
            yield from (*_passed_on(held), *_passed_on(body))


def _expected_of_children(tree: Tree, guess: Type) -> Iterator[tuple[Tree, JsonObject]]:
    match tree:
        case t.Formula(is_condition=True):
            yield tree.body, schema_of(_BOOLEAN)
        case t.And(parts) | t.Or(parts):
            yield from ((part, schema_of(_BOOLEAN)) for part in parts)
        case t.If(branches):
            yield from ((test, schema_of(_BOOLEAN)) for test, _ in branches)
        case t.Filter(items):
            yield items, {"type": "array"} if tree.may_be_index else _EMPTY_LIST
        case t.For(loops=loops) | t.Quantified(loops=loops):
            yield from ((over, _EMPTY_LIST) for _, over in loops)
        case t.Apply(_, arguments):
            yield from zip(arguments, map(schema_of, _argument_types(tree, guess)), strict=False)


def _argument_types(call: t.Apply, guess: Type) -> list[Type]:
    written = [
        of_kind(kind_of(each.value))
        for each in call.arguments
        if isinstance(each, t.Literal) and each.value is not None
    ]
    if call.operator in ("=", "!=", "<", "<=", ">", ">=", "+"):
        return [written[0] if written else ANY if call.operator in ("=", "!=") else guess] * 2
    if call.operator in ("date", "time", "date and time") and len(call.arguments) == 1:
        return [of_kind(call.operator)]
    entry = OPERATORS[call.operator].entries[0]
    if entry.gathers and call.arguments[1:]:
        item = entry.parameters[0].type.item
        return [item if item and item.kinds else guess] * len(call.arguments)
    return [each.type for each in entry.parameters_for(len(call.arguments)) or ()]
