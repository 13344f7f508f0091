"""Values that are given on the command line as NAME=VALUE, or in a file."""

import json
from contextlib import suppress
from typing import Annotated

import typer
from pydantic_core import from_json

from edgewise import Client
from edgewise_core.values import Json, JsonObject, schemas

Assignments = Annotated[
    list[str] | None, typer.Argument(metavar="[NAME=VALUE]...", help="Values, typed by their schema.")
]


def typed_values(assignments: list[str] | None, schema: Json) -> JsonObject:
    fields = schemas.properties(schemas.inline_refs(schema or {}))
    return {name: _typed(text, fields.get(name, {})) for name, text in map(_split, assignments or [])}


async def typed_inputs(
    client: Client, workflow_id: str, version: int | None, assignments: list[str] | None
) -> JsonObject:
    """By the contract of the version that will run."""
    if not assignments:
        return {}
    workflow = await client.get_workflow(workflow_id, version=version, unseen=True)
    if not version and workflow.published_version not in (None, workflow.version):
        workflow = await client.get_workflow(workflow_id, version=workflow.published_version, unseen=True)
    return typed_values(assignments, workflow.canvas.contract.input)


def read_inputs(content: bytes) -> JsonObject:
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
