from typing import Annotated

import typer

from edgewise import Client
from edgewise.models.secrets import Scrub, Secret
from edgewise_cli.commands.support import AsJson, read_hidden, with_client
from edgewise_cli.terminal import present, print_table, say, when

app = typer.Typer(no_args_is_help=True, help="Keep the secrets that workflows use.")

Name = Annotated[str, typer.Argument(help='The name in {"secret": NAME}.')]
Hosts = Annotated[
    list[str] | None,
    typer.Option("--host", help="A host or host:port that it may be sent to. Repeat for more."),
]
Code = Annotated[bool | None, typer.Option("--code/--no-code", help="Whether code nodes may be given it.")]


def _reach(secret: Secret) -> str:
    hosts = ["the host of its first use"] if secret.hosts is None else secret.hosts
    return ", ".join([*hosts, *(["code"] if secret.allow_code else [])]) or "nowhere"


@app.command("set")
def set_secret(name: Name, hosts: Hosts = None, code: Code = None) -> None:
    """Store a secret. Its value is asked for, or read from standard input, so no shell history has it."""
    value = read_hidden("Value")
    secret = with_client(lambda client: client.set_secret(name, value, hosts=hosts, allow_code=code))
    say(f"Stored {name}. It may go to: {_reach(secret)}.")


@app.command("allow")
def allow_secret(
    name: Name,
    hosts: Hosts = None,
    code: Code = None,
    only: Annotated[bool, typer.Option("--only", help="Drop the hosts that it had.")] = False,
) -> None:
    """Add hosts that a secret may be sent to, or let code have it. Its value stays."""

    async def allow(client: Client) -> Secret:
        had = [
            host
            async for secret in client.list_secrets()
            if secret.name == name
            for host in secret.hosts or ()
        ]
        wanted = list(dict.fromkeys([*([] if only else had), *(hosts or ())]))
        return await client.set_secret(name, hosts=wanted if hosts or only else None, allow_code=code)

    say(f"{name} may go to: {_reach(with_client(allow))}.")


@app.command("list")
def list_secrets(as_json: AsJson = False) -> None:
    """List the names, and where each may go. Values are never shown."""

    async def fetch(client: Client) -> list[Secret]:
        return [secret async for secret in client.list_secrets()]

    def print_secrets(secrets: list[Secret]) -> None:
        rows = ((s.name, _reach(s), when(s.updated_at), s.updated_by) for s in secrets)
        print_table(["Name", "May go to", "Changed", "By"], rows)

    present(with_client(fetch, as_json=as_json), print_secrets, as_json=as_json)


@app.command("delete")
def delete_secret(name: Name) -> None:
    """Delete a secret."""
    with_client(lambda client: client.delete_secret(name))
    say(f"Deleted {name}.")


@app.command()
def scrub(
    reason: Annotated[str, typer.Option(help="Why, for the record.")],
    force: Annotated[bool, typer.Option("--force", help="Also from versions that still run.")] = False,
) -> None:
    """Take a leaked credential out of all history, for good. It is asked for, or read from standard input."""
    value = read_hidden("Value")
    done = with_client(lambda client: client.scrub(value, reason, force=force))
    say(f"Changed: {_changes(done)}. Revoke the credential too, as backups and exports still have it.")


@app.command()
def scrubs(as_json: AsJson = False) -> None:
    """List the scrubs that were made."""

    async def fetch(client: Client) -> list[Scrub]:
        return [each async for each in client.list_scrubs()]

    def print_scrubs(made: list[Scrub]) -> None:
        rows = ((when(each.created_at), each.created_by, each.reason, _changes(each)) for each in made)
        print_table(["When", "By", "Reason", "Changed"], rows)

    present(with_client(fetch, as_json=as_json), print_scrubs, as_json=as_json)


def _changes(done: Scrub) -> str:
    listed = ", ".join(f"{count} in {table}" for table, count in done.changed.items()) or "nothing"
    return listed if done.finished_at else f"{listed} (not finished)"
