"""Dify's types, and what is known of a value before a run."""

from contextlib import suppress
from dataclasses import dataclass, field

from edgewise_core.values import Json, JsonObject, NodeFailure, cast_value, schemas, type_name
from edgewise_core.values.paths import Path

_FILE_FIELDS = {"file_id": "string", "name": "string", "media_type": "string", "size": "integer"}
_FILE: JsonObject = {
    "type": "object",
    "properties": {name: {"type": kind} for name, kind in _FILE_FIELDS.items()},
    "required": list(_FILE_FIELDS),
}
_EMPTY: JsonObject = {"string": "", "number": 0, "boolean": False, "object": {}, "array": []}
_ALIASES = {"integer": "number", "float": "number", "bool": "boolean", "secret": "string", "select": "string"}


def schema_of(dify_type: str) -> JsonObject:
    """For a name such as `string` or `array[file]`. One that is not known allows any value."""
    outer, _, inner = dify_type.partition("[")
    outer = _ALIASES.get(outer, outer)
    if outer == "array" and (items := schema_of(inner.partition("[")[0].rstrip("]"))):
        return {"type": "array", "items": items}
    return _FILE if outer == "file" else {"type": outer} if outer in _EMPTY else {}


def or_null(schema: JsonObject) -> JsonObject:
    return schema | {"type": [schema["type"], "null"]} if schema else {}


def with_nulls(schema: JsonObject) -> JsonObject:
    """For what may be null, and have items that are."""
    return or_null(schema | ({"items": or_null(schema["items"])} if "items" in schema else {}))


def empty_value(dify_type: str) -> Json:
    return _EMPTY.get(schema_of(dify_type).get("type", ""))


def typed(written: Json, dify_type: str) -> Json:
    """The editor keeps most literals as text, whatever their type."""
    kind = schema_of(dify_type).get("type", "string")
    if kind != "string" and isinstance(written, str):
        if not written.strip():
            return _EMPTY[kind]
        with suppress(NodeFailure):
            return cast_value(written.lower() if kind == "boolean" else written, "json")
    return written


@dataclass(frozen=True, slots=True)
class Value:
    expression: JsonObject
    schema: JsonObject = field(default_factory=dict)
    may_be_null: bool = True
    path: Path | None = None
    """Set if the value is the one at this path, or null where there is none."""
    is_lost: bool = False
    """Its reference names nothing."""

    @classmethod
    def literal(cls, value: Json) -> "Value":
        return cls({"value": value}, {} if value is None else {"type": type_name(value)}, value is None)

    @property
    def is_literal(self) -> bool:
        return "value" in self.expression

    @property
    def kind(self) -> str | None:
        """Its JSON type when it is not null, if that is known. An integer counts as a number."""
        kinds = {kind.replace("integer", "number") for kind in schemas.json_types(self.schema)} - {"null"}
        return kinds.pop() if len(kinds) == 1 else None

    @property
    def holds_files(self) -> bool:
        one = schemas.items(self.schema) if self.kind == "array" else self.schema
        return "file_id" in schemas.property_names(one)

    def or_else(self, default: Json) -> JsonObject:
        """An expression that gives the default where this value is absent."""
        if self.expression == {"value": None}:
            return {"value": default}
        is_doubtful = self.path and "default" in self.expression
        return self.expression | {"default": default} if is_doubtful else self.expression
