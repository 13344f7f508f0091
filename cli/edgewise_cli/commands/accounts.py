from typing import Annotated
from uuid import UUID

import typer

from edgewise import Client, EdgewiseError
from edgewise.models.accounts import CreatedKey, Key, Role, User
from edgewise_cli.commands.support import AsJson, read_hidden, with_client
from edgewise_cli.terminal import present, print_table, say, when

users = typer.Typer(no_args_is_help=True, help="Add and list the people who sign in.")
keys = typer.Typer(no_args_is_help=True, help="Make, list and revoke API keys.")

RoleOption = Annotated[Role, typer.Option(help="Each role may do all that those before it may.")]


@users.command("create")
def create_user(name: str, role: RoleOption, as_json: AsJson = False) -> None:
    """Add a user. Their password is asked for, or read from standard input."""
    password = read_hidden("Password (12 characters or more)")
    made = with_client(lambda client: client.create_user(name, password, role), as_json=as_json)
    present(made, lambda _: say(f"Added the user {made.name}, with the role {made.role}."), as_json=as_json)


@users.command("list")
def list_users(as_json: AsJson = False) -> None:
    """List the users."""

    def print_users(found: list[User]) -> None:
        print_table(["Name", "Role", "Added"], ((u.name, u.role, when(u.created_at)) for u in found))

    present(with_client(_all_users, as_json=as_json), print_users, as_json=as_json)


async def _all_users(client: Client) -> list[User]:
    return [user async for user in client.list_users()]


@keys.command("create")
def create_key(
    name: Annotated[str, typer.Argument(help="What it is for. The history and the audit log show this.")],
    role: RoleOption,
    user: Annotated[str | None, typer.Option(help="The user whom it acts as.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a key, and print it. It cannot be shown again."""

    async def create(client: Client) -> CreatedKey:
        ids = {each.name: each.id for each in await _all_users(client)} if user is not None else {}
        if user is not None and user not in ids:
            raise EdgewiseError(f"There is no user {user!r}. `edgewise users list` shows who there is")
        return await client.create_key(name, role, user_id=ids.get(user or ""))

    present(with_client(create, as_json=as_json), lambda made: say(made.api_key), as_json=as_json)


@keys.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List the keys, without their values."""

    async def fetch(client: Client) -> list[Key]:
        return [key async for key in client.list_keys()]

    def print_keys(found: list[Key]) -> None:
        rows = (
            (k.id, k.name, k.role, when(k.created_at), k.revoked_at and when(k.revoked_at)) for k in found
        )
        print_table(["Id", "Name", "Role", "Made", "Revoked"], rows, whole=["Id"])

    present(with_client(fetch, as_json=as_json), print_keys, as_json=as_json)


@keys.command("revoke")
def revoke_key(key_id: Annotated[UUID, typer.Argument(help="As `keys list` shows it.")]) -> None:
    """End a key for good."""
    with_client(lambda client: client.revoke_key(key_id))
    say("The key is revoked.")
