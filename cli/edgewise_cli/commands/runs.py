import json
from contextlib import suppress
from typing import Annotated

import typer
from pydantic_core import from_json

from edgewise import Client
from edgewise.models.runs import Run
from edgewise_cli.commands.support import AsJson, VersionOption, WorkflowArgument, with_client
from edgewise_cli.terminal import plain, present, say
from edgewise_core import schemas
from edgewise_core.values import Json, JsonObject


def run(
    workflow_id: WorkflowArgument,
    assignments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME=VALUE]...", help="Inputs, typed by the workflow's contract."),
    ] = None,
    inputs_file: Annotated[
        typer.FileBinaryRead | None,
        typer.Option("--inputs", help="A JSON file of inputs; - for standard input."),
    ] = None,
    version: VersionOption = None,
    reference: Annotated[str | None, typer.Option(help="Your own name for this run.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run a workflow. Exits with 1 if the run fails."""
    inputs = _read_inputs(inputs_file.read()) if inputs_file else {}
    texts = dict(map(_split, assignments or []))

    async def start(client: Client) -> Run:
        if texts:
            workflow = await client.get_workflow(workflow_id, version=version)
            if not version and workflow.published_version not in (None, workflow.version):
                workflow = await client.get_workflow(workflow_id, version=workflow.published_version)
            fields = schemas.properties(workflow.canvas.contract.input)
            inputs.update({name: _typed(text, fields.get(name, {})) for name, text in texts.items()})
        return await client.run(workflow_id, inputs, version=version, reference=reference)

    finished = with_client(start, as_json=as_json)
    present(finished, print_run, as_json=as_json)
    if finished.error:
        raise typer.Exit(1)


def print_run(finished: Run) -> None:
    if error := finished.error:
        say(
            plain("failed", "bold red"),
            f" at {error.node_id}" if error.node_id else "",
            f": {error.message} ({error.code})",
        )
    else:
        say(plain(finished.status, "bold green"), f" ({finished.outcome})")
        for name, value in (finished.output or {}).items():
            say(f"  {name} = ", plain(json.dumps(value, ensure_ascii=False), "bold"))
    say(f"  path: {' → '.join(finished.path)}", style="dim")
    say(f"  run {finished.id} of version {finished.version}", style="dim")


def _read_inputs(content: bytes) -> JsonObject:
    try:
        inputs = json.loads(content)
    except ValueError as error:
        raise typer.BadParameter(f"The file is not JSON: {error}.", param_hint="--inputs") from None
    if not isinstance(inputs, dict):
        raise typer.BadParameter('The file should hold an object, as in {"age": 30}.', param_hint="--inputs")
    return inputs


def _split(assignment: str) -> tuple[str, str]:
    name, equals, text = assignment.partition("=")
    if not equals:
        raise typer.BadParameter(f"{assignment!r} should be NAME=VALUE.")
    return name, text


def _typed(text: str, schema: JsonObject) -> Json:
    """Text where the contract wants text, so that a postcode stays one; otherwise JSON, if it is that."""
    if "string" not in schemas.json_types(schema):
        with suppress(ValueError):
            return from_json(text, allow_inf_nan=False)
    return text
