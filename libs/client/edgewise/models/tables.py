"""The cells of decision tables, and which of their rules fired."""

from typing import Literal

from pydantic import Field

from edgewise.models.common import Body, Reply, example
from edgewise_core.language.tables.grid import MOST_COLUMNS, MOST_RULES
from edgewise_core.values import JsonObject
from edgewise_core.values.model import Name


class FailedCell(Reply):
    column: str
    cell: str


class NearestRule(Reply):
    rule_id: str
    failed: list[FailedCell]


class TableUse(Reply):
    inputs: JsonObject
    """The value of each input column."""
    fired: list[str]
    """The ids of the rules, in rule order. If they conflict, all that matched."""
    nearest: NearestRule | None = None
    """If none fired: the rule with the fewest cells that failed."""


class _RuleInPlace(Reply):
    node_id: str
    calls: list[str] = Field(default_factory=list)
    """The sub-workflow nodes that lead to the node, outermost first."""
    rule_id: str | None
    """Null for the times that no rule fired."""


class RuleCount(_RuleInPlace):
    fired: int


class RuleShift(_RuleInPlace):
    old_fired: int
    new_fired: int


class RunStatistics(Reply):
    workflow_id: str
    runs: dict[str, int]
    """How many have each status. Dry runs do not count."""
    rules: list[RuleCount]
    """How often each fired in the runs that have ended. The version's own come first, in their order."""


class SheetColumn(Body):
    name: Name
    side: Literal["inputs", "outputs"]
    cells: list[str] = Field(max_length=MOST_RULES)
    holds_text: bool = False
    """Then `12` is a text too."""


class SheetCells(Body):
    model_config = example({"columns": [{"name": "Score", "side": "inputs", "cells": ["700+", "600-699"]}]})

    columns: list[SheetColumn] = Field(max_length=MOST_COLUMNS)
    formulas: dict[str, str] = Field(default_factory=dict, max_length=MOST_COLUMNS)
    """Those of the table's input columns, by the names that a cell may use for them."""
    decimal_mark: Literal[".", ","] | None = None
    """By default, what the cells leave no doubt about."""


class TableCells(Reply):
    columns: list[list[str]]
    """Each cell as a table's `when` or `then` has it."""
