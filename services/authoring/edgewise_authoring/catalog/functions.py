"""Writes the function reference from the table of operators. Run as a program, it prints the page."""

import sys
from collections import defaultdict
from collections.abc import Iterator

from edgewise.models.catalog import Function
from edgewise_authoring.catalog.reference import table
from edgewise_core.language.operators.table import OPERATORS, Entry, Operator

_INTRODUCTION = """\
# Function reference

`make contracts` writes this page from the table of operators.
[Formulas](formulas.md) explains how to use them.

An argument with `?` may be left out. Arguments may go by name, as in `decimal(n: 2.345, scale: 2)`.
A name with a dot before it is a property, as in `today().year`."""
# These look at the run and not only at their arguments, so the table has no entry for them.
_ABOUT_THE_RUN = [
    ["`now()`", "date and time", "When the run started, in UTC"],
    ["`today()`", "date", "The day of `now()`, in UTC"],
    ["`is defined(value)`", "boolean", "Whether there is a value, even if it is null"],
    ["`get or else(value, default)`", "any", "The value, or the default if it is missing or null"],
]
_HEADING = ["Written", "Gives", "Meaning"]


def function_reference() -> str:
    sections = {"The run": _ABOUT_THE_RUN} | dict(sorted(_rows_by_module().items()))
    contents = " · ".join(f"[{title}](#{title.lower().replace(' ', '-')})" for title in sections)
    blocks = (block for title, rows in sections.items() for block in (f"## {title}", table(_HEADING, rows)))
    return "\n\n".join([_INTRODUCTION, contents, *blocks]) + "\n"


def functions() -> list[Function]:
    """A function with several signatures is listed for each."""
    rows = [(written.strip("`"), gives, meaning) for written, gives, meaning in _ABOUT_THE_RUN] + [
        (_written(operator, entry), str(entry.result), entry.wording)
        for operator, entry in _entries_for_formulas()
        if operator.is_function
    ]
    return [
        Function(name=written.partition("(")[0], signature=written, result=gives, wording=meaning)
        for written, gives, meaning in rows
    ]


def _rows_by_module() -> dict[str, list[list[str]]]:
    rows = defaultdict(list)
    for operator, entry in _entries_for_formulas():
        title = entry.function.__module__.rpartition(".")[2].replace("_", " ").capitalize()
        gathering = " The items may also be separate arguments." if entry.gathers else ""
        rows[title].append([f"`{_written(operator, entry)}`", str(entry.result), entry.wording + gathering])
    return rows


def _entries_for_formulas() -> Iterator[tuple[Operator, Entry]]:
    for operator in OPERATORS.values():
        if ":" not in operator.name:
            yield from ((operator, entry) for entry in operator.entries)


def _written(operator: Operator, entry: Entry) -> str:
    if operator.is_function:
        return f"{operator.name}({entry.signature()})"
    types = [str(each.type) for each in entry.parameters]
    sides = [f"({each})" if " " in each else each for each in types]
    if operator.name.startswith("."):
        return sides[0] + operator.name
    sign = operator.name.strip("()")
    return f" {sign} ".join(sides) if sides[1:] else sign + sides[0]


if __name__ == "__main__":
    sys.stdout.buffer.write(function_reference().encode())
