from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from edgewise import Client
from edgewise.models.catalog import Api, ApiImport, CatalogEntry
from edgewise_cli.commands.support import AsJson, with_client
from edgewise_cli.terminal import command_name, present, print_diagnostics, print_json, print_table, say
from edgewise_core.canvas.ports import ports_of
from edgewise_core.values.schemas import items

app = typer.Typer(no_args_is_help=True, help="Use other APIs as nodes, and workflows as APIs.")

Name = Annotated[str, typer.Argument(help="The API's name. Its node types are NAME.OPERATION_ID.")]
Force = Annotated[bool, typer.Option("--force", help="Do it even if that breaks workflows.")]

_MOST_LISTED = 20


@app.command("import")
def import_api(  # noqa: PLR0913, PLR0917
    name: Name,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="OpenAPI 3, as JSON or YAML.")],
    server: Annotated[
        str | None, typer.Option(help="An address to call in the place of the document's.")
    ] = None,
    secret: Annotated[
        list[str] | None, typer.Option(help="The name of a stored secret, or SCHEME=NAME. Repeat for more.")
    ] = None,
    token_url: Annotated[str | None, typer.Option(help="For OAuth, in the place of the document's.")] = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Only show what it would do. Exits 1 if it would break workflows."),
    ] = False,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Make each operation of an OpenAPI document a node type, or take up a newer document."""
    document = file.read_bytes()
    done = with_client(
        lambda client: client.import_api(
            name,
            document,
            server=server,
            secrets=secret or (),
            token_url=token_url,
            dry_run=dry_run,
            force=force,
        ),
        as_json=as_json,
    )
    present(done, _print_import, as_json=as_json)
    if dry_run and done.breaks:
        raise typer.Exit(1)


def _print_import(done: ApiImport) -> None:
    counts = ", ".join(
        f"{count} {change}" for change, count in Counter(e.change for e in done.operations).items()
    )
    say(f"{done.title} {done.version} as {done.api.name}: {counts}.", " Nothing was saved." * done.dry_run)
    changed = [each for each in done.operations if each.change != "unchanged"]
    for each in changed[:_MOST_LISTED]:
        say(f"  {each.change} {each.type}  {each.method} {each.path}")
    if more := changed[_MOST_LISTED:]:
        say(f"  and {len(more)} more")
    by_message: dict[str, list[str]] = {}
    for gap in sorted(done.unsupported, key=lambda gap: not gap.is_left_out):
        by_message.setdefault("Left out: " * gap.is_left_out + gap.message, []).append(gap.operation or "")
    for message, operations in by_message.items():
        say(message, style="yellow")
        for operation in filter(None, operations):
            say(f"  {operation}")
    for broken in done.breaks:
        say(f"It breaks {broken.workflow_id}{f' on the branch {broken.branch}' if broken.branch else ''}:")
        print_diagnostics(broken.diagnostics)
    say(f"It calls {', '.join(done.api.servers)}.")
    for needed in done.api.secrets:
        hosts = "".join(f" --host {host}" for host in needed.hosts)
        say(f"It needs a secret that holds {needed.holds}: {command_name()} secrets set {needed.name}{hosts}")


@app.command("list")
def list_apis(as_json: AsJson = False) -> None:
    """List the APIs that were imported."""

    async def fetch(client: Client) -> list[Api]:
        return [each async for each in client.list_apis()]

    def print_apis(apis: list[Api]) -> None:
        rows = (
            (a.name, a.operations, ", ".join(a.servers), ", ".join(s.name for s in a.secrets)) for a in apis
        )
        print_table(["Name", "Operations", "Servers", "Secrets"], rows, whole=["Name"])

    present(with_client(fetch, as_json=as_json), print_apis, as_json=as_json)


@app.command()
def show(
    name: Annotated[str, typer.Argument(help="An API's name, or the type of one of its operations.")],
    as_json: AsJson = False,
) -> None:
    """List an API's operations, or show the inputs, outputs and outcomes of one."""

    async def fetch(client: Client) -> list[CatalogEntry]:
        own = [each async for each in client.list_node_types() if each.is_abridged and each.category == name]
        return own or [await client.get_activity(name)]

    present(with_client(fetch, as_json=as_json), _print_operations, as_json=as_json)


def _print_operations(entries: list[CatalogEntry]) -> None:
    if (entry := entries[0]).is_abridged:
        print_table(["Type", "Does"], ((each.type, each.name) for each in entries), whole=["Type"])
        return
    say(f"{entry.type}: {entry.description}")
    for heading, ports in (("Inputs:", entry.inputs), ("Outputs:", entry.outputs)):
        say(heading, style="bold")
        for name, port in ports.items():
            say(f"  {port.describe(name)}")
            for inner, field in ports_of(items(port.json_schema) or port.json_schema).items():
                say(f"    {field.describe(inner)}")
    say(f"Outcomes: {', '.join(entry.outcomes or ())}")


@app.command()
def remove(name: Name, force: Force = False) -> None:
    """Retire an API's operations. What is published keeps those that it pinned."""
    with_client(lambda client: client.remove_api(name, force=force))
    say(f"Removed {name}.")


@app.command()
def export(workflow_id: Annotated[str, typer.Argument(help="A published workflow.")]) -> None:
    """Print the OpenAPI document for running a workflow."""
    print_json(with_client(lambda client: client.get_workflow_openapi(workflow_id)))
