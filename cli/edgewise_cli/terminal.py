"""Printing. Whatever a user wrote is shown as text: never as markup, never as control codes."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from edgewise_core.canvas.diagnostics import Diagnostic
from edgewise_core.values import Json
from edgewise_core.values.codec import write_json
from edgewise_core.values.wire import as_plain

_Reply = TypeVar("_Reply")

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: object, style: str = "") -> Text:
    return Text(_CONTROL.sub("\N{REPLACEMENT CHARACTER}", str(text)), style)


def say(*parts: object, style: str = "", console: Console = out) -> None:
    """Lines are not broken, so that commands and paths can be copied."""
    line = Text.assemble(*(part if isinstance(part, Text) else plain(part) for part in parts), style=style)
    console.print(line, soft_wrap=True)


def write(document: str) -> None:
    """A file's content, as UTF-8 whatever the locale."""
    sys.stdout.buffer.write(document.encode())


def print_json(value: Json) -> None:
    print(write_json(as_plain(value), json.JSONEncoder(indent=2)))  # noqa: T201


def present(reply: _Reply, printer: Callable[[_Reply], None], *, as_json: bool) -> None:
    (print_json if as_json else printer)(reply)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], *, whole: Sequence[str] = ()
) -> None:
    """The columns in `whole` hold ids, which are of no use once broken."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold", no_wrap=heading in whole)
    for row in rows:
        table.add_row(
            *(cell if isinstance(cell, Text) else plain("" if cell is None else cell) for cell in row)
        )
    # In a pipe, one row is one line.
    (out if out.is_terminal else Console(width=10_000, file=out.file)).print(table)


def print_diagnostics(diagnostics: Iterable[Diagnostic], console: Console = out) -> None:
    for found in diagnostics:
        place = " ".join(filter(None, (found.node_id or found.edge_id, found.field)))
        say(
            plain(found.severity, "bold red" if found.severity == "error" else "yellow"),
            plain(f" {found.code}{f' at {place}' if place else ''}: ", "dim"),
            f"{found.message} {found.remedy}",
            console=console,
        )


def command_name() -> str:
    """How to call this program from where the user is."""
    program = Path(sys.argv[0]).absolute()
    on_path = shutil.which("edgewise")
    if program.stem != "edgewise" or (on_path and Path(on_path).absolute() == program):
        return "edgewise"
    return shlex.quote(
        f"./{program.relative_to(Path.cwd())}" if program.is_relative_to(Path.cwd()) else str(program)
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def when(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"
