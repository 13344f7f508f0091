"""An operation's parameters and request body, as the inputs of a node."""

import re
from collections import Counter
from dataclasses import dataclass, field

from edgewise_authoring.catalog.openapi.document import Document, Unusable, fields, words
from edgewise_authoring.catalog.openapi.port_types import Types
from edgewise_core.canvas.ports import Port
from edgewise_core.nodes.api_operation import BODY, Credential, Parameter, RequestBody
from edgewise_core.values import Json, JsonObject, preview, schemas

FILE: JsonObject = {"type": ["object", "string"], "description": "A file, or its id"}

_MOST_PARAMETERS = 500
_PARAMETER_BYTES = 8_000
_LONGEST_DESCRIPTION = 400
_STYLES = {
    "path": ("simple", "label", "matrix"),
    "query": ("form", "spaceDelimited", "pipeDelimited", "deepObject"),
    "header": ("simple",),
    "cookie": ("form",),
}
_SAID_ELSEWHERE = ("accept", "content-type", "authorization", "content-length")
"""The headers that follow from the rest of the document."""
_SENDABLE_HEADER = re.compile(r"(?!(?:host|connection|upgrade|transfer-encoding)$)[!#$%&'*+.^_`|~0-9a-z-]+")
_FORMATS = {
    "json": r"application/json|[^;]*[/+]json|application/\*\+json",
    "form": r"application/x-www-form-urlencoded",
    "multipart": r"multipart/form-data",
}


def bare_type(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def is_json(media_type: str) -> bool:
    return re.fullmatch(_FORMATS["json"], bare_type(media_type)) is not None


@dataclass(slots=True)
class Inputs:
    document: Document
    types: Types
    ports: dict[str, Port] = field(default_factory=dict)
    parameters: dict[str, Parameter] = field(default_factory=dict)
    body: RequestBody | None = None
    remarks: list[str] = field(default_factory=list)

    def add_parameters(self, path: str, stated: list[Json], credentials: list[Credential]) -> None:
        """Of two with one name and place, the later counts."""
        if len(stated) > _MOST_PARAMETERS:
            raise Unusable(f"It has over {_MOST_PARAMETERS} parameters")
        in_path = re.findall(r"\{([^{}]*)\}", path)
        found = {("path", name): {"name": name, "schema": {"type": "string"}} for name in in_path}
        for each in map(self.document.resolved, stated):
            place, name = str(each.get("in")), str(each.get("name", ""))
            if place != "path" or name in in_path:
                found[place, name.lower() if place == "header" else name] = each | {"name": name}
        filled = {(each.kind, each.name.lower()) for each in credentials if each.name}
        filled |= {("header", name) for name in _SAID_ELSEWHERE}
        found = {key: each for key, each in found.items() if (key[0], key[1].lower()) not in filled}
        if "authorization" in {str(fields(each).get("name")).lower() for each in stated} and not credentials:
            self.remarks.append("Its Authorization header is no input. Import with a secret to send one.")
        uses = Counter([BODY, *(each["name"] for each in found.values())])
        for (place, _), each in found.items():
            is_required = place == "path" or each.get("required") is True
            name = f"{each['name']}_in_{place}" if uses[each["name"]] > 1 else each["name"]
            try:
                self._add_parameter(name, place, each, is_required=is_required)
            except Unusable as why:
                if is_required:
                    raise
                self.remarks.append(f"{why}, so it is no input.")

    def _add_parameter(self, name: str, place: str, stated: JsonObject, *, is_required: bool) -> None:
        subject = f"The parameter {preview(stated['name'])}"
        if place not in _STYLES or not stated["name"]:
            raise Unusable(f"{subject} has no name, or is in no place that OpenAPI 3 knows")
        if place == "header" and not _SENDABLE_HEADER.fullmatch(stated["name"].lower()):
            raise Unusable(f"{subject} is a header that cannot be set")
        media_type, holder = next(iter(fields(stated.get("content")).items()), ("", stated))
        schema = self.types.of([fields(holder).get("schema")], _PARAMETER_BYTES)
        if media_type and not is_json(media_type) and schemas.json_types(schema) & {"object", "array"}:
            raise Unusable(f"{subject} is written as {preview(media_type)}")
        parameter = _styled(stated["name"], place, stated, subject, is_json=is_json(media_type))
        nested = schemas.json_types(schemas.items(schema))
        if (
            not parameter.is_json
            and parameter.style != "deepObject"
            and nested
            and nested <= {"object", "array"}
        ):
            raise Unusable(f"{subject} nests values, which the style {parameter.style} cannot")
        self.parameters[name] = parameter
        description = words(stated.get("description"), _LONGEST_DESCRIPTION)
        self.ports[name] = Port(type=schema or "any", required=is_required, description=description)

    def add_body(self, stated: JsonObject, most_bytes: int) -> None:
        content, failure = fields(stated.get("content")), None
        order = [*_FORMATS.values(), r"text/.*", r".*"]
        ranks = {
            name: next(at for at, each in enumerate(order) if re.fullmatch(each, bare_type(name), re.DOTALL))
            for name in content
        }
        for media_type in sorted(
            content, key=lambda name: (bare_type(name) != "application/json", ranks[name])
        ):
            media = fields(content[media_type])
            try:
                self.body, schema = _body(media_type, media, self.types.of([media.get("schema")], most_bytes))
            except Unusable as why:
                failure = why
                continue
            self.ports[BODY] = Port(
                type=schema or "any",
                required=stated.get("required") is True,
                description=words(stated.get("description"), _LONGEST_DESCRIPTION),
            )
            return
        if failure:
            raise failure


def _styled(name: str, place: str, stated: JsonObject, subject: str, *, is_json: bool = False) -> Parameter:
    if (style := stated.get("style", _STYLES[place][0])) not in _STYLES[place]:
        raise Unusable(f"{subject} has the style {preview(style)}, which does not go in a {place}")
    explode = stated.get("explode")
    return Parameter.model_validate(
        {
            "name": name,
            "location": place,
            "style": style,
            "explode": explode if isinstance(explode, bool) else style == "form",
            "allow_reserved": place == "query" and stated.get("allowReserved") is True,
            "is_json": is_json,
        }
    )


def _body(media_type: str, media: JsonObject, schema: JsonObject) -> tuple[RequestBody, JsonObject]:
    bare, kinds = bare_type(media_type), schemas.json_types(schema)
    encodings = {name: fields(each) for name, each in fields(media.get("encoding")).items()}
    is_structured = bool(kinds & {"object", "array"})
    if is_json(bare) or (bare == "*/*" and is_structured):
        return RequestBody(
            format="json", media_type="application/json" if "*" in bare else media_type
        ), schema
    if re.fullmatch(_FORMATS["form"], bare) and (not kinds or "object" in kinds):
        styles = {
            name: _styled(name, "query", each, f"The field {preview(name)}", is_json=not _has_style(each))
            for name, each in encodings.items()
            if _has_style(each) or is_json(str(each.get("contentType")))
        }
        return RequestBody(format="form", media_type=media_type, fields=styles), schema
    if re.fullmatch(_FORMATS["multipart"], bare) and (not kinds or "object" in kinds):
        return _multipart(encodings, schema)
    if is_structured or bare.startswith("multipart/"):
        raise Unusable(f"Its body is sent as {preview(media_type)}, which Edgewise cannot write")
    is_text = bare.startswith("text/") or (kinds and "*" not in bare and bare != "application/octet-stream")
    if is_text and schema.get("format") != "binary":
        sent_as = "text/plain" if "*" in bare else bare
        return RequestBody(format="text", media_type=sent_as), schema or {"type": "string"}
    return RequestBody(format="file", media_type=media_type), FILE


def _has_style(encoding: JsonObject) -> bool:
    return bool(encoding.keys() & {"style", "explode", "allowReserved"})


def _multipart(encodings: dict[str, JsonObject], schema: JsonObject) -> tuple[RequestBody, JsonObject]:
    parts, files = schemas.properties(schema), []
    for name, encoding in encodings.items():
        is_usual = encoding.get("style", "form") == "form" and encoding.get("explode") is not False
        if not is_usual and schemas.json_types(parts.get(name, {})) & {"object", "array"}:
            raise Unusable(f"The part {preview(name)} of its body has a style, which parts cannot have here")
        if any(fields(each).get("required") for each in fields(encoding.get("headers")).values()):
            raise Unusable(f"The part {preview(name)} of its body needs headers of its own")
    for name, part in parts.items():
        if "binary" in (part.get("format"), schemas.items(part).get("format")):
            files.append(name)
            parts[name] = {"type": "array", "items": FILE} if "items" in part else FILE
    stated = {
        name: str(each.get("contentType", "")).partition(",")[0].strip() for name, each in encodings.items()
    }
    part_types = {
        name: each for name, each in stated.items() if each and "*" not in each and name not in files
    }
    for name, each in part_types.items():
        if not is_json(each) and "object" in schemas.json_types(parts.get(name, {})):
            raise Unusable(f"The part {preview(name)} of its body is sent as {preview(each)}")
    body = RequestBody(
        format="multipart", media_type="multipart/form-data", files=files, part_types=part_types
    )
    return body, schema | ({"properties": parts} if parts else {})
