from typing import Annotated

import typer

from edgewise import Client
from edgewise.models.audit import AuditEntry
from edgewise_cli.commands.support import AsJson, AsOf, with_client
from edgewise_cli.terminal import present, print_table, when
from edgewise_core.values.wire import dump_text


def audit(  # noqa: PLR0913, PLR0917
    about: Annotated[
        str | None, typer.Argument(help="The id or name of a workflow, a run, a key, a secret or the like.")
    ] = None,
    user: Annotated[str | None, typer.Option(help="Only what this user did.")] = None,
    actions: Annotated[
        list[str] | None, typer.Option("--action", help="Such as publish_version. Repeat for more.")
    ] = None,
    after: AsOf = None,
    until: AsOf = None,
    refused: Annotated[bool, typer.Option("--refused", help="What was tried and refused.")] = False,
    limit: Annotated[int, typer.Option(min=1, help="How many entries at most.")] = 100,
    as_json: AsJson = False,
) -> None:
    """Show who changed anything or read what is sensitive, newest first."""

    async def fetch(client: Client) -> list[AuditEntry]:
        entries = []
        async for entry in client.list_audit_entries(
            user=user,
            actions=actions or (),
            about=about,
            result="refused" if refused else None,
            after=after,
            until=until,
        ):
            entries.append(entry)
            if len(entries) == limit:
                break
        return entries

    present(with_client(fetch, as_json=as_json), _print_entries, as_json=as_json)


def _print_entries(entries: list[AuditEntry]) -> None:
    rows = (
        (
            when(entry.at),
            f"{entry.user} (assistant)" if entry.by_assistant else entry.user,
            entry.action if entry.result == "succeeded" else f"{entry.action} ({entry.result})",
            entry.path,
            " ".join(f"{name}={dump_text(value)}" for name, value in entry.details.items()),
        )
        for entry in entries
    )
    print_table(["When", "Who", "Action", "Path", "Details"], rows)
