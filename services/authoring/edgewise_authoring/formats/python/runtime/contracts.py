"""Checks values against a contract, without the engine's library."""

import re
from collections.abc import Iterator

from edgewise_core.values import Json, JsonObject, NodeFailure, equal, is_number
from edgewise_core.values.numbers import exact, is_whole
from edgewise_core.values.paths import MISSING


def checked(fields: JsonObject, schema: JsonObject, code: str) -> JsonObject:
    """The fields that have a value. Fails with this code unless they satisfy the schema."""
    fields = {name: value for name, value in fields.items() if value is not MISSING}
    for problem in schema_problems(fields, schema, ""):
        raise NodeFailure(code, f"{problem.lstrip('. ')}.")
    return fields


def with_defaults(fields: JsonObject, defaults: JsonObject) -> JsonObject:
    return fields | {name: value for name, value in defaults.items() if name not in fields}


def schema_problems(value: Json, schema: Json, at: str) -> Iterator[str]:
    """By the JSON Schema keywords that an export allows."""
    for keyword, rule in schema.items() if isinstance(schema, dict) else ():
        if not obeys(value, keyword, rule):
            yield f"{at} breaks the rule {keyword}: {getattr(rule, '__name__', rule)}"
    if schema is False:
        yield f"{at} is not allowed"
    elif isinstance(schema, dict) and isinstance(value, dict):
        yield from (f"{at}.{name} is required" for name in schema.get("required", ()) if name not in value)
        for name, item in value.items():
            inner = schema.get("properties", {}).get(name, schema.get("additionalProperties"))
            yield from schema_problems(item, inner, f"{at}.{name}")
    elif isinstance(schema, dict) and isinstance(value, list):
        for index, item in enumerate(value):
            yield from schema_problems(item, schema.get("items"), f"{at}[{index}]")


def obeys(value: Json, keyword: str, rule: Json) -> bool:  # noqa: C901 - one case for each keyword
    """A keyword that is for another type of value always holds."""
    kinds = {type(None): "null", bool: "boolean", str: "string", list: "array", dict: "object"}
    kind, holds = kinds.get(type(value), "number" if is_number(value) else None), True
    match keyword, kind:
        case "type", _:
            allowed = rule if isinstance(rule, list) else [rule]
            holds = kind in allowed or (kind == "number" and "integer" in allowed and is_whole(exact(value)))
        case "enum" | "const", _:
            holds = any(equal(value, option) for option in (rule if keyword == "enum" else [rule]))
        case "allOf" | "anyOf" | "oneOf" | "not", _:
            passes = [
                not any(schema_problems(value, each, "")) for each in ([rule] if keyword == "not" else rule)
            ]
            holds = {"allOf": all(passes), "anyOf": any(passes), "oneOf": sum(passes) == 1}.get(
                keyword, not passes[0]
            )
        case "minimum" | "exclusiveMinimum", "number":
            holds = exact(value) > exact(rule) or (equal(value, rule) and keyword == "minimum")
        case "maximum" | "exclusiveMaximum", "number":
            holds = exact(value) < exact(rule) or (equal(value, rule) and keyword == "maximum")
        case ("minLength", "string") | ("minItems", "array") | ("minProperties", "object"):
            holds = len(value) >= rule
        case ("maxLength", "string") | ("maxItems", "array") | ("maxProperties", "object"):
            holds = len(value) <= rule
        case "pattern", "string":
            holds = re.search(rule, value) is not None
        case "format", "string":
            holds = rule(value)
        case "uniqueItems", "array":
            holds = not (
                rule and any(equal(item, other) for i, item in enumerate(value) for other in value[:i])
            )
    return holds
