"""What the commands share: settings, a client, and one way of reporting errors."""

import asyncio
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

import typer
from pydantic import ValidationError

from edgewise import Client, EdgewiseError, Refused, Unreachable
from edgewise.client import DEFAULT_URL
from edgewise_cli.home import ADMIN_KEY, URL, Home
from edgewise_cli.terminal import err, plain, print_diagnostics, print_json, say
from edgewise_core.values.numbers import parse_fraction
from edgewise_platform.settings import Settings, SetupError

_Result = TypeVar("_Result")

AsJson = Annotated[bool, typer.Option("--json", help="Print the API's reply as JSON.")]
WorkflowArgument = Annotated[str, typer.Argument(metavar="WORKFLOW", help="A workflow's id.")]
VersionOption = Annotated[int | None, typer.Option("--version", "-v", min=1, help="A version's number.")]
BranchOption = Annotated[
    str | None, typer.Option("--branch", "-b", help="A branch, in place of the main line.")
]
Reason = Annotated[str | None, typer.Option("--reason", "-m", help="Why.")]
AsOf = Annotated[str | None, typer.Option(help="A date or an RFC 3339 time.")]


def line_name(workflow_id: str, branch: str | None) -> str:
    return f"{workflow_id} on the branch {branch}" if branch else workflow_id


def read_hidden(prompt: str) -> str:
    """From the keyboard or a pipe, as an argument would stay in the shell's history."""
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, hide_input=True))
    return sys.stdin.read().rstrip("\r\n")


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"EDGEWISE_{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors())
        raise SetupError(" ".join(faults)) from None


@contextmanager
def reporting_errors(*, as_json: bool = False) -> Iterator[None]:
    try:
        yield
    except (EdgewiseError, SetupError) as error:
        if as_json and isinstance(error, Refused):
            print_json(error.problem)
        hint = " Is `edgewise up` running?" if isinstance(error, Unreachable) else ""
        say(plain("Error: ", "bold red"), str(error).rstrip("."), f".{hint}", console=err)
        if isinstance(error, Refused) and len(diagnostics := error.problem.diagnostics or []) > 1:
            print_diagnostics(diagnostics, err)
        raise typer.Exit(1) from None


def _connect() -> Client:
    settings = load_settings()
    home = Home(settings.home)
    local_url = home.read(URL) or DEFAULT_URL
    url = settings.url or local_url
    if settings.api_key:
        return Client(url, settings.api_key.get_secret_value(), parse_float=parse_fraction)
    # The key that this home keeps is never sent to another installation.
    if url.rstrip("/").replace("//localhost:", "//127.0.0.1:") == local_url and (key := home.read(ADMIN_KEY)):
        return Client(url, key, parse_float=parse_fraction)
    raise SetupError(
        f"There is no key for {url}. Set EDGEWISE_API_KEY, or start Edgewise here with `edgewise up`."
    )


def with_client(work: Callable[[Client], Coroutine[Any, Any, _Result]], *, as_json: bool = False) -> _Result:
    async def connected() -> _Result:
        async with _connect() as client:
            return await work(client)

    with reporting_errors(as_json=as_json):
        return asyncio.run(connected())
