"""From a node's inputs to the request that its operation describes."""

from dataclasses import dataclass, field
from urllib.parse import unquote

from edgewise_core.nodes.api_operation import BODY, Operation, Parameter, RequestBody
from edgewise_core.values import Json, JsonObject, NodeFailure, as_text, preview, schemas
from edgewise_core.values.schemas import Checker, summarise
from edgewise_core.values.wire import dump_json, dump_text
from edgewise_executor.effects.apis import styles
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.effects.http_request import multipart
from edgewise_executor.store.files.store import Files


@dataclass(slots=True)
class Request:
    address: str
    query: styles.Pairs = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    """By lower-case name."""
    cookies: styles.Pairs = field(default_factory=list)


def checked_inputs(call: EffectCall) -> JsonObject:
    """Without the optional ones that are null."""
    ports = call.node.ports.inputs
    given = {
        name: _without_nulls(value, ports[name].json_schema)
        for name, value in call.inputs.items()
        if name in ports and (value is not None or ports[name].required)
    }
    schema = {
        "properties": {name: ports[name].json_schema for name in given},
        "required": [name for name, port in ports.items() if port.required],
    }
    if violations := Checker(schema).violations(given):
        raise NodeFailure("invalid_request", f"Nothing was sent, as {summarise(violations)}.")
    return given


def _without_nulls(value: Json, schema: JsonObject) -> Json:
    """Null leaves a field out, unless the document allows null there."""
    if isinstance(value, list):
        return [_without_nulls(item, schemas.items(schema)) for item in value]
    if not isinstance(value, dict):
        return value
    known = schemas.properties(schema)
    return {
        name: _without_nulls(item, known.get(name, {}))
        for name, item in value.items()
        if item is not None or "null" in (schemas.json_types(known.get(name, {})) or {"null"})
    }


def request_for(server: str, operation: Operation, inputs: JsonObject) -> Request:
    request, in_path = Request(server), {}
    taken = {each.name for each in operation.parameters.values() if each.location == "query"}
    taken |= {each.name for each in operation.credentials if each.name}
    for name, parameter in operation.parameters.items():
        if (value := inputs.get(name)) is None:
            continue
        match parameter.location:
            case "path":
                in_path[parameter.name] = styles.in_path(parameter, value)
            case "header":
                request.headers[parameter.name.lower()] = styles.in_header(parameter, value)
            case "cookie":
                request.cookies += _own_pairs(parameter, value, taken)
            case "query":
                request.query += _own_pairs(parameter, value, taken)
    request.address = server.rstrip("/") + styles.path_with(operation.path, in_path)
    return request


def _own_pairs(parameter: Parameter, value: Json, taken: set[str]) -> styles.Pairs:
    """The keys of an exploded object become names, and must not pass for other parameters."""
    pairs = styles.in_form(parameter, value)
    if others := {unquote(name) for name, _ in pairs} & taken - {parameter.name}:
        raise styles.unsendable(parameter, f"its key {preview(min(others))} is another parameter's name")
    return pairs


async def content_for(
    body: RequestBody, inputs: JsonObject, files: Files, max_bytes: int, call: EffectCall
) -> tuple[str, bytes]:
    """With its media type."""
    value = inputs[BODY]
    if body.format == "json":
        return body.media_type, dump_json(value)
    if body.format == "text":
        charset = "" if ";" in body.media_type else "; charset=utf-8"
        return body.media_type + charset, as_text(value).encode()
    if body.format == "file":
        file, content = await files.read(call.tenant_id, value)
        return file.media_type if "*" in body.media_type else body.media_type, content
    if not isinstance(value, dict):
        raise NodeFailure("wrong_type", f"The body should be an object, but is {preview(value)}.")
    fields = {name: each for name, each in value.items() if each is not None}
    if body.format == "form":
        pairs = [pair for name, each in fields.items() for pair in _in_form(body, name, each)]
        return body.media_type, "&".join(map("=".join, pairs)).encode()
    parts: JsonObject = {}
    media_types = dict(body.part_types)
    for name, each in fields.items():
        items = each if isinstance(each, list) else [each]
        if name in body.files:
            parts[name] = [item if isinstance(item, dict) else {"file_id": item} for item in items]
        elif "json" in media_types.get(name, ""):
            parts[name] = [dump_text(each)]
        else:
            parts[name] = items
            if _has_objects(items):
                media_types.setdefault(name, "application/json")
    return await multipart(files, max_bytes, call, parts, media_types)


def _in_form(body: RequestBody, name: str, value: Json) -> styles.Pairs:
    if name in body.fields:
        return styles.in_form(body.fields[name], value)
    # Where the document names no style, an object is JSON text and a list repeats its name.
    items = value if isinstance(value, list) else [value]
    plain = Parameter.model_construct(name=name, is_json=_has_objects(items))
    return [pair for item in items if item is not None for pair in styles.in_form(plain, item)]


def _has_objects(items: list[Json]) -> bool:
    return any(isinstance(item, list | dict) for item in items)
