from typing import Annotated

import typer

from edgewise import Client, EdgewiseError
from edgewise.models.advice import CanvasReview, NextNodes, SuggestedBindings
from edgewise_cli.commands.support import AsJson, BranchOption, VersionOption, WorkflowArgument, with_client
from edgewise_cli.terminal import present, print_table, say

app = typer.Typer(no_args_is_help=True, help="Have a canvas reviewed, and ask what to add next.")

_WORTH_SHOWING = 0.05

FindingArgument = Annotated[str, typer.Argument(metavar="FINDING", help="A finding's id, from a review.")]
NodeArgument = Annotated[str, typer.Argument(metavar="NODE", help="A node's id.")]


@app.command()
def review(
    workflow_id: WorkflowArgument,
    version: VersionOption = None,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """List unguarded calls, unapproved model output and unread results, each with its repair."""
    reply = with_client(
        lambda client: client.review_canvas(workflow_id, version=version, branch=branch), as_json=as_json
    )
    present(reply, _print_review, as_json=as_json)


@app.command()
def repair(workflow_id: WorkflowArgument, finding_id: FindingArgument, branch: BranchOption = None) -> None:
    """Apply a finding's repair, as a new version."""

    async def apply(client: Client) -> str:
        reply = await client.review_canvas(workflow_id, branch=branch)
        remedy = next((found.repair for found in reply.findings if found.id == finding_id), None)
        if remedy is None:
            known = ", ".join(found.id for found in reply.findings if found.repair) or "none"
            raise EdgewiseError(
                f"The review of {workflow_id} lists no repair for {finding_id}. Findings with one: {known}."
            )
        edited = await client.edit_workflow(
            workflow_id,
            remedy.operations,
            base_version=reply.version,
            change_reason=f"Repair {finding_id}",
            branch=branch,
        )
        return f"Saved version {edited.version}, with this repair: {remedy.description}"

    say(with_client(apply))


@app.command()
def dismiss(workflow_id: WorkflowArgument, finding_id: FindingArgument) -> None:
    """Leave a finding out of every later review of this workflow."""
    with_client(lambda client: client.dismiss_finding(workflow_id, finding_id))
    say(f"Dismissed {finding_id}.")


@app.command()
def restore(workflow_id: WorkflowArgument, finding_id: FindingArgument) -> None:
    """Undo a dismissal."""
    with_client(lambda client: client.restore_finding(workflow_id, finding_id))
    say(f"{finding_id} is no longer dismissed.")


@app.command("next")
def next_nodes(
    workflow_id: WorkflowArgument,
    node_id: NodeArgument,
    outcome: Annotated[str | None, typer.Option(help="The outcome that is to lead there.")] = None,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """Suggest the type of the node to put after this one."""
    reply = with_client(
        lambda client: client.suggest_next_nodes(workflow_id, node_id, outcome=outcome, branch=branch),
        as_json=as_json,
    )
    present(reply, _print_next, as_json=as_json)


@app.command()
def bindings(
    workflow_id: WorkflowArgument, node_id: NodeArgument, branch: BranchOption = None, as_json: AsJson = False
) -> None:
    """Suggest what a node's inputs and formulas could read."""
    reply = with_client(
        lambda client: client.suggest_bindings(workflow_id, node_id, branch=branch), as_json=as_json
    )
    present(reply, _print_bindings, as_json=as_json)


def _print_review(reply: CanvasReview) -> None:
    for found in reply.findings:
        say(found.id, style="bold")
        say(f"  {found.message} {found.precedent.message if found.precedent else ''}".rstrip())
        say(f"  Repair: {found.repair.description if found.repair else 'by hand.'}")
    if not reply.findings:
        say("The review found nothing.")
    if reply.more:
        say(f"There are {reply.more:,} more.")
    if reply.findings:
        say(
            "`edgewise advice repair` and `dismiss` take the workflow and the id above a finding.",
            style="dim",
        )
    if reply.dismissed:
        say(f"Dismissed: {', '.join(reply.dismissed)}")


def _print_next(reply: NextNodes) -> None:
    rows = [(f"{each.confidence:.2f}", each.type, each.reason) for each in reply.suggestions]
    if rows:
        print_table(["Confidence", "Type", "Why"], rows, whole=["Type"])
    else:
        say("Nothing can follow this node.")


def _print_bindings(reply: SuggestedBindings) -> None:
    rows = [
        (name, f"{each.confidence:.2f}", each.formula, each.reason)
        for name, sources in (*reply.inputs.items(), ("(a formula)", reply.fields))
        for each in sources
        if each is sources[0] or each.confidence >= _WORTH_SHOWING
    ]
    if rows:
        print_table(["For", "Confidence", "Read", "Why"], rows, whole=["For", "Read"])
    else:
        say("There is nothing to bind, or nothing to read here.")
