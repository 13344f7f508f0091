"""Writes docs/command-reference.md from the commands' own help."""

import inspect
from collections.abc import Iterator
from typing import Any

import typer

from edgewise_cli.main import app
from edgewise_cli.terminal import write

_HEAD = """\
# Command reference

`make contracts` writes this page from the commands' own help.
[Command line and Python](clients.md) says how a command finds its server, and what its exit status means.
"""


def command_reference() -> str:
    return "\n".join([_HEAD, *_sections("edgewise", typer.main.get_command(app))])


def _sections(words: str, group: Any) -> Iterator[str]:  # noqa: ANN401 - typer keeps these types private
    for name, command in sorted(group.commands.items()):
        called, is_group = f"{words} {name}", hasattr(command, "commands")
        yield f"{'#' * len(called.split())} {called.removeprefix('edgewise ')}\n"
        yield f"{inspect.cleandoc(command.help or '')}\n"
        yield from _sections(called, command) if is_group else _usage(called, command)


def _usage(called: str, command: Any) -> Iterator[str]:  # noqa: ANN401
    pieces = command.collect_usage_pieces(context := typer.Context(command))
    yield f"```text\n{' '.join([called, *pieces])}\n```\n"
    rows = [
        "| `{}` | {} |".format(*(cell.replace("|", "\\|") for cell in record))
        for each in command.params
        if (record := each.get_help_record(context))
    ]
    if rows:
        yield "\n".join(["| Argument or option | Meaning |", "|---|---|", *rows, ""])


if __name__ == "__main__":
    write(command_reference())
