"""From the table in a sheet to a decision table."""

import re
from dataclasses import dataclass, field, replace
from typing import get_args

from edgewise.formats.sheets.bounds import ranges_in
from edgewise.formats.sheets.columns import ANY, ColumnReader
from edgewise.formats.sheets.headings import KINDS, SCHEMAS, Heading, headings_of
from edgewise.formats.sheets.layout import Layout
from edgewise.formats.sheets.matrix import may_be_a_matrix, refuse_other_shapes
from edgewise.formats.sheets.notation import Mark, Notation, marks_in
from edgewise.formats.sheets.phrases import may_be_a_list
from edgewise.formats.sheets.rule_ids import rule_ids
from edgewise.formats.sheets.sheet import Cell, Row, column_letters, folded, too_large
from edgewise.formats.sheets.verbatim import exact_text, text_in
from edgewise.models.workflows import Loss
from edgewise.refusals import Invalid
from edgewise_core.language import tree as t
from edgewise_core.language.feel.scanner import spelt_name
from edgewise_core.language.tables.grid import (
    MOST_CELLS,
    MOST_COLUMNS,
    MOST_RULES,
    Grid,
    InputColumn,
    OutputColumn,
    Rule,
)
from edgewise_core.values import JsonObject
from edgewise_core.values.model import is_name

HIT_POLICIES: dict[str, tuple[t.HitPolicy, t.Aggregation | None]] = {
    **{name: (name, None) for name in get_args(t.HitPolicy)},
    **{f"collect_{name}": ("collect", name) for name in get_args(t.Aggregation)},
}
_LETTERS = {name[0]: name for name in get_args(t.HitPolicy)} | {
    "c+": "collect_sum",
    "c<": "collect_min",
    "c>": "collect_max",
    "c#": "collect_count",
}
OTHERWISE = frozenset(
    {"otherwise", "else", "all other", "all others", "any other", "anything else", "everything else"}
)
_TOTALS = frozenset({"total", "totals", "sum", "grand total"})
RESERVED = OTHERWISE | _TOTALS
"""Words that say something of their row."""
LOCAL_TIME = re.compile(r'@"(?:[0-9-]+T)?[0-9]{2}:[0-9:.]+"')
_MOST_LOSSES = 20


def default_formula(name: str) -> str:
    return f"input.{spelt_name(name)}"


def notation_of(
    layout_marks: set[Mark], separator: str, declared: Mark | None, *, is_day_first: bool | None
) -> Notation:
    has_commas = "," in layout_marks
    trusts_points = not has_commas and (separator == "," or "." in layout_marks)
    return Notation(declared, is_day_first, trusts_points, has_commas or declared == ",")


@dataclass
class TableReader:
    layout: Layout
    outputs: list[str]
    hit_policy: str | None
    earlier: Grid | None
    """The table that this is a version of. What the sheet does not say stays as it is there."""
    text_inputs: set[str]
    """The formulas of those of its input columns that hold text."""
    schemas: dict[str, JsonObject] = field(default_factory=dict)
    """Once it is read: of each input column's value, by the column's name."""
    declared: set[str] = field(default_factory=set)
    losses: list[Loss] = field(default_factory=list)

    def read(self) -> Grid:
        layout = self.layout
        self._headings = headings_of(layout, self.outputs, self.earlier)
        inputs, outputs = self._with_role("input"), self._with_role("output")
        hit_policy, aggregation = self._policy()
        self._rows, self._default = self._without_default(inputs, outputs, is_first=hit_policy == "first")
        width = len(inputs) + len(outputs)
        if len(self._rows) > MOST_RULES or width > MOST_COLUMNS or len(self._rows) * width > MOST_CELLS:
            raise too_large()
        self._notation = self._sheet_notation([*inputs, *outputs])
        self._join_bounds(inputs)
        inputs = self._with_role("input")
        if inputs and not self._is_surely_an_input(inputs[-1]):
            refuse_other_shapes(inputs, outputs[0], self._rows)
            self.losses += filter(None, [may_be_a_matrix(inputs, outputs[0], self._rows)])
        self._formulas = {each.name: self._formula(each) for each in inputs}
        read_inputs, read_outputs = list(map(self._input, inputs)), list(map(self._output, outputs))
        columns = [cells for _, cells in (*read_inputs, *read_outputs)]
        grid = Grid(
            hit_policy=hit_policy,
            aggregation=aggregation,
            inputs=[column for column, _ in read_inputs],
            outputs=[column for column, _ in read_outputs],
            rules=[],
        )
        return grid.model_copy(update={"rules": self._rules(grid, list(zip(*columns, strict=True)))})

    def _with_role(self, role: str) -> list[Heading]:
        headings = [each for each in self._headings if each.role == role]
        if self.earlier and role in ("input", "output"):  # a name in another letter case is the same column
            before = [each.name for each in getattr(self.earlier, f"{role}s")]
            spelt = {folded(name): name for name in before if all(each.name != name for each in headings)}
            for each in headings:
                each.name = each.name if each.name in before else spelt.pop(folded(each.name), each.name)
        return headings

    def _is_surely_an_input(self, heading: Heading) -> bool:
        layout = self.layout
        has_outputs_named = self.outputs or "outputs" in layout.settings or layout.first_output
        is_an_export = "role" in layout.properties or folded(self._headings[0].name) == "rule id"
        return bool(has_outputs_named or is_an_export or self._before(heading, "formula"))

    def _join_bounds(self, inputs: list[Heading]) -> None:
        def is_settled(heading: Heading) -> bool:
            return bool(self._property("formula", heading) or self._before(heading, "formula"))

        for found in list(ranges_in(inputs, self._rows, is_settled)):
            ends = sorted((heading for heading, _ in found.ends), key=lambda each: each.column)
            others = [each for each in self._headings if each not in ends]
            if twin := next((each for each in others if folded(each.name) == folded(found.name)), None):
                raise ends[0].cell.doubt(
                    f"is a bound of what {twin.cell.name} names too. Rename one of them."
                )
            found.refuse_shared_ends(self._rows, [each for each in others if each.role == "input"])
            self._rows = found.joined(self._rows, self._notation)
            ends[0].name = found.name
            self._headings = [each for each in self._headings if each not in ends[1:]]

    def _policy(self) -> tuple[t.HitPolicy, t.Aggregation | None]:
        setting = self.layout.settings.get("hit policy")
        if not (typed := self.hit_policy or (setting and setting.text)):
            return (self.earlier.hit_policy, self.earlier.aggregation) if self.earlier else ("unique", None)
        name = re.sub(r"[ ()-]+", "_", folded(typed)).strip("_")
        if found := HIT_POLICIES.get(_LETTERS.get(name, name)):
            return found
        raise Invalid(
            "unknown_hit_policy", f"{typed[:60]!r} is no hit policy. There are {', '.join(HIT_POLICIES)}."
        )

    def _without_default(
        self, inputs: list[Heading], outputs: list[Heading], *, is_first: bool
    ) -> tuple[list[Row], Row | None]:
        rules, default = [], self.layout.properties.get("default")
        for row in self.layout.rules:
            tests = [cell for each in inputs if (cell := row.cells.get(each.column)) and cell.text != ANY]
            results = [cell for each in outputs if (cell := row.cells.get(each.column))]
            if not results:
                place = f"{column_letters(outputs[-1].column)}{row.number}"
                detail = f"Cell {place} is empty, so its rule has no result. Fill it in, or delete the row."
                raise Invalid("invalid_cell", detail, cell=place)
            if results[0] in tests:
                raise results[0].refusal(
                    "is merged across inputs and outputs. Make it a rule, or delete the row."
                )
            if (
                row is self.layout.rules[-1]
                and len(tests) == 1
                and folded(tests[0].text).rstrip(":") in _TOTALS
            ):
                raise tests[0].doubt(
                    "looks like a row of totals. Delete it, or put the word in quotation marks."
                )
            others = [cell for cell in tests if cell.text.lower() in OTHERWISE]
            if not others:
                rules.append(row)
            elif others == tests and default is None:
                default = row
            elif is_first:
                rules.append(
                    replace(row, cells={at: cell for at, cell in row.cells.items() if cell not in others})
                )
            else:
                raise others[0].doubt(
                    "depends on the order of the rules. Write the values out, or use the hit policy first."
                )
        return rules, default

    def _sheet_notation(self, headings: list[Heading]) -> Notation:
        def chosen(setting: str, *choices: str) -> str | None:
            cell = self.layout.settings.get(setting)
            if cell and folded(cell.text) not in choices:
                raise cell.refusal(f"should say {' or '.join(choices)}.")
            return cell and folded(cell.text)

        mark, order = chosen("decimal mark", "point", "comma"), chosen("dates", "day first", "month first")
        separator = self.layout.sheet.separator
        texts = {
            cell.text
            for each in headings
            for row in self._rows
            if (cell := row.cells.get(each.column)) and cell.number is None
            if each.role == "output"
            or not may_be_a_list(cell.text)
            or (separator == ";" and re.search("[-.]", cell.text))
        }
        marks: dict[str | None, Mark] = {"point": ".", "comma": ","}
        return notation_of(
            marks_in(texts),
            separator,
            marks.get(mark),
            is_day_first=order == "day first" if order else None,
        )

    def _property(self, name: str, heading: Heading) -> Cell | None:
        row = self.layout.properties.get(name)
        return row.cells.get(heading.column) if row else None

    def _before(self, heading: Heading, name: str) -> str | None:
        """What the column had, if the sheet has no row to say otherwise. An export has each row it needs."""
        columns = (
            getattr(self.earlier, f"{heading.role}s")
            if self.earlier and name not in self.layout.properties
            else ()
        )
        return next((getattr(each, name) for each in columns if each.name == heading.name), None)

    def _formula(self, heading: Heading) -> str:
        if cell := self._property("formula", heading):
            return text_in(cell)
        return self._before(heading, "formula") or default_formula(heading.name)

    def _reader(self, heading: Heading) -> ColumnReader:
        is_test = heading.role == "input"
        held_text = is_test and self._formulas[heading.name] in self.text_inputs
        return ColumnReader(
            heading.name,
            is_test,
            self._notation,
            self._formulas,
            KINDS.get(heading.declared or ""),
            held_text,
        )

    def _cells(self, heading: Heading, *more: Cell | None) -> tuple[list[str], set[str]]:
        read = self._reader(heading).read([*(row.cells.get(heading.column) for row in self._rows), *more])
        for cell, usual in read.respelt[: max(_MOST_LOSSES - len(self.losses), 0)]:
            message = (
                f"Cell {cell.name} was read as {usual!r}, as elsewhere. Quotation marks keep a spelling."
            )
            self.losses.append(Loss(code="value_changed", message=message))
        return read.formulas, read.kinds

    def _details(self, heading: Heading) -> JsonObject:
        allowed, note = self._property("allowed", heading), self._property("note", heading)
        reader = replace(self._reader(heading), is_test=True)
        return {
            "name": heading.name,
            "allowed": reader.read([allowed]).formulas[0] if allowed else self._before(heading, "allowed"),
            "note": text_in(note) or self._before(heading, "note") or "",
        }

    def _input(self, heading: Heading) -> tuple[InputColumn, list[str]]:
        cells, kinds = self._cells(heading)
        self.schemas[heading.name] = schema_for(heading.declared, kinds)
        self.declared |= {heading.name} if heading.declared else set()
        formula = self._formulas[heading.name]
        # A contract's formats ask for an offset, and a time with one cannot be compared with one without.
        if (
            len(kinds := kinds - {"null"}) == 1
            and formula == default_formula(heading.name)
            and any(map(LOCAL_TIME.search, cells))
            and kinds <= {"time", "date and time"}
            and not self._property("formula", heading)
        ):
            formula = f"{kinds.pop()}({formula})"
        return InputColumn(formula=formula, **self._details(heading)), cells

    def _output(self, heading: Heading) -> tuple[OutputColumn, list[str]]:
        if not self.outputs and not self.earlier and "role" not in self.layout.properties:
            self._refuse_tests_as_results(heading)
        given = self._default.cells.get(heading.column) if self._default else None
        (*cells, default), _ = self._cells(heading, given)
        is_defaulted = given or (self._default and "default" not in self.layout.properties)
        return OutputColumn(default=default if is_defaulted else None, **self._details(heading)), cells

    def _refuse_tests_as_results(self, heading: Heading) -> None:
        cells = [cell for row in self._rows if (cell := row.cells.get(heading.column))]
        tests = [
            cell for cell in cells if re.fullmatch(r"[<>≥≤]=? ?[-0-9.,%]+|.*[0-9]\.\.[0-9].*", cell.text)
        ]
        if 2 * len(tests) > len(cells):
            raise tests[0].doubt(
                "looks like a test, but its column is taken as the output. Name the outputs."
            )

    def _rules(self, grid: Grid, cells: list[tuple[str, ...]]) -> list[Rule]:
        before = {rule.id: rule for rule in self.earlier.rules} if self.earlier else {}
        ids = rule_ids(self._typed_ids(), cells, self._earlier_cells(grid), tests := len(grid.inputs))
        if column := next((each.column for each in self._with_role("note")), None):
            notes = [text_in(row.cells.get(column)) for row in self._rows]
        else:
            notes = [before[each].note if each in before else "" for each in ids]
        return [
            Rule(id=rule_id, when=list(each[:tests]), then=list(each[tests:]), note=note)
            for rule_id, each, note in zip(ids, cells, notes, strict=True)
        ]

    def _typed_ids(self) -> list[str]:
        column = next((each.column for each in self._with_role("id")), 0)
        seen: dict[str, Row] = {}
        ids = []
        for row in self._rows:
            cell = row.cells.get(column)
            ids.append(rule_id := (exact_text(cell) or cell.text) if cell else "")
            if cell and not is_name(rule_id):
                raise cell.refusal("cannot be a rule's id, which is one line of up to 255 characters.")
            if cell and (first := seen.setdefault(rule_id, row)) is not row:
                raise cell.refusal(f"is also the id of row {first.number}. For a new rule, leave it empty.")
        return ids

    def _earlier_cells(self, grid: Grid) -> dict[str, tuple[str, ...]]:
        """Each earlier rule's cells, in the columns that there are now."""
        if self.earlier is None:
            return {}
        tests = {each.name: at for at, each in enumerate(self.earlier.inputs)}
        results = {each.name: at for at, each in enumerate(self.earlier.outputs)}
        return {
            rule.id: (
                *(rule.when[tests[each.name]] if each.name in tests else ANY for each in grid.inputs),
                *(rule.then[results[each.name]] if each.name in results else "" for each in grid.outputs),
            )
            for rule in self.earlier.rules
        }


def schema_for(declared: str | None, kinds: set[str]) -> JsonObject:
    fitting = [name for name, kind in KINDS.items() if kinds - {"null"} == {kind}]
    schema = SCHEMAS.get(declared or next(iter(fitting), ""), {})
    return schema | {"type": [schema["type"], "null"]} if schema and "null" in kinds else schema
