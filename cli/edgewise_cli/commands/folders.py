"""Workflows as a folder of files."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from edgewise.models.folders import Synced
from edgewise_cli.commands.support import AsJson, with_client
from edgewise_cli.terminal import plain, present, print_diagnostics, say

_USUAL_FOLDER = Path("workflows")
_STYLES = {"created": "green", "updated": "green", "conflict": "bold red", "refused": "bold red"}
_Only = Annotated[
    list[str] | None,
    typer.Option("--only", metavar="WORKFLOW", help="Only this one, with its sub-workflows and activities."),
]


def pull(
    folder: Annotated[Path, typer.Argument(file_okay=False)] = _USUAL_FOLDER,
    only: _Only = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite local edits.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write the workflows and their checks to a folder, as YAML. Exits with 1 on a conflict."""
    done = with_client(lambda client: client.pull(folder, only=only or (), force=force), as_json=as_json)
    _report(done, as_json=as_json)


def push(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)] = _USUAL_FOLDER,
    only: _Only = None,
    message: Annotated[str | None, typer.Option("--message", "-m", help="Why, for the history.")] = None,
    publish: Annotated[bool, typer.Option("--publish", help="Also publish, sub-workflows first.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Undo newer changes on the server.")] = False,
    as_json: AsJson = False,
) -> None:
    """Save the files of a folder that have changed. Exits with 1 on a conflict or a refusal."""
    done = with_client(
        lambda client: client.push(folder, only=only or (), message=message, publish=publish, force=force),
        as_json=as_json,
    )
    _report(done, as_json=as_json)


def _report(done: list[Synced], *, as_json: bool) -> None:
    present(done, _print, as_json=as_json)
    if any(each.has_failed for each in done):
        raise typer.Exit(1)


def _print(done: list[Synced]) -> None:
    for each in (each for each in done if each.state != "unchanged" or each.is_published or each.detail):
        state = (
            f"{each.state} and published".removeprefix("unchanged and ") if each.is_published else each.state
        )
        version = f", version {each.version}" if each.version else ""
        say(
            plain(state, _STYLES.get(each.state, "yellow")),
            f" {each.file} ({each.id}{version})" if each.file else f" {each.id}",
            f": {each.detail}" if each.detail else "",
        )
        print_diagnostics(each.errors)
    counts = Counter(each.state for each in done)
    say(
        ", ".join(f"{count} {state}" for state, count in counts.items()) or "There are no workflows",
        ".",
        style="bold",
    )
