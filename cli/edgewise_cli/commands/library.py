from typing import Annotated

import typer

from edgewise import Client
from edgewise.models.library import Deletion, PastImport
from edgewise_cli.commands.support import AsJson, WorkflowArgument, with_client
from edgewise_cli.terminal import present, say, when


def duplicate(
    workflow_id: WorkflowArgument,
    name: Annotated[str | None, typer.Option(help="The name of the copy.")] = None,
    as_json: AsJson = False,
) -> None:
    """Copy a workflow's latest version, with its rules and cases."""
    copy = with_client(lambda client: client.duplicate(workflow_id, name), as_json=as_json)
    present(copy, lambda _: say(f"Made {copy.workflow_id}, {copy.canvas.name}."), as_json=as_json)


def delete(
    workflow_id: WorkflowArgument,
    for_good: Annotated[bool, typer.Option("--for-good", help="Do it. It cannot be undone.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Even if other workflows call it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what deleting a workflow would take along and break, and with --for-good delete it."""

    def show(found: Deletion) -> None:
        say(f"{workflow_id} is deleted." if for_good else "Nothing is deleted without --for-good.")
        say(
            f"  Versions: {found.versions:,}. Branches: {found.branches:,}. Triggers: {found.triggers:,}. "
            f"Runs: {found.runs:,}, of which {found.unfinished_runs:,} not ended."
        )
        if found.callers:
            say(f"  Cannot run without it: {', '.join(found.callers)}.")
        if found.calling_runs:
            say(f"  Runs of other workflows whose steps cannot be read without it: {found.calling_runs:,}.")

    done = with_client(
        lambda client: (
            client.delete_for_good(workflow_id, force=force)
            if for_good
            else client.preview_deletion(workflow_id)
        ),
        as_json=as_json,
    )
    present(done, show, as_json=as_json)


def losses(workflow_id: WorkflowArgument, as_json: AsJson = False) -> None:
    """List what did not carry over from the files that a workflow was imported from."""

    async def fetch(client: Client) -> list[PastImport]:
        return [each async for each in client.list_imports(workflow_id)]

    def show(imports: list[PastImport]) -> None:
        for each in imports:
            say(f"Version {each.version}, from {each.format}, {when(each.created_at)}:")
            for loss in each.losses:
                say(f"  {loss.node_id}: {loss.message}" if loss.node_id else f"  {loss.message}")
            if not each.losses:
                say("  Nothing lost.")
        if not imports:
            say("No import of it is on record.")

    present(with_client(fetch, as_json=as_json), show, as_json=as_json)
