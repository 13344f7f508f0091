"""Columns whose names make their values bounds, as `Min score` and `Max score` do."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from edgewise.formats.sheets.columns import ANY, ColumnReader
from edgewise.formats.sheets.headings import Heading
from edgewise.formats.sheets.notation import Notation, rough_value, with_plain_signs
from edgewise.formats.sheets.sheet import Cell, Row, folded
from edgewise.formats.sheets.verbatim import as_formula

_WORDS = {
    ">=": r">=|at least|min(?:imum)?\.?|from|start|low(?:er|est)?(?: bound| limit)?",
    "<=": r"<=|at most|max(?:imum)?\.?|up to|to|until|through|end|(?:upper|high(?:est)?)(?: bound| limit)?",
    ">": ">|over|above|after|(?:more|greater) than",
    "<": "<|under|below|before|less than",
}
_NAMES = [
    (sign, re.compile(form, re.IGNORECASE))
    for sign, words in _WORDS.items()
    for form in (
        rf"(?P<word>{words})(?: (?P<subject>.+))?",
        rf"(?P<subject>.+?),? \(?(?P<word>{words})\)?(?P<unit> \(.+\))?",
    )
]
_LONE = re.compile(r"[<>]|at |m|up|.*(?:from|until|bound|limit|than)", re.IGNORECASE)
"""The words that speak of a bound even with no other end, as `Start date` does not."""
_END = re.compile(r'([<>]=?)? ?(-?[0-9.]+|@"[^"]+")')


class Bound(NamedTuple):
    sign: str
    word: str
    subject: str


def bound_named(name: str) -> Bound | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_|(?<=\w)(?=[<>])", " ", with_plain_signs(name))
    found = [(sign, each.groupdict("")) for sign, form in _NAMES if (each := form.fullmatch(spaced))]
    bounds = (Bound(sign, each["word"], each["subject"] + each.get("unit", "")) for sign, each in found)
    return max(bounds, key=lambda each: len(each.word), default=None)


@dataclass(frozen=True)
class Range:
    """Two columns that test one value, or one whose name has a sign."""

    name: str
    ends: list[tuple[Heading, Bound]]
    kind: str

    def joined(self, rows: Sequence[Row], notation: Notation) -> list[Row]:
        """With the whole test in the place of its first column."""
        reader = ColumnReader(self.name, is_test=True, notation=notation, declared=self.kind)
        formulas = iter(reader.read([row.cells.get(h.column) for row in rows for h, _ in self.ends]).formulas)
        columns, joined = [heading.column for heading, _ in self.ends], []
        for row in rows:
            ends = [
                _end(row.cells[heading.column], formula, bound.sign)
                for heading, bound in self.ends
                if (formula := next(formulas)) != ANY
            ]
            cells = {at: cell for at, cell in row.cells.items() if at not in columns}
            if ends:
                cells[min(columns)] = ends[0].cell._replace(text=as_formula(_test(*ends)), number=None)
            joined.append(replace(row, cells=cells))
        return joined

    def refuse_shared_ends(self, rows: Sequence[Row], others: Sequence[Heading]) -> None:
        """Of `0 to 10` and `10 to 20`, only one is meant to have 10."""
        if [bound.sign for _, bound in self.ends] != [">=", "<="] or self.ends[1][1].word == "<=":
            return
        (low, _), (high, _) = self.ends

        def place(row: Row, end: Heading) -> tuple[str, ...]:
            return tuple(cell.text if (cell := row.cells.get(h.column)) else "" for h in (end, *others))

        starts = {place(row, low): row for row in rows}
        for row in rows:
            cell, twin = row.cells.get(high.column), starts.get(place(row, high), row)
            if cell and twin is not row and rough_value(cell):
                raise cell.doubt(
                    f"ends a range where row {twin.number} starts one. To say which has that value, call "
                    f"this column '{self.name} <', or the other '{self.name} >'."
                )


class _End(NamedTuple):
    cell: Cell
    sign: str
    value: str


def _end(cell: Cell, formula: str, sign: str) -> _End:
    found = _END.fullmatch(formula)
    if not found or (found[1] or sign)[0] != sign[0]:
        raise cell.refusal("should be one end of a range. For no limit, leave it empty.")
    return _End(cell, found[1] or sign, found[2])


def _test(low: _End, high: _End | None = None) -> str:
    if high is None:
        return f"{low.sign} {low.value}"
    if low.value > high.value if "@" in low.value else float(low.value) > float(high.value):
        raise high.cell.refusal(f"ends a range below its start in {low.cell.name}.")
    return f"{'[' if low.sign == '>=' else '('}{low.value}..{high.value}{']' if high.sign == '<=' else ')'}"


def ranges_in(
    inputs: Sequence[Heading], rows: Sequence[Row], is_settled: Callable[[Heading], bool]
) -> Iterator[Range]:
    """A column is no bound if all its cells are tests or words, or if something else says what it tests."""
    by_subject: dict[str, list[tuple[Heading, Bound]]] = defaultdict(list)
    before = None
    for heading in inputs:
        bound = None if is_settled(heading) else bound_named(heading.name)
        if bound and before and not bound.subject:  # as in `Income from` and `To`
            bound = bound._replace(subject=before.subject)
        if before := bound:
            by_subject[folded(bound.subject)].append((heading, bound))
    for ends in by_subject.values():
        ends.sort(key=lambda end: end[1].sign[0], reverse=True)
        cells = [cell for h, _ in ends for row in rows if (cell := row.cells.get(h.column))]
        values = [rough_value(cell) for cell in cells if cell.text != ANY]
        if not (value := next(filter(None, values), None)):
            continue
        heading, bound = ends[0]
        is_pair = [each.sign[0] for _, each in ends] == [">", "<"]
        if not is_pair and not (all(values) and _LONE.match(bound.word)):
            continue
        if not bound.subject:
            raise heading.cell.doubt(
                f"does not say what it is a bound of. Call it 'Amount {bound.word}' or so."
            )
        if not is_pair and (ends[1:] or bound.word != bound.sign):
            raise heading.cell.doubt(
                f"may be a bound, a value to match or a result. For a bound, call it '{bound.subject} "
                f"{bound.sign}'. For values, put = before each. For a result, name the outputs."
            )
        yield Range(bound.subject, ends, value.kind)
