"""A published workflow as an API of its own."""

import asyncio
from collections.abc import Callable

from edgewise.models.common import Problem
from edgewise.models.runs import Run, RunRequest
from edgewise_authoring.parts import Authoring
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.sources import Reader, Sources
from edgewise_core.language.expressions import ArrayExpression, Expression, ObjectExpression
from edgewise_core.nodes.end import End
from edgewise_core.nodes.sub_workflow import output_of
from edgewise_core.values import CAST_TYPES, Json, JsonObject, canonical, schemas
from edgewise_platform.refusals import Conflict
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("workflows")

_SCHEMAS = "#/components/schemas/"
_REQUEST_FIELDS = ("wait", "reference", "conversation_id", "callback_url")
_RUN_FIELDS = ("id", "workflow_id", "version", "reference", "status", "error", "started_at", "finished_at")


@routes.get("/workflows/{workflow_id}/openapi")
async def get_workflow_openapi(caller: Viewer, workflow_id: str, authoring: Authoring) -> JsonObject:
    """An OpenAPI 3.1 document for running the published version, with the types of its inputs and output."""
    tenant_id, versions = caller.tenant_id, authoring.versions
    async with authoring.database.session() as session:
        head = await versions.head(session, tenant_id, workflow_id)
        if head.published is None:
            raise Conflict("not_published", f"{workflow_id} is not published, so its types may still change.")
        canvas = await versions.canvas(session, tenant_id, workflow_id, head.published)
        catalog = await versions.catalog(session, tenant_id, canvas, workflow_id, head.published_pins)
    server = (authoring.settings.public_url or "").rstrip("/") or "/"
    return await asyncio.to_thread(_document, Flow(canvas, catalog), workflow_id, head.published, server)


def _document(flow: Flow, workflow_id: str, version: int, server: str) -> JsonObject:
    canvas = flow.canvas
    refused = {"4XX": _reply("The request was refused", "Problem", "application/problem+json")}
    start = {
        "operationId": "run",
        "summary": f"Run {canvas.name or workflow_id}",
        "description": "A run that fails is a 201 too. See its status and error.",
        "requestBody": {"required": True, "content": {"application/json": {"schema": _ref("RunRequest")}}},
        "responses": {
            "201": _reply("The run has ended", "Run"),
            "202": _reply("The run has not ended. Ask for it again later", "Run"),
            **refused,
        },
    }
    run_id = {
        "name": "run_id",
        "in": "path",
        "required": True,
        "schema": {"type": "string", "format": "uuid"},
    }
    read = {
        "operationId": "getRun",
        "summary": "Read a run",
        "parameters": [run_id],
        "responses": {"200": _reply("The run as it stands", "Run"), **refused},
    }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": canvas.name or workflow_id,
            "description": canvas.description,
            "version": str(version),
        },
        "servers": [{"url": server}],
        "security": [{"key": []}],
        "paths": {f"/workflows/{workflow_id}/runs": {"post": start}, "/runs/{run_id}": {"get": read}},
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "schemas": _types(flow),
        },
    }


def _ref(name: str) -> JsonObject:
    return {"$ref": _SCHEMAS + name}


def _reply(description: str, name: str, media_type: str = "application/json") -> JsonObject:
    return {"description": description, "content": {media_type: {"schema": _ref(name)}}}


def _types(flow: Flow) -> JsonObject:
    request, run, problem = (
        each.model_json_schema(ref_template=_SCHEMAS + "{model}", mode="serialization")
        for each in (RunRequest, Run, Problem)
    )
    inputs = _moved(flow.canvas.contract.input or {}, "Inputs")
    if "required" in inputs:  # defaults are filled in first
        inputs["required"] = [name for name in inputs["required"] if name not in schemas.defaults(inputs)]
    outcome = {"type": ["string", "null"], "enum": [*flow.canvas.contract.outcomes, None]}
    output = {"anyOf": [_ref("Output"), {"type": "null"}], "description": "Null until the run has succeeded"}
    of_run = {name: run["properties"][name] for name in _RUN_FIELDS} | {"outcome": outcome, "output": output}
    of_problem = {name: problem["properties"][name] for name in ("status", "code", "detail")}
    return {
        "Inputs": {"type": "object"} | inputs,
        "Output": _output(flow),
        "RunRequest": {
            "type": "object",
            "properties": {"inputs": _ref("Inputs")}
            | {name: request["properties"][name] for name in _REQUEST_FIELDS},
            "required": ["inputs"],
        },
        "Run": {"type": "object", "properties": of_run, "required": list(of_run)},
        "RunError": run["$defs"]["RunError"],
        "Problem": {"type": "object", "properties": of_problem, "required": list(of_problem)},
    }


def _output(flow: Flow) -> JsonObject:
    """What the contract declares, and for any other field the type of what is bound to it."""
    sources, contract = Sources(flow), flow.canvas.contract
    bound: dict[str, list[JsonObject]] = {}
    for step in flow.steps:
        if isinstance(step.config, End):
            for name, expression in step.node.inputs.items():
                cast = step.config.cast.get(name)
                given = {"type": CAST_TYPES[cast]} if cast else _type_of(expression, sources, Reader(step.id))
                bound.setdefault(name, []).append(given)
    bound |= {
        name: [_type_of(each, sources, Reader(None))] for name, each in contract.output_bindings.items()
    }
    declared, whole = _moved(contract.output or {}, "Output"), output_of(flow.canvas)
    fields = {
        name: _any_of(bound[name]) if name in bound else each for name, each in whole["properties"].items()
    }
    fields |= {
        name: each for name, each in schemas.properties(declared).items() if each or name not in fields
    }
    if "$ref" in declared:
        return declared
    return {"type": "object"} | declared | {"properties": fields, "required": whole["required"]}


def _type_of(expression: Expression, sources: Sources, reader: Reader) -> JsonObject:
    match expression:
        case ObjectExpression(object=fields):
            inner = {name: _type_of(each, sources, reader) for name, each in fields.items()}
            return {"type": "object", "properties": inner, "required": list(inner)}
        case ArrayExpression(array=items) if items:
            return {"type": "array", "items": _any_of([_type_of(each, sources, reader) for each in items])}
    # A reference that is left in a part of another schema would lead nowhere here.
    found: JsonObject = _with_refs(sources.type_of(expression, reader), lambda _: None)
    return found


def _any_of(options: list[JsonObject]) -> JsonObject:
    distinct = list({canonical(each): each for each in options}.values())
    return {} if {} in distinct else distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _moved(schema: JsonObject, name: str) -> JsonObject:
    """With its references leading to where it stands in the document."""
    own = {key: value for key, value in schema.items() if key not in ("$id", "$schema")}
    moved: JsonObject = _with_refs(own, lambda ref: _SCHEMAS + name + ref.partition("#")[2])
    return moved


def _with_refs(value: Json, changed: Callable[[str], str | None]) -> Json:
    if isinstance(value, list):
        return [_with_refs(each, changed) for each in value]
    if not isinstance(value, dict):
        return value
    fields = {key: _with_refs(each, changed) for key, each in value.items()}
    if not isinstance(ref := fields.get("$ref"), str):
        return fields
    return fields | {"$ref": target} if (target := changed(ref)) else {}
