"""Values that are given on the command line as NAME=VALUE, or in a file."""

import json
from contextlib import suppress
from typing import Annotated

import typer

from edgewise import Client
from edgewise.models.workflows import Workflow
from edgewise_core.values import Json, JsonObject, schemas
from edgewise_core.values.codec import read_json
from edgewise_core.values.wire import load_json

Assignments = Annotated[
    list[str] | None, typer.Argument(metavar="[NAME=VALUE]...", help="Values, typed by their schema.")
]
ColumnOption = Annotated[
    list[str] | None, typer.Option(metavar="NAME=FIELD", help="Say which field a column gives.")
]
SheetOption = Annotated[str | None, typer.Option(help="The sheet of a workbook.")]


def typed_values(assignments: list[str] | None, schema: Json) -> JsonObject:
    fields = schemas.properties(schemas.inline_refs(schema or {}))
    return {name: _typed(text, fields.get(name, {})) for name, text in map(_split, assignments or [])}


async def typed_inputs(
    client: Client,
    workflow_id: str,
    version: int | None,
    assignments: list[str] | None,
    branch: str | None = None,
) -> JsonObject:
    """By the contract of the version that will run."""
    if not assignments:
        return {}
    return typed_values(
        assignments, (await workflow_to_run(client, workflow_id, version, branch)).canvas.contract.input
    )


async def workflow_to_run(
    client: Client, workflow_id: str, version: int | None, branch: str | None = None
) -> Workflow:
    workflow = await client.get_workflow(workflow_id, version=version, unseen=True, branch=branch)
    if not version and workflow.published_version not in (None, workflow.version):
        workflow = await client.get_workflow(workflow_id, version=workflow.published_version, unseen=True)
    return workflow


def column_fields(columns: list[str] | None) -> dict[str, str]:
    if not all("=" in each for each in columns or ()):
        raise typer.BadParameter("Write it as NAME=FIELD.", param_hint="--column")
    return {name: field for name, _, field in (each.rpartition("=") for each in columns or ())}


def read_inputs(content: bytes) -> JsonObject:
    try:
        inputs = read_json(content.decode(json.detect_encoding(content)))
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
            return load_json(text)
    return text
