from typing import Annotated

import typer

from edgewise.models.reasoning import Reasoning
from edgewise_cli.commands.support import AsJson, VersionOption, WorkflowArgument, with_client
from edgewise_cli.terminal import err, present, print_table, say


def suggest(
    workflow_id: WorkflowArgument,
    node_id: Annotated[
        str | None, typer.Option("--node", help="Rank the ways into and out of this node.")
    ] = None,
    goal: Annotated[str, typer.Option(help="What the workflow is for.")] = "",
    version: VersionOption = None,
    as_json: AsJson = False,
) -> None:
    """Suggest the edges that a workflow lacks, and say what is wrong with those that it has."""
    reasoning = with_client(
        lambda client: client.reason_about(workflow_id, version=version, node_id=node_id, goal=goal),
        as_json=as_json,
    )
    present(reasoning, _print_reasoning, as_json=as_json)


def _print_reasoning(reasoning: Reasoning) -> None:
    for warning in reasoning.warnings:
        say(warning.message, style="yellow", console=err)
    if reasoning.suggested_edges:
        rows = (
            (
                f"{edge.confidence:.2f}",
                f"{edge.source} ({edge.outcome})" if edge.outcome else edge.source,
                edge.target,
                edge.reason,
            )
            for edge in reasoning.suggested_edges
        )
        print_table(["Confidence", "From", "To", "Why"], rows, whole=["From", "To"])
    else:
        say(reasoning.reasoning)
    for line in (*reasoning.user_alerts, *(repair.reason for repair in reasoning.repairs)):
        say(line)
