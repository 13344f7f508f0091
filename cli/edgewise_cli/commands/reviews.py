from typing import Annotated

import typer

from edgewise import Client
from edgewise.models.reviews import ChangeRequest, ChangeRequestSummary, Evidence, ReviewPolicy
from edgewise_cli.commands.backtests import print_counts, print_shifts
from edgewise_cli.commands.foresight import print_checks, print_proof
from edgewise_cli.commands.history import print_diff
from edgewise_cli.commands.support import AsJson, BranchOption, WorkflowArgument, with_client
from edgewise_cli.terminal import command_name, plain, present, print_table, say, when

app = typer.Typer(no_args_is_help=True, help="Have a change reviewed before it goes live.")

Number = Annotated[int, typer.Argument(min=1, help="A change request's number.")]


@app.command("open")
def open_request(
    workflow_id: WorkflowArgument,
    title: str,
    branch: BranchOption = None,
    description: Annotated[str | None, typer.Option(help="What reviewers should know.")] = None,
    as_json: AsJson = False,
) -> None:
    """Open a change request for a branch, or for the latest version of the main line."""
    opened = with_client(
        lambda client: client.open_change_request(workflow_id, title, branch=branch, description=description),
        as_json=as_json,
    )
    reading = f"{command_name()} reviews show {workflow_id} {opened.number}"
    present(
        opened,
        lambda _: say(f"Change request {opened.number} is open. To read it: {reading}"),
        as_json=as_json,
    )


@app.command("list")
def list_requests(
    workflow_id: WorkflowArgument,
    status: Annotated[str | None, typer.Option(help="open, merged, published or closed.")] = None,
    as_json: AsJson = False,
) -> None:
    """List a workflow's change requests, newest first."""

    async def fetch(client: Client) -> list[ChangeRequestSummary]:
        return [each async for each in client.list_change_requests(workflow_id, status=status)]

    def print_requests(requests: list[ChangeRequestSummary]) -> None:
        rows = ((r.number, r.title, r.branch, r.status, r.created_by, when(r.created_at)) for r in requests)
        print_table(["Number", "Title", "Branch", "Status", "Opened by", "Opened"], rows)

    present(with_client(fetch, as_json=as_json), print_requests, as_json=as_json)


@app.command()
def show(workflow_id: WorkflowArgument, number: Number, as_json: AsJson = False) -> None:
    """Show a change request: its diff, proofs, backtest, comments and approvals."""
    found = with_client(lambda client: client.get_change_request(workflow_id, number), as_json=as_json)
    present(found, _print_request, as_json=as_json)


def _print_request(request: ChangeRequest) -> None:
    say(plain(f"{request.number}. {request.title}", "bold"), f"  ({request.status})")
    say(
        f"Opened {when(request.created_at)} by {request.created_by}. Authors: {', '.join(request.authors)}",
        style="dim",
    )
    if request.description:
        say(request.description)
    say()
    print_diff(request.diff)
    for kind in ("workflows", "activities"):
        live = getattr(request.live_pins, kind, {})
        for name, version in getattr(request.pins, kind).items():
            if live.get(name) != version:
                was = f", in place of {live[name]}" if name in live else ""
                say(f"~ it takes up version {version} of {name}{was}", style="yellow")
    if request.evidence:
        say()
        _print_evidence(request.evidence, request.diff.from_version)
    say()
    for comment in request.comments:
        about = f" on {comment.pointer}" if comment.pointer else ""
        say(plain(f"{comment.created_by}, {when(comment.created_at)}{about}: ", "dim"), comment.text)
    for approval in request.approvals:
        void = ", but it has changed since" if approval.is_void else ""
        say(
            f"{approval.created_by} approved it {when(approval.created_at)}{void}.",
            style="dim" if void else "green",
        )
    command, workflow_id = command_name(), request.workflow_id
    if request.is_behind:
        say(f"The main line has moved on. First: {command} branches update {workflow_id} {request.branch}")
    elif request.status in ("open", "merged") and not request.is_approved:
        say(f"To approve this: {command} reviews approve {workflow_id} {request.number} {request.revision}")


def _print_evidence(evidence: Evidence, live: int) -> None:
    if evidence.check:
        say(f"It {'passes' if evidence.check.passed else 'does not pass'} the checks.", style="bold")
        print_checks(evidence.check)
    if evidence.proof:
        print_proof(evidence.proof, live)
    if (test := evidence.backtest) and test.total:
        print_counts(test.total, "recorded run", test.changed, test.undetermined)
        if test.status != "finished":
            say(f"  The backtest {test.id} has not finished.")
        print_shifts(test.shifts)
    elif test:
        say("  There are no runs to replay.", style="dim")
    for name, reason in evidence.missing.items():
        say(f"  There is no {name}. {reason}", style="yellow")


@app.command()
def comment(
    workflow_id: WorkflowArgument,
    number: Number,
    text: str,
    pointer: Annotated[str | None, typer.Option("--on", help="A place, such as /nodes/low.")] = None,
    as_json: AsJson = False,
) -> None:
    """Comment on a change request."""
    made = with_client(
        lambda client: client.comment_on_change(workflow_id, number, text, pointer=pointer), as_json=as_json
    )
    present(made, lambda _: say("The comment is added."), as_json=as_json)


@app.command()
def approve(
    workflow_id: WorkflowArgument,
    number: Number,
    revision: Annotated[str, typer.Argument(help="As `reviews show` printed it.")],
    as_json: AsJson = False,
) -> None:
    """Approve a change as you read it."""
    made = with_client(lambda client: client.approve_change(workflow_id, number, revision), as_json=as_json)
    present(made, lambda _: say(f"{made.created_by} has approved change request {number}."), as_json=as_json)


@app.command()
def unapprove(workflow_id: WorkflowArgument, number: Number) -> None:
    """Take back your approval."""
    with_client(lambda client: client.withdraw_approval(workflow_id, number))
    say("Your approval is taken back.")


@app.command()
def close(workflow_id: WorkflowArgument, number: Number, as_json: AsJson = False) -> None:
    """Close a change request that is not to go live."""
    closed = with_client(lambda client: client.close_change_request(workflow_id, number), as_json=as_json)
    present(closed, lambda _: say(f"Change request {number} is closed."), as_json=as_json)


@app.command()
def policy(
    workflow_id: WorkflowArgument,
    required: Annotated[
        bool | None, typer.Option("--require-approval/--no-require-approval", help="For an admin.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show or set whether a publication needs the approval of someone other than its authors."""

    async def send(client: Client) -> ReviewPolicy:
        if required is None:
            return await client.get_review_policy(workflow_id)
        return await client.set_review_policy(workflow_id, require_approval=required)

    found = with_client(send, as_json=as_json)
    needs = "needs an approval" if found.require_approval else "needs no approval"
    present(found, lambda _: say(f"A change to {workflow_id} {needs} before it goes live."), as_json=as_json)
