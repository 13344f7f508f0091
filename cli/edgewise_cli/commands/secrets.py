import sys
from typing import Annotated

import typer

from edgewise import Client
from edgewise.models.secrets import Secret
from edgewise_cli.commands.support import AsJson, with_client
from edgewise_cli.terminal import present, print_table, say, when

app = typer.Typer(no_args_is_help=True, help="Keep the secrets that workflows use.")

Name = Annotated[str, typer.Argument(help='The name in {"secret": NAME}.')]


@app.command("set")
def set_secret(name: Name) -> None:
    """Store a secret. Its value is asked for, or read from standard input, so no shell history has it."""
    value = typer.prompt("Value", hide_input=True) if sys.stdin.isatty() else sys.stdin.read().rstrip("\r\n")
    with_client(lambda client: client.set_secret(name, value))
    say(f"Stored {name}.")


@app.command("list")
def list_secrets(as_json: AsJson = False) -> None:
    """List the names. Values are never shown."""

    async def fetch(client: Client) -> list[Secret]:
        return [secret async for secret in client.list_secrets()]

    def print_secrets(secrets: list[Secret]) -> None:
        print_table(["Name", "Changed", "By"], ((s.name, when(s.updated_at), s.updated_by) for s in secrets))

    present(with_client(fetch, as_json=as_json), print_secrets, as_json=as_json)


@app.command("delete")
def delete_secret(name: Name) -> None:
    """Delete a secret."""
    with_client(lambda client: client.delete_secret(name))
    say(f"Deleted {name}.")
