from typing import Annotated

import typer

from edgewise import Client
from edgewise.models.readiness import Mapped, Obstacle, Readiness
from edgewise_cli.commands.support import AsJson, BranchOption, WorkflowArgument, line_name, with_client
from edgewise_cli.terminal import plain, print_json, say


def map_tool(  # noqa: PLR0913
    workflow_id: WorkflowArgument,
    name: Annotated[str | None, typer.Argument(help="A tool, a data set, or the id of a node.")] = None,
    *,
    to: Annotated[
        str | None, typer.Option(help="An activity, or an operation such as shop.getOrder.")
    ] = None,
    mcp: Annotated[str | None, typer.Option(help="The address of an MCP server.")] = None,
    tool: Annotated[
        str | None, typer.Option(help="With --mcp: the tool, if it has another name there.")
    ] = None,
    secret: Annotated[str | None, typer.Option(help="With --mcp: the secret that holds its token.")] = None,
    knowledge: Annotated[list[str] | None, typer.Option(help="A knowledge base. May be repeated.")] = None,
    arg: Annotated[
        list[str] | None, typer.Option(help="Renames an argument, as in query=q. With query= it is left out.")
    ] = None,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """Map an imported tool or data set to one of yours. With no name, list what the workflow lacks."""
    if bool(name) != bool(to or mcp or knowledge):
        raise typer.BadParameter("Give the name of what to map, together with --to, --mcp or --knowledge.")
    if any("=" not in each for each in arg or ()):
        raise typer.BadParameter("Write --arg as OLD=NEW, or as OLD= to leave it out.")

    async def work(client: Client) -> tuple[Mapped | None, Readiness]:
        mapped = None
        if name:
            mapped = await client.map_tool(
                workflow_id,
                name,
                activity=to,
                mcp_url=mcp,
                mcp_tool=tool,
                mcp_secret=secret,
                knowledge_base_ids=knowledge or (),
                arguments={old: new or None for old, _, new in (each.partition("=") for each in arg or ())},
                branch=branch,
            )
        return mapped, await client.readiness(workflow_id, branch=branch)

    mapped, readiness = with_client(work, as_json=as_json)
    if as_json:
        print_json({"mapped": mapped, "readiness": readiness})
        return
    if mapped:
        say(f"Mapped {name} at {', '.join(mapped.node_ids)}.")
        if mapped.left_out:
            say(f"{to} does not take these settings, so they are left out: {', '.join(mapped.left_out)}.")
    print_obstacles(workflow_id, readiness.obstacles)
    state = readiness.state.replace("_", " ")
    say(f"Version {readiness.version} of {line_name(workflow_id, branch)} {state}.")


def print_obstacles(workflow_id: str, obstacles: list[Obstacle]) -> None:
    for each in obstacles:
        where = f" at {each.node_id}" * bool(each.node_id) + f" in {each.workflow_id}" * (
            each.workflow_id != workflow_id
        )
        label = plain("missing", "yellow") if each.is_missing else plain("error", "red")
        say(label, plain(f" {each.code}{where}: ", "dim"), each.message)
