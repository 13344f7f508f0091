from collections import deque
from collections.abc import Iterable
from typing import Annotated

import typer

from edgewise import Client, Refused
from edgewise.models.history import Change, Diff, Publication
from edgewise.models.rollouts import Rollout
from edgewise_cli.commands.rollouts import print_rollout
from edgewise_cli.commands.support import AsJson, BranchOption, Reason, WorkflowArgument, with_client
from edgewise_cli.terminal import plain, present, print_diagnostics, print_json, say, when, write
from edgewise_core.canvas import Edge
from edgewise_core.changes.fields import FieldChange
from edgewise_core.values import preview
from edgewise_core.values.lines import MAIN

_COLOURS = {"+": "green", "-": "red", "~": "yellow"}
_VALUE_WIDTH = 200


def log(
    workflow_id: WorkflowArgument,
    last: Annotated[int | None, typer.Option("--last", "-n", min=1, help="Only this many versions.")] = None,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """Show who changed what and why, and what was published. Newest first."""

    async def fetch(client: Client) -> tuple[list[Change], list[Publication], list[Rollout]]:
        changes = deque([change async for change in client.list_changes(workflow_id, branch=branch)], last)
        if branch not in (None, MAIN):
            return list(reversed(changes)), [], []
        publications = [each async for each in client.list_publications(workflow_id)]
        return (
            list(reversed(changes)),
            publications,
            [each async for each in client.list_rollouts(workflow_id)],
        )

    changes, publications, rollouts = with_client(fetch, as_json=as_json)
    if as_json:
        print_json({"changes": changes, "publications": publications[::-1], "rollouts": rollouts[::-1]})
        return
    for change in changes:
        is_live = bool(publications) and publications[-1].version == change.version
        through = f" (through {change.written_by})" if change.written_by != change.user else ""
        kind = f"restore of v{change.restored_from}" if change.restored_from else change.type
        kind += f" from {change.merged_branch} v{change.merged_version}" if change.merged_branch else ""
        say(
            plain(f"v{change.version}", "bold yellow"),
            plain(" live" if is_live else "", "bold green"),
            plain(f"  {when(change.timestamp)}  {change.user}{through}  {kind}", "dim"),
        )
        for line in filter(None, (change.reason, change.summary)):
            say(f"    {line}")
        for tried in (each for each in rollouts if each.version == change.version):
            print_rollout(tried, indent=4)
        for done in (each for each in publications if each.version == change.version):
            why = f": {done.reason}" if done.reason else ""
            by = f"by {done.published_by} (publication {done.number})"
            say(f"    Published {when(done.published_at)} {by}{why}", style="green")


def diff(
    workflow_id: WorkflowArgument,
    from_version: Annotated[
        int | None, typer.Argument(metavar="[FROM]", min=0, help="By default, the one before TO.")
    ] = None,
    to_version: Annotated[
        int | None, typer.Argument(metavar="[TO]", min=1, help="By default, the latest.")
    ] = None,
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Print it as a Mermaid flowchart.")] = False,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """Show what changed between two versions, or all that a branch would bring."""
    if mermaid:
        write(
            with_client(lambda client: client.draw_diff(workflow_id, from_version, to_version, branch=branch))
        )
        return
    changes = with_client(
        lambda client: client.diff(workflow_id, from_version, to_version, branch=branch), as_json=as_json
    )
    present(changes, print_diff, as_json=as_json)


def print_diff(changes: Diff) -> None:
    old, new = (
        f"{line} " if line else "" for line in (changes.from_branch or changes.branch, changes.branch)
    )
    say(plain(f"{old}v{changes.from_version} → {new}v{changes.to_version}  ", "bold"), changes.summary)
    for renamed in changes.nodes.renamed:
        _line("~", f"node {renamed.old_id} is renamed {renamed.id}")
    for sign, nodes, edges in (
        ("+", changes.nodes.added, changes.edges.added),
        ("-", changes.nodes.removed, changes.edges.removed),
    ):
        for node in nodes:
            _line(sign, f"node {node.id} ({node.type}){f' {node.label}' if node.label else ''}")
        for edge in edges:
            _line(sign, f"edge {_arrow(edge)}")
    for kind, parts in (("node", changes.nodes.modified), ("edge", changes.edges.modified)):
        for part in parts:
            _print_fields(f"{kind} {part.id}", part.changes)
    _print_fields("contract", changes.contract)
    _print_fields("workflow", changes.details)
    if changes.moved:
        say(f"  moved: {', '.join(node.id for node in changes.moved)}", style="dim")


def _arrow(edge: Edge) -> str:
    return f"{edge.source}{f' ({edge.outcome})' if edge.outcome else ''} → {edge.target}"


def _print_fields(owner: str, changes: Iterable[FieldChange]) -> None:
    for number, change in enumerate(changes):
        if number == 0:
            _line("~", owner)
        if change.change == "moved":
            _line("~", f"{change.pointer}: moved from {change.old_pointer}", indent=4)
            continue
        if change.change != "added":
            _line(
                "-", f"{change.old_pointer or change.pointer}: {preview(change.old, _VALUE_WIDTH)}", indent=4
            )
        if change.change != "removed":
            _line("+", f"{change.pointer}: {preview(change.new, _VALUE_WIDTH)}", indent=4)


def _line(sign: str, text: str, indent: int = 0) -> None:
    say(f"{' ' * indent}{sign} {text}", style=_COLOURS[sign])


def restore(
    workflow_id: WorkflowArgument,
    version: Annotated[int, typer.Argument(min=1)],
    reason: Reason = None,
    base: Annotated[
        int | None, typer.Option(min=1, help="Refuse if this is no longer the latest version.")
    ] = None,
    merge: Annotated[bool, typer.Option("--merge", help="Keep the edits that came after --base.")] = False,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """Add a version that is a copy of an earlier one."""
    saved = with_client(
        lambda client: client.restore(
            workflow_id, version, base_version=base, change_reason=reason, branch=branch, merge=merge
        ),
        as_json=as_json,
    )
    if as_json:
        print_json(saved)
    elif saved.changed:
        say(f"Version {saved.version} of {saved.branch or workflow_id} is now a copy of version {version}.")
        print_diagnostics(saved.diagnostics)
    else:
        say(f"The latest version, {saved.version}, is already the same as version {version}.")


def publish(  # noqa: PLR0913
    workflow_id: WorkflowArgument,
    version: Annotated[int, typer.Argument(min=1)],
    *,
    reason: Reason = None,
    renew_pins: Annotated[
        bool, typer.Option("--renew-pins", help="Take up the changes to its sub-workflows and activities.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Even if it lacks changes that are live.")] = False,
    replaces: Annotated[
        int | None, typer.Option(min=0, help="Refuse unless this publication is the live one. 0 is none.")
    ] = None,
    shadow: Annotated[bool, typer.Option("--shadow", help="Only compare it with the live version.")] = False,
    share: Annotated[
        float | None, typer.Option(help="Give it only this share of the runs, such as 0.1.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a version the one that runs. One that was live before gets back the pins that it had."""

    async def send(client: Client) -> Publication:
        try:
            return await client.publish(
                workflow_id,
                version,
                reason=reason,
                renew_pins=renew_pins,
                force=force,
                replaces=replaces,
                shadow=shadow,
                share=share,
            )
        except Refused as refusal:
            if refusal.code == "drops_live_changes" and not as_json:
                print_diff(Diff.model_validate(refusal.problem.model_dump()["diff"]))
            raise

    done = with_client(send, as_json=as_json)
    if as_json:
        print_json(done)
        return
    if done.rollout:
        print_rollout(done.rollout)
        return
    say(f"Version {done.version} of {workflow_id} is live, since {when(done.published_at)}.")
    restored = f", which brings back publication {done.restored_from}" if done.restored_from else ""
    say(f"  This is publication {done.number}{restored}.", style="dim")
    for name, pinned in (*done.pins.workflows.items(), *done.pins.activities.items()):
        say(f"  {name} is pinned at version {pinned}", style="dim")
