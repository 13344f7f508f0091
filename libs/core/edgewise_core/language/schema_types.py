"""Between JSON Schemas and the types of the language."""

from dataclasses import replace

from edgewise_core.language.types import ANY, DURATIONS, Type, union
from edgewise_core.values import JsonObject, schemas

_KINDS = {"integer": "number", "array": "list", "object": "context"}
_JSON_TYPES = {"list": "array", "context": "object"}
_FORMATS = {"date": {"date"}, "time": {"time"}, "date-time": {"date and time"}, "duration": DURATIONS}
_DEEPEST = 16


def type_from(schema: JsonObject, depth: int = 0) -> Type:
    """Formats make times. A schema that lists properties is taken to list them all, as for paths."""
    if depth > _DEEPEST:
        return ANY
    kinds = {_KINDS.get(name, name) for name in schemas.json_types(schema)}
    for keyword in ("anyOf", "oneOf", "allOf"):
        options = schema.get(keyword)
        is_all_said = not kinds and "properties" not in schema and isinstance(options, list)
        if is_all_said and options and (keyword != "allOf" or len(options) == 1):
            return union(type_from(each, depth + 1) if isinstance(each, dict) else ANY for each in options)
    if (times := _FORMATS.get(str(schema.get("format")))) and (not kinds or "string" in kinds):
        kinds = (kinds - {"string"}) | times
    fields = {name: type_from(each, depth + 1) for name, each in schemas.properties(schema).items()}
    if fields and not kinds:
        kinds = {"context"}
    found = Type(
        frozenset(kinds), fields=fields | dict.fromkeys(schemas.required(schema) - fields.keys(), ANY)
    )
    if "list" in kinds:
        found = replace(found, item=type_from(schemas.items(schema), depth + 1))
    if isinstance(others := schema.get("additionalProperties"), dict):
        found = replace(found, others=type_from(others, depth + 1))
    elif not fields or schemas.is_open(schema):
        found = replace(found, others=ANY)
    if isinstance(choices := schema.get("enum"), list) and found.may_be("string"):
        found = replace(found, choices=tuple(each for each in choices if isinstance(each, str)))
    return found


def schema_of(known: Type, depth: int = 0) -> JsonObject:
    """Of the value as JSON. It says as much as is sure."""
    if not known.kinds or known.kinds & {"range", "function"} or depth > _DEEPEST:
        return {}
    formats = {name for name, kinds in _FORMATS.items() if known.kinds & kinds}
    times = {kind for kinds in _FORMATS.values() for kind in kinds}
    names = sorted({"string" if kind in times else _JSON_TYPES.get(kind, kind) for kind in known.kinds})
    schema: JsonObject = {"type": names[0] if len(names) == 1 else names}
    if len(formats) == 1 and "string" not in known.kinds:
        schema["format"] = formats.pop()
    if known.item and (items := schema_of(known.item, depth + 1)):
        schema["items"] = items
    if known.fields:
        schema["properties"] = {name: schema_of(each, depth + 1) for name, each in known.fields.items()}
        schema |= {"additionalProperties": True} if known.others else {"required": list(known.fields)}
    return schema
