import re
from collections.abc import Collection, Iterator
from functools import cached_property

from pydantic import Field

from edgewise_core.canvas import Node
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language import tree as t
from edgewise_core.language.tables.checking import TableChecks
from edgewise_core.language.tables.grid import Grid, Rule, lower_table
from edgewise_core.nodes.declaration import Meaning, NodeType, PureConfig
from edgewise_core.nodes.dmn.element import PORTS, Element
from edgewise_core.values.model import is_none

_SIGNS = {">=": "at least ", "<=": "at most ", ">": "over ", "<": "under ", "!=": "not ", "..": " to "}
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))


class DecisionTable(Grid, PureConfig):
    dmn: Element | None = Field(default=None, exclude_if=is_none)
    """For a table from a DMN file. It follows the standard, and its one output is `value`."""

    @cached_property
    def table(self) -> t.Table:
        return self.dmn.lowering(()).table(self) if self.dmn else lower_table(self)

    def _as_dmn(self, element: Element, inputs: Collection[str]) -> t.Tree:
        lowering = element.lowering(inputs)
        return lowering.conformed(lowering.table(self), element.type)

    def takes_any_input(self) -> bool:
        return self.dmn is not None

    @cached_property
    def checks(self) -> TableChecks:
        return TableChecks(self.table)

    def tables(self) -> Iterator[t.Table]:
        yield self.table

    def ports(self, _declared: Ports) -> Ports:
        if self.dmn:
            return PORTS
        return Ports(outputs={column.name: Port(description=column.note) for column in self.outputs})

    def meaning(self, inputs: Collection[str]) -> Meaning:
        if self.dmn:
            return self.dmn.meaning(inputs, self._as_dmn(self.dmn, inputs))
        result = t.Name("result")
        fields = tuple(
            (column.name, t.Member(result, column.name) if self.outputs[1:] else result)
            for column in self.outputs
        )
        return Meaning(
            t.Let(((result.name, self.table),), t.Formula("", t.ObjectOf(fields), names=(result.name,)))
        )

    def findings(self, node: Node) -> Iterator[Diagnostic]:
        if self.dmn:
            yield from self.dmn.findings(node, self._as_dmn(self.dmn, node.inputs))
            return
        place = Place(node.id, "config.outputs")
        lacking = [column.name for column in self.outputs if column.default is None]
        if 0 < len(lacking) < len(self.outputs):
            message = f"Some output columns have a default, and {lacking[0]!r} has none."
            yield place.error("invalid_config", message, "Give each a default, or none.")
        if self.hit_policy in ("priority", "output_order") and not any(each.allowed for each in self.outputs):
            message = f"The hit policy {self.hit_policy} goes by the order of an output's allowed values."
            yield place.error("invalid_config", message, "List them under allowed, highest priority first.")

    def summary(self) -> str:
        outputs, inputs = (", ".join(each.name for each in side) for side in (self.outputs, self.inputs))
        count = len(self.rules)
        return f"Decides {outputs}{f' from {inputs}' * bool(inputs)} by {count:,} rule{'s' * (count != 1)}."

    def in_words(self, rule: Rule) -> str:
        tests = (
            f"{column.name} is {_SIGN.sub(lambda sign: _SIGNS[sign[0]], cell.strip())}"
            for column, cell in zip(self.inputs, rule.when, strict=True)
            if cell.strip() not in ("", "-")
        )
        results = (f"{column.name} is {cell}" for column, cell in zip(self.outputs, rule.then, strict=True))
        condition = " and ".join(tests)
        return f"{f'If {condition}' if condition else 'Always'}, {' and '.join(results)}."


DECISION_TABLE = NodeType(
    "decision_table",
    "Decision table",
    "Tests values against a table of rules, and gives the results of those that match.",
    "step",
    DecisionTable,
)
