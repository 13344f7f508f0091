"""What each column is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from edgewise.formats.sheets.layout import Layout
from edgewise.formats.sheets.sheet import Cell, folded, tidy
from edgewise.formats.sheets.verbatim import exact_text
from edgewise.refusals import Invalid
from edgewise_core.language.tables.grid import MOST_COLUMNS, Grid
from edgewise_core.values import JsonObject
from edgewise_core.values.model import is_name

SCHEMAS: dict[str, JsonObject] = {
    "text": {"type": "string"},
    "number": {"type": "number"},
    "integer": {"type": "integer"},
    "yes/no": {"type": "boolean"},
    "date": {"type": "string", "format": "date"},
    "time": {"type": "string", "format": "time"},
    "date and time": {"type": "string", "format": "date-time"},
}
"""By what may stand in brackets after a column's name."""
KINDS = {name: name for name in SCHEMAS} | {"text": "string", "integer": "number", "yes/no": "boolean"}
TYPED = re.compile(rf"(.+?) ?\(({'|'.join(SCHEMAS)})\)", re.IGNORECASE)
ID = re.compile(r"rule(?: ?(?:id|no\.?|number|name|#))?|#|no\.|id")
NOTE = re.compile(r"notes?|comments?|annotations?|remarks?")
_ROLES = ("input", "output", "note")


@dataclass(slots=True)
class Heading:
    column: int
    cell: Cell
    name: str
    declared: str | None
    """A key of SCHEMAS."""
    role: str = "input"
    """Or `output`, `id` or `note`."""


def headings_of(layout: Layout, outputs: Sequence[str], earlier: Grid | None) -> list[Heading]:
    headings = [_heading(column, cell) for column, cell in layout.header.items()]
    if roles := layout.properties.get("role"):
        headings[0].role = "id"
        for each in headings[1:]:
            cell = roles.cells.get(each.column) or Cell(roles.number, each.column, "")
            each.role = folded(cell.text)
            if each.role not in _ROLES:
                raise cell.refusal(f"should be one of {', '.join(_ROLES)}.")
    if not outputs and (setting := layout.settings.get("outputs")):
        outputs = names_in(setting.text, headings)
    if outputs or not roles:
        _assign(headings, layout, outputs, earlier)
    if not any(each.role == "output" for each in headings):
        raise Invalid("no_table", "No column is an output.")
    seen: dict[tuple[str, str], Heading] = {}
    for each in headings:
        twin = seen.setdefault((each.role, each.name) if roles else ("", folded(each.name)), each)
        if twin is not each:
            raise each.cell.refusal(f"has the same name as {twin.cell.name}. Give each column its own.")
    return headings


def names_in(listed: str, headings: Sequence[Heading] = ()) -> list[str]:
    """Names with commas between them, though a column's own name may have one too."""
    parts, names = listed.split(",", 5 * MOST_COLUMNS), []
    known = {folded(each.name) for each in headings}
    while parts:
        size = next(
            (size for size in range(min(len(parts), 5), 1, -1) if folded(",".join(parts[:size])) in known), 1
        )
        names.append(",".join(parts[:size]))
        del parts[:size]
    return [name for name in names if name.strip()]


def _heading(column: int, cell: Cell) -> Heading:
    name, declared = exact_text(cell), None
    if name is None:
        typed = TYPED.fullmatch(name := tidy(cell.text))
        name, declared = (typed[1], typed[2].lower()) if typed else (name, None)
    if not is_name(name):
        raise cell.refusal("cannot name a column. A name is one line of up to 255 characters.")
    return Heading(column, cell, name, declared)


def _assign(headings: list[Heading], layout: Layout, outputs: Sequence[str], earlier: Grid | None) -> None:
    by_name = {folded(text): each for each in headings for text in (each.cell.text, each.name)}
    outputs = names_in(",".join(outputs), headings)
    for name in outputs:
        if folded(name) not in by_name:
            known = ", ".join(each.name for each in headings)
            raise Invalid(
                "unknown_column", f"No column is called {name.strip()[:60]!r}. The sheet has {known}."
            )
    named = [by_name[folded(name)] for name in outputs]
    if not named and earlier and all(folded(each.name) in by_name for each in earlier.outputs):
        named = [by_name[folded(each.name)] for each in earlier.outputs]
        known_before = {folded(each.name) for side in (earlier.inputs, earlier.outputs) for each in side}
        # A new column to their right is one more, as outputs come last.
        last = max(each.column for each in named)
        added = (each for each in headings if folded(each.name) not in known_before)
        named += [each for each in added if each.column > last and not NOTE.fullmatch(folded(each.name))]
    for each in headings:
        each.role = "output" if each in named else "input"
    others = [each for each in headings if each.role == "input"]
    needed = 1 if named else 2
    notes = [each for each in others if NOTE.fullmatch(folded(each.name))]
    if notes and len(others) > needed:
        notes[-1].role = "note"
        others.remove(notes[-1])
    first = headings[0]
    is_surely_id = folded(first.name) == "rule id" and len(others) == needed
    if first in others and ID.fullmatch(folded(first.name)) and (len(others) > needed or is_surely_id):
        first.role = "id"
        others.remove(first)
    if not named:
        for each in [
            each for each in others if layout.first_output and each.column >= layout.first_output
        ] or others[-1:]:
            each.role = "output"
