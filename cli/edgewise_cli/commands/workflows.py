import sys
from typing import Annotated, Literal

import typer

from edgewise import Client
from edgewise.calls.workflows import ExportFormat, SheetFormat
from edgewise.models.formulas import CheckedFormula, FormulaRequest
from edgewise.models.workflows import Workflow, WorkflowSummary
from edgewise_cli.commands.assignments import Assignments, typed_values
from edgewise_cli.commands.rollouts import print_rollout
from edgewise_cli.commands.support import (
    AsJson,
    AsOf,
    BranchOption,
    VersionOption,
    WorkflowArgument,
    line_name,
    with_client,
)
from edgewise_cli.terminal import (
    command_name,
    plain,
    present,
    print_diagnostics,
    print_json,
    print_table,
    say,
    when,
    write,
)
from edgewise_core.analysis.graph import Graph
from edgewise_core.canvas.ports import ports_of
from edgewise_core.language.expressions import describe
from edgewise_core.nodes.catalog import Catalog, TypedNode
from edgewise_core.values import schemas


def list_workflows(
    text: Annotated[
        str | None, typer.Argument(help="Only those with this in their name or description.")
    ] = None,
    tag: Annotated[str | None, typer.Option(help="Only those with this tag.")] = None,
    archived: Annotated[bool, typer.Option("--archived", help="List the archived ones instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the workflows, newest first."""

    async def fetch(client: Client) -> list[WorkflowSummary]:
        return [workflow async for workflow in client.list_workflows(text=text, tag=tag, archived=archived)]

    workflows = with_client(fetch, as_json=as_json)
    if as_json:
        print_json(workflows)
    elif workflows:
        rows = (
            (w.workflow_id, w.name, w.version, w.published_version, when(w.updated_at)) for w in workflows
        )
        print_table(["Id", "Name", "Latest", "Published", "Changed"], rows, whole=["Id"])
    else:
        say(
            "Nothing matches."
            if text or tag or archived
            else f"No workflows yet. Try `{command_name()} demo`."
        )


def show(
    workflow_id: WorkflowArgument,
    version: VersionOption = None,
    as_of: AsOf = None,
    published: Annotated[
        bool, typer.Option("--published", help="The version that is live, or was then.")
    ] = False,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """Show a workflow: its inputs, nodes, edges and diagnostics."""
    workflow = with_client(
        lambda client: client.get_workflow(
            workflow_id, version=version, as_of=as_of, published=published, branch=branch
        ),
        as_json=as_json,
    )
    present(workflow, _print_workflow, as_json=as_json)


def _print_workflow(workflow: Workflow) -> None:
    canvas, info = workflow.canvas, workflow.version_info
    line = line_name(workflow.id, workflow.branch)
    say(
        plain(canvas.name or workflow.id, "bold"),
        f"  ({line}, version {workflow.version} of {workflow.latest_version})",
    )
    if workflow.archived_at:
        say(f"Archived {when(workflow.archived_at)}", style="yellow")
    reason = f": {info.change_reason}" if info.change_reason else ""
    say(f"Saved {when(info.created_at)} by {info.created_by}{reason}", style="dim")
    if workflow.rollout:
        print_rollout(workflow.rollout)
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
                    " | ".join(
                        map(str, fields[name].get("enum") or [fields[name].get("format", port.type_name)])
                    ),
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


def validate(
    workflow_id: WorkflowArgument,
    version: VersionOption = None,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """List all that is wrong with a version. Exits with 1 if it cannot be published."""
    result = with_client(
        lambda client: client.validate(workflow_id, version=version, branch=branch), as_json=as_json
    )
    if as_json:
        print_json(result)
    else:
        print_diagnostics(result.diagnostics)
        line = line_name(workflow_id, result.branch)
        say(f"Version {result.version} of {line} is {'valid' if result.valid else 'not valid'}.")
    if not result.valid:
        raise typer.Exit(1)


def formula(
    workflow_id: WorkflowArgument,
    text: Annotated[str, typer.Argument(metavar="FORMULA")],
    samples: Assignments = None,
    *,
    node: Annotated[str | None, typer.Option(help="The node that reads it.")] = None,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """Check a formula, and give its value for samples such as input.age=40. Exits with 1 on a mistake."""

    async def check(client: Client) -> CheckedFormula:
        request = FormulaRequest(formula=text, node_id=node)
        checked = await client.check_formula(workflow_id, request, branch=branch)
        if checked.mistakes or (checked.reads and not samples):
            return checked
        values = typed_values(samples, {"properties": checked.reads})
        return await client.check_formula(
            workflow_id, request.model_copy(update={"values": values}), branch=branch
        )

    def show(checked: CheckedFormula) -> None:
        for mistake in checked.mistakes:
            say(f"At character {mistake.character}: {mistake.message} {mistake.remedy}")
        if not checked.mistakes:
            say(checked.error.message if checked.error else f"Type: {checked.type}")
        if checked.has_value:
            say(f"Value: {plain(checked.value)}")

    result = with_client(check, as_json=as_json)
    present(result, show, as_json=as_json)
    if result.mistakes or result.error:
        raise typer.Exit(1)


def export(
    workflow_id: WorkflowArgument,
    file_format: Annotated[Literal[ExportFormat, SheetFormat], typer.Option("--format", "-f")] = "json",
    version: VersionOption = None,
    history: Annotated[
        bool, typer.Option("--history", help="Add every earlier version to the JSON.")
    ] = False,
    node: Annotated[
        str | None, typer.Option(help="For a spreadsheet: which table, if there are several.")
    ] = None,
    branch: BranchOption = None,
) -> None:
    """Print a version as JSON, a bundle for edgewise.load, Python, Mermaid, DMN or a spreadsheet."""
    if file_format in ("csv", "xlsx"):
        if history:
            raise typer.BadParameter("Only a JSON export can hold the history.")
        if file_format == "xlsx" and sys.stdout.isatty():
            raise typer.BadParameter("A workbook is not text. Send it to a file, as in > rules.xlsx.")
        sys.stdout.buffer.write(
            with_client(
                lambda client: client.export_table(
                    workflow_id, file_format, node_id=node, version=version, branch=branch
                )
            )
        )
        return
    write(
        with_client(
            lambda client: client.export(
                workflow_id, file_format, version=version, history=history, branch=branch
            )
        )
    )


def archive(
    workflow_id: WorkflowArgument,
    undo: Annotated[bool, typer.Option("--undo", help="Bring it back instead.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Even if other workflows call it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Take a workflow out of use. Its history and runs are kept."""
    done = with_client(
        lambda client: client.unarchive(workflow_id) if undo else client.archive(workflow_id, force=force),
        as_json=as_json,
    )
    present(
        done, lambda _: say(f"{workflow_id} is {'back in use' if undo else 'archived'}."), as_json=as_json
    )
