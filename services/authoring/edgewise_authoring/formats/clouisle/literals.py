"""Clouisle's editor writes every value as text. Here it gets its type."""

from contextlib import suppress

from edgewise_authoring.formats.clouisle.records import Variable
from edgewise_core.values import Json, JsonObject, as_text, type_name
from edgewise_core.values.numbers import parse_fraction
from edgewise_core.values.wire import load_foreign

_TYPES = {
    "number": "number",
    "integer": "number",
    "boolean": "boolean",
    "checkbox": "boolean",
    "array": "array",
    "files": "array",
    "images": "array",
    "object": "object",
}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def json_type(editor_type: str) -> str:
    return _TYPES.get(editor_type.strip().lower(), "string")


def parsed(value: Json) -> Json:
    """What the text spells in JSON, or else the text."""
    if isinstance(value, str):
        with suppress(ValueError):
            return load_foreign(value, 32)
        with suppress(ValueError):  # such as .5 or +1
            return parse_fraction(value)
    return value


def typed(value: Json, wanted: str) -> Json:
    """None if it spells no value of that JSON type."""
    if value is None:
        return None
    if wanted == "string":
        return as_text(value)
    if wanted == "boolean":
        return _TRUTHS.get(as_text(value).strip().lower())
    found = parsed(value)
    return found if type_name(found).replace("integer", "number") == wanted else None


def schema_of(variables: list[Variable], *, is_checked: bool = True) -> JsonObject:
    properties: dict[str, JsonObject] = {}
    for variable in (each for each in variables if each.name):
        kind = json_type(variable.type)
        is_file = variable.type in ("file", "image")
        default = None if variable.default == "" else typed(variable.default, kind)
        fields = {
            "type": (["object", "string"] if is_file else kind) if is_checked else None,
            "title": variable.label or None,
            "description": variable.description or None,
            "examples": variable.options or None,
            "default": default,
        }
        properties.setdefault(
            variable.name, {key: value for key, value in fields.items() if value is not None}
        )
    needed = (each.name for each in variables if each.name and each.required and is_checked)
    required = [name for name in dict.fromkeys(needed) if "default" not in properties[name]]
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})
