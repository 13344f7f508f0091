"""A decision table as it is written, and its lowering to a tree."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any, Self

from pydantic import Field, model_validator

from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import CANVAS, SUBJECT, Parsed, Vocabulary, parse_formula, parse_tests
from edgewise_core.language.feel.scanner import FormulaError
from edgewise_core.values.model import Model, Name, is_empty, is_none

MOST_RULES = 20_000
MOST_COLUMNS = 100
MOST_CELLS = 200_000
_LONGEST_REMEMBERED = 80


class InputColumn(Model):
    name: Name
    formula: str
    """The value that the column's cells test, such as `input.score`."""
    allowed: str | None = Field(default=None, exclude_if=is_none)
    """Tests, as in a cell: `"North", "South"`. A value that passes none fails the node."""
    note: str = Field(default="", exclude_if=is_empty)


class OutputColumn(Model):
    name: Name
    default: str | None = Field(default=None, exclude_if=is_none)
    """A formula for when no rule matches."""
    allowed: str | None = Field(default=None, exclude_if=is_none)
    """Tests, as in a cell. For `priority` and `output_order`, the first has the highest priority."""
    note: str = Field(default="", exclude_if=is_empty)


class Rule(Model):
    id: Name
    """Stays the same when the rule is changed or moved."""
    when: list[str]
    """A test for each input column, such as `>= 700`, `[600..700)` or `"a", "b"`. Any value passes `-`."""
    then: list[str]
    """A formula for each output column."""
    note: str = Field(default="", exclude_if=is_empty)


class Grid(Model):
    hit_policy: t.HitPolicy = "unique"
    """What to do with the rules that match."""
    aggregation: t.Aggregation | None = Field(default=None, exclude_if=is_none)
    """With `collect`: makes one value of each output's list."""
    inputs: list[InputColumn]
    outputs: list[OutputColumn] = Field(min_length=1)
    rules: list[Rule]

    @model_validator(mode="before")
    @classmethod
    def _check_size(cls, given: Any) -> Any:
        if isinstance(given, dict):
            inputs, outputs, rules = (
                len(part) if isinstance(part := given.get(key), list) else 0
                for key in ("inputs", "outputs", "rules")
            )
            if problem := size_problem(rules, inputs + outputs):
                raise ValueError(problem)
        return given

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if self.aggregation and self.hit_policy != "collect":
            raise ValueError(f"An aggregation needs the hit policy collect, not {self.hit_policy}")
        _refuse_twins("rules have the id", (rule.id for rule in self.rules))
        _refuse_twins("input columns are called", (column.name for column in self.inputs))
        _refuse_twins("output columns are called", (column.name for column in self.outputs))
        for rule in self.rules:
            for key, cells, columns in (("when", rule.when, self.inputs), ("then", rule.then, self.outputs)):
                if len(cells) != len(columns):
                    raise ValueError(
                        f"Rule {rule.id!r} needs a cell under {key} for each of {len(columns)} columns, "
                        f"and has {len(cells)}"
                    )
        return self


def size_problem(rules: int, columns: int) -> str | None:
    for count, most, what in (
        (rules, MOST_RULES, "rules"),
        (columns, MOST_COLUMNS, "columns"),
        (rules * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            return f"A table may have {most:,} {what}, and this has {count:,}; split it"
    return None


def _refuse_twins(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{count} {what} {name!r}")


def cell_name(rule_id: str, column: str) -> str:
    return f"rule {rule_id!r}, column {column!r}"


def lower_table(grid: Grid, vocabulary: Vocabulary = CANVAS, *, is_lenient: bool = False) -> t.Table:
    """A tree that may stand anywhere, also in a function. A cell that cannot be read holds a Mistake."""
    reading: set[str] = set()
    parsed = cache(partial(_parsed, vocabulary=vocabulary))

    def part(source: str, place: str, *, is_test: bool = False) -> t.Formula:
        is_common = vocabulary is CANVAS and len(source) <= _LONGEST_REMEMBERED
        tree, references, names = (
            _remembered(source, is_test=is_test) if is_common else parsed(source, is_test=is_test)
        )
        if references or "now" in source or "today" in source:
            reading.add(source)
        return t.Formula(source, tree, is_test, is_lenient, names, place, gives_json=False)

    def allowed(column: InputColumn | OutputColumn) -> t.Formula | None:
        place = f"the allowed values of column {column.name!r}"
        return None if column.allowed is None else part(column.allowed, place, is_test=True)

    def row(rule: Rule) -> t.Row:
        tests = zip(rule.when, grid.inputs, strict=True)
        results = zip(rule.then, grid.outputs, strict=True)
        return t.Row(
            rule.id,
            tuple(part(cell, cell_name(rule.id, column.name), is_test=True) for cell, column in tests),
            tuple(part(cell, cell_name(rule.id, column.name)) for cell, column in results),
            reads_paths=not reading.isdisjoint((*rule.when, *rule.then)),
        )

    rows = tuple(map(row, grid.rules))
    inputs = tuple(
        t.Column(
            column.name,
            _or_null(part(column.formula, f"column {column.name!r}"), (each.when[at] for each in rows)),
            allowed(column),
        )
        for at, column in enumerate(grid.inputs)
    )
    outputs = tuple(
        t.Column(
            column.name,
            None if column.default is None else part(column.default, f"the default of {column.name!r}"),
            allowed(column),
        )
        for column in grid.outputs
    )
    return t.Table(grid.hit_policy, grid.aggregation, inputs, outputs, rows, is_lenient)


def parse_test(cell: str) -> t.Tree:
    return _parsed(cell, CANVAS, is_test=True)[0]


def _or_null(column: t.Formula, cells: Iterable[t.Formula]) -> t.Formula:
    """As in a formula, what is compared with null may well be missing."""
    asking = t.First((t.Name(SUBJECT), t.NULL))
    if isinstance(column.body, t.Read | t.Name | t.Member) and any(
        "null" in cell.source and asking in t.parts_in(cell.body) for cell in cells
    ):
        return replace(column, body=t.First((column.body, t.NULL)))
    return column


def _parsed(source: str, vocabulary: Vocabulary, *, is_test: bool) -> Parsed:
    try:
        return (parse_tests if is_test else parse_formula)(source, vocabulary)
    except FormulaError as error:
        return Parsed(t.Mistake(str(error), "Correct it.", at=error.at), (), ())


@lru_cache(maxsize=50_000)
def _remembered(source: str, *, is_test: bool) -> Parsed:
    """Cells repeat, and one save reads a table several times."""
    return _parsed(source, CANVAS, is_test=is_test)
