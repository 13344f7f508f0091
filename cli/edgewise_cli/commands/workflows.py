from typing import Annotated

import typer

from edgewise import Client
from edgewise.models.workflows import Workflow, WorkflowSummary
from edgewise_cli.commands.support import AsJson, AsOf, VersionOption, WorkflowArgument, with_client
from edgewise_cli.terminal import command_name, plain, print_diagnostics, print_json, print_table, say, when
from edgewise_core import schemas
from edgewise_core.catalog import Catalog, TypedNode
from edgewise_core.expressions import describe
from edgewise_core.graph import Graph
from edgewise_core.ports import ports_of


def list_workflows(
    text: Annotated[
        str | None, typer.Argument(help="Only those with this in their name or description.")
    ] = None,
    tag: Annotated[str | None, typer.Option(help="Only those with this tag.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the workflows, newest first."""

    async def fetch(client: Client) -> list[WorkflowSummary]:
        return [workflow async for workflow in client.list_workflows(text=text, tag=tag)]

    workflows = with_client(fetch, as_json=as_json)
    if as_json:
        print_json(workflows)
    elif workflows:
        rows = (
            (w.workflow_id, w.name, w.version, w.published_version, when(w.updated_at)) for w in workflows
        )
        print_table(["Id", "Name", "Latest", "Published", "Changed"], rows, whole=["Id"])
    else:
        say("Nothing matches." if text or tag else f"No workflows yet. Try `{command_name()} demo`.")


def show(
    workflow_id: WorkflowArgument, version: VersionOption = None, as_of: AsOf = None, as_json: AsJson = False
) -> None:
    """Show a workflow: its inputs, nodes, edges and diagnostics."""
    workflow = with_client(
        lambda client: client.get_workflow(workflow_id, version=version, as_of=as_of), as_json=as_json
    )
    print_json(workflow) if as_json else _print_workflow(workflow)


def _print_workflow(workflow: Workflow) -> None:
    canvas, info = workflow.canvas, workflow.version_info
    say(
        plain(canvas.name or workflow.id, "bold"),
        f"  ({workflow.id}, version {workflow.version} of {workflow.latest_version})",
    )
    reason = f": {info.change_reason}" if info.change_reason else ""
    say(f"Saved {when(info.created_at)} by {info.created_by}{reason}", style="dim")
    if canvas.description:
        say(canvas.description)
    if inputs := ports_of(canvas.contract.input):
        fields = schemas.properties(canvas.contract.input)
        say()
        print_table(
            ["Input", "Type", "Required", "Description"],
            (
                (
                    name,
                    " | ".join(map(str, fields[name].get("enum") or [port.type_name])),
                    "yes" if port.required else "",
                    port.description,
                )
                for name, port in inputs.items()
            ),
        )
    nodes = {node.id: Catalog().resolve(node) for node in canvas.nodes}
    leads_to: dict[str, list[str]] = {node_id: [] for node_id in nodes}
    for edge in canvas.edges:
        leads_to[edge.source].append(f"{edge.outcome} → {edge.target}" if edge.outcome else edge.target)
    order = Graph(nodes, ((edge.source, edge.target) for edge in canvas.edges)).order
    say()
    rows = ((i, nodes[i].node.type, _does(nodes[i]), ", ".join(leads_to[i])) for i in order)
    print_table(["Node", "Type", "Does", "Then"], rows, whole=["Node"])
    if workflow.diagnostics:
        say()
        print_diagnostics(workflow.diagnostics)


def _does(node: TypedNode) -> str:
    inputs = ", ".join(f"{name} = {describe(source)}" for name, source in node.node.inputs.items())
    return "  ".join(filter(None, (node.node.label, node.config.summary(), inputs)))
