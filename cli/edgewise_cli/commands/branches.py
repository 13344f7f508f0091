from collections.abc import Awaitable, Callable
from typing import Annotated

import typer

from edgewise import Client, Refused
from edgewise.models.branches import Branch
from edgewise.models.workflows import Saved
from edgewise_cli.commands.support import AsJson, Reason, WorkflowArgument, with_client
from edgewise_cli.terminal import plain, present, print_diagnostics, print_json, print_table, say, when
from edgewise_core.changes.merging.values import MergeConflict
from edgewise_core.values import JsonObject, preview
from edgewise_core.values.codec import read_json

app = typer.Typer(no_args_is_help=True, help="Change a workflow apart from its main line.")

BranchArgument = Annotated[str, typer.Argument(metavar="BRANCH", help="A branch's name.")]
Ours = Annotated[list[str] | None, typer.Option(metavar="POINTER", help="Settle this conflict for ours.")]
Theirs = Annotated[list[str] | None, typer.Option(metavar="POINTER", help="Settle this conflict for theirs.")]
Values = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="POINTER=JSON", help="Settle it with a value of your own."),
]
Force = Annotated[bool, typer.Option("--force", help="Even if the result has new errors.")]
_VALUE_WIDTH = 300


@app.command()
def create(
    workflow_id: WorkflowArgument,
    name: BranchArgument,
    from_version: Annotated[int | None, typer.Option("--from", min=1, help="By default, the latest.")] = None,
    as_json: AsJson = False,
) -> None:
    """Start a branch. Other commands then take --branch."""
    made = with_client(
        lambda client: client.create_branch(workflow_id, name, from_version=from_version), as_json=as_json
    )
    present(
        made,
        lambda _: say(f"{name} starts from version {made.main_version} of {workflow_id}."),
        as_json=as_json,
    )


@app.command("list")
def list_branches(workflow_id: WorkflowArgument, as_json: AsJson = False) -> None:
    """List a workflow's branches."""

    async def fetch(client: Client) -> list[Branch]:
        return [branch async for branch in client.list_branches(workflow_id)]

    def state(branch: Branch) -> str:
        return ("has edits" if branch.has_changes else "nothing to merge") + ", behind" * branch.is_behind

    def print_branches(branches: list[Branch]) -> None:
        rows = ((b.name, b.version, state(b), b.created_by, when(b.updated_at)) for b in branches)
        if branches:
            print_table(["Branch", "Version", "State", "Started by", "Changed"], rows, whole=["Branch"])
        else:
            say(f"{workflow_id} has no branches.")

    present(with_client(fetch, as_json=as_json), print_branches, as_json=as_json)


@app.command()
def delete(
    workflow_id: WorkflowArgument,
    branch: BranchArgument,
    force: Annotated[bool, typer.Option("--force", help="Even if it has edits that are not merged.")] = False,
) -> None:
    """Delete a branch. Its runs are kept."""
    with_client(lambda client: client.delete_branch(workflow_id, branch, force=force))
    say(f"The branch {branch} is deleted.")


@app.command()
def merge(  # noqa: PLR0913
    workflow_id: WorkflowArgument,
    branch: BranchArgument,
    *,
    ours: Ours = None,
    theirs: Theirs = None,
    values: Values = None,
    force: Force = False,
    reason: Reason = None,
    as_json: AsJson = False,
) -> None:
    """Merge a branch (theirs) into the main line (ours), as one version."""
    settled = _resolutions(ours, theirs, values)
    _merge(
        lambda client: client.merge(
            workflow_id, branch, resolutions=settled, force=force, change_reason=reason
        ),
        ("the main line", branch),
        as_json=as_json,
    )


@app.command()
def update(  # noqa: PLR0913
    workflow_id: WorkflowArgument,
    branch: BranchArgument,
    *,
    ours: Ours = None,
    theirs: Theirs = None,
    values: Values = None,
    force: Force = False,
    reason: Reason = None,
    as_json: AsJson = False,
) -> None:
    """Merge the main line (theirs) into a branch (ours)."""
    settled = _resolutions(ours, theirs, values)
    _merge(
        lambda client: client.update_branch(
            workflow_id, branch, resolutions=settled, force=force, change_reason=reason
        ),
        (branch, "the main line"),
        as_json=as_json,
    )


def _resolutions(ours: list[str] | None, theirs: list[str] | None, values: list[str] | None) -> JsonObject:
    settled: JsonObject = dict.fromkeys(ours or (), "ours") | dict.fromkeys(theirs or (), "theirs")
    for pointer, _, text in (each.partition("=") for each in values or ()):
        try:
            settled[pointer] = {"value": read_json(text)}
        except ValueError:
            detail = f"""Write POINTER=JSON. Text needs its quotes, as in '{pointer}="< 0.3"'."""
            raise typer.BadParameter(detail, param_hint="--set") from None
    if len(settled) < sum(len(each or ()) for each in (ours, theirs, values)):
        raise typer.BadParameter("Settle each conflict only once.")
    return settled


def _merge(send: Callable[[Client], Awaitable[Saved]], sides: tuple[str, str], *, as_json: bool) -> None:
    async def merging(client: Client) -> Saved:
        try:
            return await send(client)
        except Refused as refusal:
            if refusal.code == "merge_conflict" and not as_json:
                for conflict in refusal.problem.model_dump()["conflicts"]:
                    _print_conflict(MergeConflict.model_validate(conflict), sides)
                say("Repeat this with --ours POINTER, --theirs POINTER or --set POINTER=JSON for each.")
            raise

    saved = with_client(merging, as_json=as_json)
    if as_json:
        print_json(saved)
    elif saved.changed:
        say(f"Version {saved.version} of {sides[0]} now has the edits of {sides[1]}.")
        print_diagnostics(saved.diagnostics)
    else:
        say(f"There was nothing to add to version {saved.version} of {sides[0]}.")


def _print_conflict(conflict: MergeConflict, sides: tuple[str, str]) -> None:
    say(plain(conflict.pointer, "bold yellow"), f"  {conflict.reason}")
    names = "base", f"ours ({sides[0]})", f"theirs ({sides[1]})"
    for name, value in zip(names, (conflict.base, conflict.ours, conflict.theirs), strict=True):
        say(f"    {name}: {'nothing' if value is None else preview(value, _VALUE_WIDTH)}")
