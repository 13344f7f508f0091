from typing import Annotated

import typer

from edgewise.models.rollouts import Rollout, RolloutReport
from edgewise_cli.commands.support import AsJson, Reason, WorkflowArgument, with_client
from edgewise_cli.terminal import present, print_table, say, when
from edgewise_core.values import preview

_MOST_RUNS = 5

Expected = Annotated[
    int | None, typer.Option("--version", "-v", min=1, help="Refuse unless this one is on trial.")
]


def print_rollout(tried: Rollout, indent: int = 0) -> None:
    role = "a shadow" if tried.shadow else f"a canary for {100 * tried.share:g}% of the runs"
    until = f" until it was {tried.ended_as} on {when(tried.ended_at)}" if tried.ended_at else ""
    say(
        " " * indent,
        f"Version {tried.version} of {tried.workflow_id} {'was' if until else 'is'} {role}, ",
        f"beside version {tried.live_version}, from {when(tried.started_at)}{until}.",
    )


def rollout(
    workflow_id: WorkflowArgument,
    number: Annotated[int | None, typer.Option(min=1, help="An earlier rollout's number.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compare a shadow or a canary with the live version."""
    report = with_client(lambda client: client.get_rollout(workflow_id, number=number), as_json=as_json)
    present(report, _print_report, as_json=as_json)


def _print_report(report: RolloutReport) -> None:
    print_rollout(report)
    say(
        f"Compared: {report.compared:,}. Changed: {report.changed:,}. ",
        f"Undetermined: {report.undetermined:,}. Still to compare: {report.pending:,}.",
    )
    print_table(
        ["Version", "Runs", "Outcomes", "Failures"],
        (
            (
                side.version,
                side.runs,
                ", ".join(f"{name}: {n:,}" for name, n in side.outcomes.items()),
                side.failures,
            )
            for side in (report.live, report.candidate)
        ),
    )
    for run in report.runs[:_MOST_RUNS]:
        sides = (run.old_output, run.old_status), (run.new_output, run.new_status)
        change = " → ".join(str(status) if output is None else preview(output) for output, status in sides)
        at = f" at {run.node_id}" if run.node_id else ""
        say(
            f"  {run.reference or run.run_id} {run.verdict}{at}",
            f": {change}" * (run.verdict == "changed"),
            style="dim",
        )


def promote(
    workflow_id: WorkflowArgument, version: Expected = None, reason: Reason = None, as_json: AsJson = False
) -> None:
    """Make the shadow or the canary the version that runs."""
    done = with_client(
        lambda client: client.promote(workflow_id, version=version, reason=reason), as_json=as_json
    )
    present(
        done,
        lambda live: say(
            f"Version {live.version} of {workflow_id} is live, since {when(live.published_at)}."
        ),
        as_json=as_json,
    )


def withdraw(
    workflow_id: WorkflowArgument, version: Expected = None, reason: Reason = None, as_json: AsJson = False
) -> None:
    """End the shadow or the canary, and leave the live version as it is."""
    done = with_client(
        lambda client: client.withdraw(workflow_id, version=version, reason=reason), as_json=as_json
    )
    present(done, print_rollout, as_json=as_json)
