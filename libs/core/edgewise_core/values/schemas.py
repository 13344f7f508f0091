"""JSON Schema: checking a value against one, and reading what it says of a path."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import jsonschema_rs

from edgewise_core.values import Json, JsonObject
from edgewise_core.values.numbers import exact
from edgewise_core.values.paths import Part, follow
from edgewise_core.values.samples import beginning_of
from edgewise_core.values.wire import dump_json

_MOST_VIOLATIONS = 20
_LONGEST_MESSAGE = 200
_MOST_INLINED_SCHEMAS = 2000
_LONGEST_REF_CHAIN = 4
_ESCAPED = re.compile(r"(?:%[0-9A-Fa-f]{2})+")
# Keywords that can declare properties out of sight of `properties`.
_OPAQUE = ("$ref", "$dynamicRef", "allOf", "anyOf", "oneOf", "if", "patternProperties")
# A schema without these judges a large float alike by its spelling and by its binary value.
_ALL_DIGITS = re.compile(rb"multipleOf|uniqueItems|\d{16}")
# With only these, two values that fit still fit when they are joined, but for a greatest length.
_REMARKS = {"$schema", "$comment", "$defs", "title", "description", "default", "examples", "reducer", "scope"}
_OF_EACH_PART = {"type", "items", "properties", "additionalProperties", "patternProperties", "propertyNames"}
_OF_SOME_PART = {"required", "minItems", "minProperties", "minLength"}
_LENGTHS = {"maxItems", "maxProperties", "maxLength"}
_OF_WHAT_IS_MISSING = {"required", "minItems", "minProperties", "contains", "const", "enum"}

FORMAT_EXAMPLES = {
    "date": "2026-01-01",
    "date-time": "2026-01-01T00:00:00Z",
    "time": "00:00:00Z",
    "duration": "P1D",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uuid": "00000000-0000-7000-8000-000000000000",
    "json-pointer": "/example",
    "relative-json-pointer": "0/example",
    **dict.fromkeys(("email", "idn-email"), "someone@example.com"),
    **dict.fromkeys(("hostname", "idn-hostname"), "example.com"),
    **dict.fromkeys(("uri", "uri-reference", "uri-template", "iri", "iri-reference"), "https://example.com/"),
}


class SchemaError(ValueError):
    """A document is not a usable JSON Schema."""


class Violation(NamedTuple):
    location: list[Part]
    message: str


class Checker:
    """A compiled schema. It fetches no reference, and its patterns run in linear time."""

    def __init__(self, schema: JsonObject, *, enforces_formats: bool = True) -> None:
        self._schema = schema
        spelt = _as_spelt(schema)
        self._reads_all_digits = bool(_ALL_DIGITS.search(dump_json(spelt)))
        try:
            self._validator = jsonschema_rs.validator_for(
                spelt,
                offline=True,
                pattern_options=jsonschema_rs.RegexOptions(),
                validate_formats=enforces_formats or None,  # None leaves it to the schema's draft
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            where = ".".join(map(str, getattr(error, "instance_path", ())))
            cause = str(error).partition("\n")[0]
            raise SchemaError(f"{where}: {cause}" if where else cause) from None

    def as_of(self, revision: int) -> "Checker":
        """For a run that began under this revision. Under 0, formats were not enforced."""
        return self if revision else self._without_formats

    @cached_property
    def _without_formats(self) -> "Checker":
        return Checker(self._schema, enforces_formats=False)

    def field_violations(self, fields: JsonObject) -> list[Violation]:
        """For checking some of an object's properties before the others are known."""
        if self._schema.keys() <= _REMARKS | {"type", "properties"}:
            return [violation for violation in self.violations(fields) if violation.location]
        fields = _as_spelt(fields) if self._reads_all_digits else fields
        if self._validator.is_valid(fields):
            return []
        errors = (error for error in self._validator.iter_errors(fields) if error.instance_path)
        return [_violation(error) for error in islice(errors, _MOST_VIOLATIONS)]

    def judges_by_parts(self, name: str, length: int) -> bool:
        """Whether a property of this length is sure to fit if it is joined from parts that fit."""
        field, plain = property_schema(self._schema, name), _REMARKS | _OF_EACH_PART | _OF_SOME_PART
        return (
            self._schema.keys() <= plain - {"patternProperties"}
            and field.keys() <= plain | _LENGTHS
            and not isinstance(field.get("items"), list)
            and all(length <= field[most] for most in field.keys() & _LENGTHS)
        )

    def violations(self, value: Json) -> list[Violation]:
        value = _as_spelt(value) if self._reads_all_digits else value
        if self._validator.is_valid(value):
            return []
        # The library makes every error before it gives the first.
        beginning, cut = beginning_of(value)
        errors = (
            error
            for error in self._validator.iter_errors(beginning)
            if not (tuple(error.instance_path) in cut and error.kind.name in _OF_WHAT_IS_MISSING)
        )
        return [_violation(error) for error in islice(errors, _MOST_VIOLATIONS)] or self._first_violation(
            value
        )

    def _first_violation(self, value: Json) -> list[Violation]:
        try:
            self._validator.validate(value)
        except jsonschema_rs.ValidationError as error:
            return [_violation(error)]
        return []


def _as_spelt(value: Json) -> Json:
    """The library takes a large float for its binary value, by which 1e23 is 99999999999999991611392."""
    if isinstance(value, dict):
        return {name: _as_spelt(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_as_spelt(item) for item in value]
    return int(exact(value)) if type(value) is float and abs(value) > 2**53 else value


def _violation(error: jsonschema_rs.ValidationError) -> Violation:
    if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Required):
        return Violation([*error.instance_path, error.kind.property], "is required")
    message = error.message
    if len(message) > _LONGEST_MESSAGE:  # it starts by quoting the value, and ends with the rule
        message = f"{message[: _LONGEST_MESSAGE // 4]} … {message[-_LONGEST_MESSAGE // 2 :]}"
    return Violation(list(error.instance_path), message)


def summarise(violations: Sequence[Violation]) -> str:
    return "; ".join(
        f"{'.'.join(map(str, location))}: {message}" if location else message
        for location, message in violations
    )


def _object(value: Json) -> JsonObject:
    """Drafts may hold any JSON where a schema belongs, and `true` is a schema too."""
    return value if isinstance(value, dict) else {}


def properties(schema: Json) -> dict[str, JsonObject]:
    return {name: _object(field) for name, field in _object(_object(schema).get("properties")).items()}


def property_schema(schema: JsonObject, name: str) -> JsonObject:
    return _object(_object(schema.get("properties")).get(name))


def property_names(schema: Json) -> Collection[str]:
    return _object(_object(schema).get("properties")).keys()


def _required(schema: Json) -> list[Json]:
    names = _object(schema).get("required")
    return names if isinstance(names, list) else []


def required(schema: Json) -> set[str]:
    return {name for name in _required(schema) if isinstance(name, str)}


def items(schema: JsonObject) -> JsonObject:
    return {} if "prefixItems" in schema else _object(schema.get("items"))


def json_types(schema: JsonObject) -> set[str]:
    """Empty if the schema allows any."""
    declared = schema.get("type")
    if isinstance(declared, str):
        return {declared}
    return {name for name in declared if isinstance(name, str)} if isinstance(declared, list) else set()


class Lookup(NamedTuple):
    schema: JsonObject
    may_be_absent: bool = False


def look_up(schema: JsonObject, parts: Sequence[Part], *, has_defaults: bool = False) -> Lookup | None:
    """What a schema says of the value at `parts`; None if it rules that value out.

    A schema that lists properties is taken to list them all, unless it says otherwise: that catches typos.
    """
    may_be_absent = False
    for depth, part in enumerate(parts):
        types = json_types(schema)
        if types and ("object" if isinstance(part, str) else "array") not in types:
            return None
        may_be_absent |= len(types) > 1  # null, say, has nothing inside it
        if isinstance(part, int):
            schema = items(schema)
        elif part in (fields := _object(schema.get("properties"))):
            is_filled = has_defaults and depth == 0 and "default" in _object(fields[part])
            may_be_absent |= not is_filled and part not in _required(schema)
            schema = _object(fields[part])
        elif "properties" in schema and not is_open(schema) and part not in _required(schema):
            return None
        else:
            schema = {}
    return Lookup(schema, may_be_absent)


def is_open(schema: JsonObject) -> bool:
    return schema.get("additionalProperties", False) is not False or any(key in schema for key in _OPAQUE)


def takes_any_field(schema: JsonObject) -> bool:
    return is_open(schema) or not ("properties" in schema or "additionalProperties" in schema)


def defaults(schema: Json) -> JsonObject:
    return {name: field["default"] for name, field in properties(schema).items() if "default" in field}


def with_defaults(values: JsonObject, fallbacks: JsonObject) -> JsonObject:
    """The given values keep their order, and come first."""
    if not fallbacks:
        return values.copy()
    return values | {name: value for name, value in fallbacks.items() if name not in values}


def referred_to(root: Json, ref: str) -> Json:
    """The target of a reference that starts with `#/`, or MISSING."""
    pointer = _ESCAPED.sub(lambda run: bytes.fromhex(run[0].replace("%", "")).decode(errors="replace"), ref)
    return follow(root, (part.replace("~1", "/").replace("~0", "~") for part in pointer[2:].split("/")))


def inline_refs(root: JsonObject) -> JsonObject:
    """For reading a schema: references within it are replaced by their targets, up to a bound."""
    budget = _MOST_INLINED_SCHEMAS

    def inline(schema: Json, trail: tuple[str, ...]) -> Json:
        nonlocal budget
        budget -= bool(trail)
        if not isinstance(schema, dict):
            return schema
        if trail and budget < 0:
            return {}
        ref = schema.get("$ref")
        if (
            isinstance(ref, str)
            and ref.startswith("#/")
            and ref not in trail
            and len(trail) < _LONGEST_REF_CHAIN
        ):
            target = referred_to(root, ref)
            if isinstance(target, dict):
                return inline(
                    target | {key: value for key, value in schema.items() if key != "$ref"}, (*trail, ref)
                )
        inlined = dict(schema)
        if isinstance(schema.get("properties"), dict):
            inlined["properties"] = {
                name: inline(field, trail) for name, field in schema["properties"].items()
            }
        if "items" in schema:
            inlined["items"] = inline(schema["items"], trail)
        return inlined

    return _object(inline(root, ()))
