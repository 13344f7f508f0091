"""Checks a table's cells against their columns, and works out the types of its outputs."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from edgewise_core.language import tree as t
from edgewise_core.language.checking import NUMBER, ORDERED, Fault, check, did_you_mean
from edgewise_core.language.closures import compile_tree
from edgewise_core.language.feel.parser import SUBJECT
from edgewise_core.language.kinds import Value, kind_of, quoted
from edgewise_core.language.resolving import TypeAt, resolve
from edgewise_core.language.scope import Given
from edgewise_core.language.types import ANY, Type, list_of, of_kind, union
from edgewise_core.values import NodeFailure
from edgewise_core.values.paths import Path

_ONLY_NUMBERS = re.compile(r"[-0-9.,<>=!()\[\] ]+")
_DIGITS = re.compile("[0-9]+")
_of_kind = cache(of_kind)


class Cell(NamedTuple):
    field: str
    """As in `rules.3.when.0`."""
    formula: t.Formula


@dataclass
class CheckedTable:
    outputs: dict[str, Type] = field(default_factory=dict)
    faults: list[tuple[Cell, Fault]] = field(default_factory=list)
    reading: list[Cell] = field(default_factory=list)
    """Those that may read a path."""


class TableChecks:
    """One save asks many times, so an answer is kept while the types that it rests on stay the same."""

    def __init__(self, table: t.Table) -> None:
        self._table = table
        self._last: tuple[dict[Path, Type], CheckedTable] | None = None

    def under(self, type_at: TypeAt) -> CheckedTable:
        if (last := self._last) and all(type_at(path) == known for path, known in last[0].items()):
            return last[1]
        asked: dict[Path, Type] = {}
        found = _check(self._table, lambda path: asked.setdefault(path, type_at(path)))
        self._last = asked, found
        return found


def _check(written: t.Table, type_at: TypeAt) -> CheckedTable:
    table = resolve(written, type_at)
    assert isinstance(table, t.Table)  # noqa: S101 - resolving changes only what is inside
    checker = _TableChecker(table, type_at)
    for at, column in enumerate(table.inputs):
        checker.check_input(at, column)
    for at, column in enumerate(table.outputs):
        checker.check_output(at, column)
    return checker.found


def _choices(allowed: t.Formula) -> tuple[str, ...]:
    """The texts, if the test is a list of nothing else."""
    texts = []
    for test in allowed.body.parts if isinstance(allowed.body, t.Or) else (allowed.body,):
        match test:
            case t.Apply("=", (t.Name(), t.Literal(str(text)))):
                texts.append(text)
            case _:
                return ()
    return tuple(texts)


class _TableChecker:
    def __init__(self, table: t.Table, type_at: TypeAt) -> None:
        self._table = table
        self._type_at = type_at
        self.found = CheckedTable()

    def _type_of(self, cell: Cell, subject: Type | None = None, *, may_read: bool = True) -> Type:
        known, faults = check(cell.formula, self._type_at, {SUBJECT: subject} if subject else {})
        self.found.faults += [(cell, fault) for fault in faults]
        self.found.reading += [cell] * may_read
        return known

    def _mismatch(self, cell: Cell, message: str, remedy: str) -> None:
        self.found.faults.append((cell, Fault("type_mismatch", message, remedy, 0)))

    def check_input(self, at: int, column: t.Column) -> None:
        subject = self._type_of(Cell(f"inputs.{at}.formula", column.value)) if column.value else ANY
        if column.allowed:
            self._type_of(Cell(f"inputs.{at}.allowed", column.allowed), subject)
            if choices := _choices(column.allowed):
                subject = Type(frozenset({"string"}), choices=choices)
        sound: set[str] = set()
        for number, row in enumerate(self._table.rows):
            # Whether such a cell fits its column does not depend on which numbers it has.
            test, before = row.when[at], len(self.found.faults)
            shape = _DIGITS.sub("0", test.source) if _ONLY_NUMBERS.fullmatch(test.source) else test.source
            if shape not in sound or isinstance(test.body, t.Mistake):
                self._type_of(Cell(f"rules.{number}.when.{at}", test), subject, may_read=row.reads_paths)
                sound |= {shape} if len(self.found.faults) == before else set()

    def check_output(self, at: int, column: t.Column) -> None:
        table = self._table
        cells = [Cell(f"rules.{number}.then.{at}", row.then[at]) for number, row in enumerate(table.rows)]
        if table.aggregation == "count":
            for cell in cells:
                self._type_of(cell)
            cells = []
        cells += [Cell(f"outputs.{at}.default", column.value)] if column.value else []
        passes = cache(_passes(column.allowed)) if column.allowed else None
        types: dict[str, Type] = {}
        for cell in cells:
            source, body = cell.formula.source, cell.formula.body
            if not isinstance(body, t.Literal):
                types[source] = self._type_of(cell)
            else:
                types[source] = _of_kind(kind_of(body.value))
                if passes and column.allowed and not passes(source, body.value):
                    hint = did_you_mean(str(body.value), _choices(column.allowed))
                    remedy = f"{hint}The column allows: {column.allowed.source[:200]}."
                    self._mismatch(cell, f"{quoted(body.value)} is not an allowed value.", remedy)
            if table.aggregation and not types[source].may_be(*_AGGREGATED[table.aggregation]):
                message = f"The {table.aggregation} cannot be taken of a {types[source]}."
                self._mismatch(cell, message, "Change the cell or the aggregation.")
        item = union(types.values())
        if column.allowed:
            self._type_of(Cell(f"outputs.{at}.allowed", column.allowed), item)
            if (choices := _choices(column.allowed)) and item.is_only("string"):
                item = replace(item, choices=choices)
        is_number = table.aggregation in ("sum", "count")
        self.found.outputs[column.name] = (
            NUMBER if is_number else list_of(item) if table.gives_lists else item
        )


_AGGREGATED = {"sum": ("number",), "count": ("number",), "min": ORDERED, "max": ORDERED}


def _passes(allowed: t.Formula) -> Callable[[str, Value], bool]:
    """Takes a cell's text too, as Python would take `1` and `true` for the same value."""
    if any(isinstance(part, t.Read | t.Mistake) for part in t.parts_in(allowed)):
        return lambda _source, _value: True
    test, scope = compile_tree(allowed), Given()

    def passes(_source: str, value: Value) -> bool:
        try:
            return bool(test(scope, {SUBJECT: value}))
        except NodeFailure as failure:
            return failure.code == "limit_exceeded"  # then the run will tell

    return passes
