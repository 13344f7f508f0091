import shlex
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypedDict

import typer
from rich.progress import track

from edgewise import Client, Refused
from edgewise.models.readiness import Readiness
from edgewise.models.workflows import Imported, Inspection
from edgewise_cli.commands.history import print_diff
from edgewise_cli.commands.mapping import print_obstacles
from edgewise_cli.commands.support import AsJson, BranchOption, with_client
from edgewise_cli.terminal import err, plain, print_json, print_table, say
from edgewise_core.analysis.graph import Graph
from edgewise_core.values.model import is_workflow_id

_SUFFIXES = (".json", ".yaml", ".yml", ".clouisle", ".dmn", ".csv", ".tsv", ".xlsx")
_ABOUT_THE_FILE = (400, 409, 413, 422)
_STYLES = {
    "runs": "green",
    "needs mapping": "yellow",
    "needs fixing": "yellow",
    "does not run": "dim",
    "refused": "red",
}
_TO_SUPPLY = ("unknown_import", "unknown_sub_workflow")
_EXPLAINING = ("external_node", "needs_mapping", "secret_missing")
_SAID_BY_A_LOSS = ("external_node", "unknown_tool", "secret_not_found")
_TO_FIX = ("foreign_language", "invalid_logic", "invalid_expression")
_DOES_NOT_RUN = "does_not_run"


@dataclass
class Upload:
    file: Path
    inspection: Inspection | None = None
    imported: Imported | None = None
    readiness: Readiness | None = None
    refusal: str | None = None


class _ForSheets(TypedDict):
    outputs: list[str]
    hit_policy: str | None
    sheet: str | None


def import_files(  # noqa: PLR0913
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Files, or folders of them.")],
    *,
    into: Annotated[str | None, typer.Option(help="Make a version of this workflow from one file.")] = None,
    outputs: Annotated[
        list[str] | None,
        typer.Option(help="A spreadsheet's output columns, as in Rate,Fee. By default, the last."),
    ] = None,
    hit_policy: Annotated[
        str | None, typer.Option(help="A spreadsheet's hit policy, such as first. By default, unique.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="Which sheet of a workbook.")] = None,
    node: Annotated[str | None, typer.Option(help="With --into: which table, if there are several.")] = None,
    branch: BranchOption = None,
    as_json: AsJson = False,
) -> None:
    """Import workflows. Goes on past a bad file, and then exits with 1."""
    uploads = [Upload(file) for file in dict.fromkeys(files_in(paths))]
    if not uploads:
        raise typer.BadParameter("There is no JSON, YAML, DMN, CSV or XLSX file there.")
    if into and len(uploads) > 1:
        raise typer.BadParameter("--into takes one file.")
    if branch and not into:
        raise typer.BadParameter("--branch goes with --into.")
    options = _ForSheets(outputs=outputs or [], hit_policy=hit_policy, sheet=sheet)
    with_client(lambda client: _send(client, uploads, into, branch, node, options), as_json=as_json)
    if as_json:
        print_json(
            [
                {
                    "file": upload.file,
                    "imported": upload.imported,
                    "readiness": upload.readiness,
                    "refusal": upload.refusal,
                }
                for upload in uploads
            ]
        )
    else:
        _report(uploads)
        if (done := uploads[0].imported) and done.changed and done.format in ("csv", "xlsx"):
            if done.version > 1:
                print_diff(
                    with_client(
                        lambda client: client.diff(done.id, done.version - 1, done.version, branch=branch)
                    )
                )
            elif not uploads[1:]:
                _print_columns(done, are_named=bool(outputs))
        if not into and any(map(_is_second_copy, uploads)):
            say("A file whose id was taken became a new workflow. To make a version instead, use --into.")
    if any(upload.refusal for upload in uploads):
        raise typer.Exit(1)


def _print_columns(imported: Imported, *, are_named: bool) -> None:
    """A sheet seldom says where its results begin, so its author should see how it was read."""
    table = next(node.config for node in imported.canvas.nodes if node.type == "decision_table")
    inputs, outputs = ([column["name"] for column in table[side]] for side in ("inputs", "outputs"))
    say(f"Inputs: {', '.join(inputs) or 'none'}. Outputs: {', '.join(outputs)}.")
    if inputs[1:] and not outputs[1:] and not are_named:
        option = shlex.quote(f"{inputs[-1]},{outputs[0]}")
        say(
            f"If there are more outputs, import it again and name them all, as in --outputs {option}",
            style="dim",
        )


def _is_second_copy(upload: Upload) -> bool:
    origin_id = upload.inspection.origin_id if upload.inspection else None
    return bool(
        origin_id and is_workflow_id(origin_id) and upload.imported and upload.imported.id != origin_id
    )


def files_in(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for file in sorted(path.rglob("*")):
            is_hidden = any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
            if file.suffix.lower() in _SUFFIXES and file.is_file() and not is_hidden:
                yield file


async def _send(
    client: Client,
    uploads: list[Upload],
    into: str | None,
    branch: str | None,
    node_id: str | None,
    options: _ForSheets,
) -> None:
    def progress(items: list[Upload], doing: str) -> Iterator[Upload]:
        yield from track(items, doing, console=err, transient=True, disable=not err.is_terminal)

    for upload in progress([] if into else uploads, "Reading"):
        with _noting_refusal(upload):
            upload.inspection = await client.inspect_file(upload.file.read_bytes(), **options)
    for upload in progress(_callees_first([upload for upload in uploads if not upload.refusal]), "Importing"):
        with _noting_refusal(upload):
            name = upload.file.stem.encode(errors="replace").decode()
            upload.imported = await client.import_file(
                upload.file.read_bytes(),
                default_name=name,
                workflow_id=into,
                branch=branch,
                node_id=node_id,
                **options,
            )
    for upload in progress(uploads, "Checking"):  # now that all the sub-workflows are there
        if (done := upload.imported) and not any(loss.code == _DOES_NOT_RUN for loss in done.losses):
            upload.readiness = await client.readiness(into or done.id, version=done.version, branch=branch)


@contextmanager
def _noting_refusal(upload: Upload) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        upload.refusal = f"The file cannot be read: {error.strerror}."
    except Refused as error:
        if error.status not in _ABOUT_THE_FILE:
            raise
        upload.refusal = str(error)


def _callees_first(uploads: list[Upload]) -> list[Upload]:
    by_name = {str(upload.file): upload for upload in uploads}
    inspected = {name: upload.inspection for name, upload in by_name.items() if upload.inspection}
    holders = defaultdict(list)  # several files may be versions of one workflow
    for name, inspection in inspected.items():
        holders[inspection.origin_id].append(name)
    links = [
        (holder, name)
        for name, found in inspected.items()
        for callee in found.calls
        for holder in holders[callee]
    ]
    return [by_name[name] for name in Graph(by_name, links).order]


def _state(upload: Upload) -> str:
    if (imported := upload.imported) is None:
        return "refused"
    if upload.readiness is None:
        return "does not run"
    codes, state = {loss.code for loss in imported.losses}, upload.readiness.state.replace("_", " ")
    if imported.format == "dmn" and not codes.isdisjoint(_TO_FIX):
        return "needs fixing"
    return "needs mapping" if state == "runs" and not codes.isdisjoint(_TO_SUPPLY) else state


def _explain(upload: Upload) -> None:
    """What the table cannot say. A node that is external is listed once, as a loss."""
    if (imported := upload.imported) is None:
        say(plain(upload.file, "bold"), plain(" was refused: ", "red"), upload.refusal)
        return
    explained = {(imported.id, loss.node_id) for loss in imported.losses if loss.code in _EXPLAINING}
    obstacles = [
        each
        for each in (upload.readiness.obstacles if upload.readiness else ())
        if each.code not in _SAID_BY_A_LOSS or (each.workflow_id, each.node_id) not in explained
    ]
    losses = [loss for loss in imported.losses if loss.code != _DOES_NOT_RUN]
    if obstacles or losses:
        say(upload.file, style="bold")
        print_obstacles(imported.id, obstacles)
    for loss in losses:
        where = f" at {loss.node_id}" if loss.node_id else ""
        say(plain("loss", "yellow"), plain(f" {loss.code}{where}: ", "dim"), loss.message)


def _report(uploads: list[Upload]) -> None:
    by_state = {state: [upload for upload in uploads if _state(upload) == state] for state in _STYLES}
    rows: list[tuple[object, ...]] = []
    for state, some in by_state.items():
        for upload in some:
            _explain(upload)
            done = upload.imported
            version = done and f"{done.version}{'' if done.changed else ' (unchanged)'}"
            stored = (done.workflow_id, version, done.format) if done else ("", "", "")
            rows.append((upload.file.name, *stored, plain(state, _STYLES[state])))
            services = done.services.items() if done else ()
            rows += ((f"  service {name}", workflow_id, "", "", "") for name, workflow_id in services)
    print_table(["File", "Workflow", "Version", "Format", "State"], rows, whole=["Workflow"])
    if uploads[1:]:
        say(", ".join(f"{state}: {len(some)}" for state, some in by_state.items() if some))
    if by_state["needs mapping"]:
        say("`edgewise map WORKFLOW` lists what one lacks, and `edgewise map --help` says how to supply it.")
    imported = (upload.imported for upload in uploads if upload.imported)
    for why in {loss.message for each in imported for loss in each.losses if loss.code == _DOES_NOT_RUN}:
        say(why)
