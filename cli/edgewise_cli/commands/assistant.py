import asyncio
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Annotated
from uuid import UUID

import typer

from edgewise import Client, EdgewiseError, Refused
from edgewise.models.assistant import Turn, TurnEvent
from edgewise_cli.commands.support import load_settings, with_client
from edgewise_cli.home import MCP_KEY, Home
from edgewise_cli.terminal import command_name, err, out, plain, say

_HELP = "/undo takes back the last edits, /image FILE sends a flowchart, Ctrl-C stops a reply, Ctrl-D ends."

AllowRuns = Annotated[
    bool, typer.Option("--allow-runs", help="Let the model make real runs, and not only dry ones.")
]


def mcp(
    allow_runs: AllowRuns = False,
    allow_publishing: Annotated[
        bool, typer.Option("--allow-publishing", help="Let the model publish.")
    ] = False,
) -> None:
    """Serve the editing tools and the published workflows to an MCP client, on standard input and output."""
    from edgewise_assistant.mcp.server import serve_stdio

    serve = partial(serve_stdio, allow_runs=allow_runs, allow_publishing=allow_publishing)

    async def serve_as_editor(client: Client) -> None:
        if (settings := load_settings()).api_key:
            await serve(client)
            return
        home = Home(settings.home)
        if (key := home.read(MCP_KEY)) is None:
            home.write(MCP_KEY, key := (await client.create_key("mcp", "editor")).api_key)
        async with Client(client.url, key) as editor:
            try:
                await editor.get_identity()
            except Refused as refusal:
                if refusal.code == "invalid_key":
                    file = home.folder / MCP_KEY
                    raise EdgewiseError(
                        f"The key in {file} is revoked. Delete the file to get another"
                    ) from None
                raise
            await serve(editor)

    with_client(serve_as_editor)


def chat(
    message: Annotated[str | None, typer.Argument(help="Say only this, and exit.")] = None,
    workflow: Annotated[
        str | None, typer.Option("--workflow", "-w", help="The workflow to talk about.")
    ] = None,
    resume: Annotated[UUID | None, typer.Option(help="Go on with this conversation.")] = None,
    allow_runs: AllowRuns = False,
) -> None:
    """Build, change and ask about workflows by talking to the assistant."""
    if workflow and resume:
        raise typer.BadParameter("Give --workflow or --resume, not both.")
    chat_id = with_client(
        lambda api: api.get_chat(resume) if resume else api.start_chat(workflow_id=workflow)
    ).id
    is_interactive = message is None and sys.stdin.isatty()
    if is_interactive:
        say(_HELP, style="dim", console=err)
    try:
        for line in _typed_lines() if is_interactive else [message] if message else sys.stdin:
            try:
                with_client(partial(_take, chat_id=chat_id, line=line.strip(), allow_runs=allow_runs))
            except typer.Exit:
                if not is_interactive:
                    raise
    finally:
        say(f"To go on: {command_name()} chat --resume {chat_id}", style="dim", console=err)


def _typed_lines() -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401 - gives `input` line editing and history
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            yield input("\n> ")
    say()


async def _take(client: Client, chat_id: UUID, line: str, *, allow_runs: bool) -> None:
    command, _, rest = line.partition(" ")
    if command == "/undo":
        await _undo(client, chat_id)
    elif command == "/image":
        file = Path(rest.strip().strip("'\"")).expanduser()
        try:
            uploaded = await client.upload_file(file.name, file.read_bytes())
        except OSError as error:
            raise EdgewiseError(f"Cannot read {file}: {error.strerror}") from None
        await _converse(client, chat_id, "Make a workflow of this flowchart.", uploaded.file_id)
    elif line:
        await _converse(client, chat_id, line, allow_runs=allow_runs)


async def _undo(client: Client, chat_id: UUID) -> None:
    edited = [turn async for turn in client.list_turns(chat_id) if turn.edits]
    if not edited:
        raise EdgewiseError("The assistant has edited nothing in this conversation")
    # By workflow, only the last span: an earlier one lies behind a colleague's edit.
    for edit in {edit.workflow_id: edit for edit in edited[-1].edits}.values():
        if edit.from_version is None:
            say(f"That turn created it. To remove it: {command_name()} archive {edit.workflow_id}")
        else:
            await client.restore(edit.workflow_id, edit.from_version, base_version=edit.to_version)
            say(f"{edit.workflow_id} is again as it was at version {edit.from_version}.")


@contextmanager
def _cancelled_by_ctrl_c(client: Client, chat_id: UUID) -> Iterator[None]:
    loop, asked = asyncio.get_running_loop(), list[asyncio.Task[Turn]]()

    def cancel(*_: object) -> None:
        signal.signal(signal.SIGINT, before)  # a second one ends the command
        loop.call_soon_threadsafe(lambda: asked.append(loop.create_task(client.cancel_turn(chat_id))))

    before = signal.signal(signal.SIGINT, cancel)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
        for task in asked:
            task.cancel()


async def _converse(
    client: Client, chat_id: UUID, text: str, file_id: UUID | None = None, *, allow_runs: bool = False
) -> None:
    is_mid_line = False
    with _cancelled_by_ctrl_c(client, chat_id):
        async for event in client.send_message(chat_id, text, file_id=file_id, allow_runs=allow_runs):
            if event.type == "text":
                piece = (event.text or "") if is_mid_line else (event.text or "").lstrip("\n")
                out.print(plain(piece), end="", soft_wrap=True)
                is_mid_line = True
            elif event.type in ("tool", "turn_finished"):
                if is_mid_line:
                    say()
                is_mid_line = False
                _report(event)


def _report(event: TurnEvent) -> None:
    if use := event.tool:
        say(f"  {use.tool}: {use.summary}", style="dim" if use.succeeded else "yellow", console=err)
    elif turn := event.turn:
        if turn.error:
            raise EdgewiseError(turn.error.message)
        stopped = "Cancelled. " if turn.status == "cancelled" else ""
        say(f"  {stopped}{turn.usage.total_tokens:,} tokens", style="dim", console=err)
