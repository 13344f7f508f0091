"""From a document's schemas to the types of ports, which have no references and a bounded size."""

from functools import reduce

from edgewise_authoring.catalog.openapi.document import Document, Unusable, fields, listed, words
from edgewise_core.values import JSON_TYPES, Json, JsonObject, is_number, type_name
from edgewise_core.values.schemas import json_types
from edgewise_platform.refusals import Invalid

_DEEPEST = 8
_MOST_COMBINED = 12
"""How far references and combinations may nest on one level."""
_MOST_WORK = 3_000_000
_MOST_CHOICES = 500
_LONGEST_DESCRIPTION = 120
_FORMATS = ("date", "date-time", "binary")
_LENGTHS = ("minLength", "maxLength", "minItems", "maxItems")
_REMARKS = {"description", "default", "examples", "readOnly", "writeOnly"}
_INNER = ("items", "additionalProperties")
_NULL: JsonObject = {"type": "null"}


class Types:
    """Those of what is sent, or those of replies.

    Alternatives become one type that covers them all. A reply's type has no bounds or choices, as servers
    outgrow them. Where a schema is too large or refers to itself, the deepest parts are left open.
    """

    def __init__(self, document: Document, *, is_sent: bool) -> None:
        self._document = document
        self._is_sent = is_sent
        self._made: dict[tuple[int, int], tuple[Json, JsonObject]] = {}
        self._sizes: dict[int, tuple[JsonObject, int]] = {}
        self._work = 0
        self.unresolved: set[str] = set()

    def of(self, schemas: list[Json], most_bytes: int) -> JsonObject:
        """Of a value that fits any of these."""
        best: JsonObject = {}
        for depth in range(_DEEPEST + 1):
            deeper = reduce(self._either, [self._type(each, depth, 0) for each in schemas])
            if self.size(deeper) > most_bytes or (depth and self.size(deeper) == self.size(best)):
                break
            best = deeper
        return best

    def size(self, made: JsonObject) -> int:
        """About its length as JSON. Its parts are shared, so this is quick even where that is vast."""
        if id(made) not in self._sizes:
            own = {key: value for key, value in made.items() if key not in (*_INNER, "properties")}
            size = len(str(own)) + sum(self.size(made[key]) + 12 for key in _INNER if fields(made.get(key)))
            size += sum(len(name) + 4 + self.size(each) for name, each in made.get("properties", {}).items())
            self._sizes[id(made)] = made, size
        return self._sizes[id(made)][1]

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > _MOST_WORK:
            raise Invalid("limit_exceeded", "The document's schemas are too many or too entangled to read.")

    def _type(self, schema: Json, depth: int, nesting: int) -> JsonObject:
        if not isinstance(schema, dict) or nesting > _MOST_COMBINED:
            return {"additionalProperties": True} if isinstance(schema, dict) else {}
        if (key := (id(schema), depth)) not in self._made:
            self._made[key] = schema, {"additionalProperties": True}  # for one that includes itself
            self._made[key] = schema, self._combined(schema, depth, nesting + 1)
        return self._made[key][1]

    def _combined(self, schema: JsonObject, depth: int, nesting: int) -> JsonObject:
        parts = [self._type(each, depth, nesting) for each in listed(schema.get("allOf"))]
        if isinstance(ref := schema.get("$ref"), str):
            try:
                parts.append(self._type(self._document.target(ref), depth, nesting))
            except Unusable as why:
                self.unresolved.add(str(why))
                parts.append({"additionalProperties": True})
        for keyword in ("oneOf", "anyOf"):
            options = [self._type(each, depth, nesting) for each in listed(schema.get(keyword))]
            parts.append(reduce(self._either, options) if options else {})
        made = reduce(self._both, parts, self._own(schema, depth))
        if "required" in made:
            unsent = "readOnly" if self._is_sent else "writeOnly"
            known = made.get("properties", {})
            made = made | {
                "required": [each for each in made["required"] if unsent not in known.get(each, {})]
            }
        return self._either(made, _NULL) if schema.get("nullable") is True else made

    def _own(self, schema: JsonObject, depth: int) -> JsonObject:
        inner, others = fields(schema.get("properties")), schema.get("additionalProperties")
        self._spend(1 + len(inner) + len(listed(schema.get("required"))))
        kinds = json_types(schema) & {*JSON_TYPES, "null"}
        made = _typed(kinds or ({"object"} if inner else {"array"} if "items" in schema else set()))
        if description := words(schema.get("description"), _LONGEST_DESCRIPTION):
            made["description"] = description
        if schema.get("format") in _FORMATS:
            made["format"] = schema["format"]
        elif "contentMediaType" in schema and "contentEncoding" not in schema:
            made["format"] = "binary"
        made |= {key: True for key in ("readOnly", "writeOnly") if schema.get(key) is True}
        made |= self._limits(schema, kinds)
        if not depth:
            return made
        if inner:
            made["properties"] = {name: self._type(each, depth - 1, 0) for name, each in inner.items()}
        if required := [each for each in listed(schema.get("required")) if isinstance(each, str)]:
            made["required"] = list(dict.fromkeys(required))
        if "prefixItems" not in schema and (items := self._type(schema.get("items"), depth - 1, 0)):
            made["items"] = items
        has_subtypes = "discriminator" in schema and not schema.keys() & {"oneOf", "anyOf"}
        if has_subtypes or schema.keys() & {"patternProperties", "if", "dependentSchemas"}:
            made["additionalProperties"] = True
        elif others is True or isinstance(others, dict):
            made["additionalProperties"] = self._type(others, depth - 1, 0) or True
        return made

    def _limits(self, schema: JsonObject, kinds: set[str]) -> JsonObject:
        choices = [schema["const"]] if "const" in schema else listed(schema.get("enum"))
        allowed = (kinds or {"string", "number", "boolean"}) - {"object", "array"} | {"null"}
        allowed |= {"integer"} if "number" in allowed else set()
        if len(choices) > _MOST_CHOICES or any(type_name(each) not in allowed for each in choices):
            choices = []
        if not self._is_sent:
            return {"examples": choices[:1]} if choices else {}
        made = {key: schema[key] for key in ("minimum", "maximum") if is_number(schema.get(key))}
        made |= {key: schema[key] for key in _LENGTHS if type(schema.get(key)) is int and schema[key] >= 0}
        if schema.get("default") is not None and type_name(schema["default"]) in allowed:
            made["default"] = schema["default"]
        return made | ({"enum": choices} if choices else {})

    def _both(self, one: JsonObject, other: JsonObject) -> JsonObject:
        if not (one and other) or one is other:
            return one or other
        mine, theirs = one.get("properties", {}), other.get("properties", {})
        self._spend(1 + len(mine) + len(theirs) + len(one.get("required", ())))
        made = {key: value for key, value in (other | one).items() if key != "type"}
        kinds = [found for each in (one, other) if (found := _kinds(each))]
        made |= _typed(set.intersection(*kinds) if kinds else set())
        if mine and theirs:
            made["properties"] = theirs | {
                name: self._both(each, theirs.get(name, {})) for name, each in mine.items()
            }
        if "required" in made:
            made["required"] = list(dict.fromkeys([*other.get("required", ()), *one.get("required", ())]))
        if "items" in made:
            made["items"] = self._both(one.get("items", {}), other.get("items", {}))
        if isinstance(made.get("additionalProperties"), dict) and (mine or theirs):
            made["additionalProperties"] = True
        return made

    def _either(self, one: JsonObject, other: JsonObject) -> JsonObject:
        if one is other:
            return one
        if not (one.keys() - _REMARKS and other.keys() - _REMARKS):
            return {}
        mine, theirs = _kinds(one), _kinds(other)
        made = {key: one[key] for key in one if key in _REMARKS}
        made |= _typed(mine | theirs if mine and theirs else set())
        if "null" in mine | theirs and {"null"} in (mine, theirs):
            rest = other if mine == {"null"} else one
            return (
                rest
                | made
                | ({"enum": [*rest["enum"], None]} if None not in rest.get("enum", [None]) else {})
            )
        self._spend(1 + len(one.get("enum", ())))
        if "enum" in one and "enum" in other:
            made["enum"] = list({repr(each): each for each in (*one["enum"], *other["enum"])}.values())
        sides = [
            (each, kinds or {"string", "array", "object"}) for each, kinds in ((one, mine), (other, theirs))
        ]
        formats = {each.get("format") for each, kinds in sides if "string" in kinds}
        if len(formats) == 1 and None not in formats:
            made["format"] = formats.pop()
        lists = [each.get("items", {}) for each, kinds in sides if "array" in kinds]
        if lists and (items := reduce(self._either, lists)):
            made["items"] = items
        return made | self._either_object([each for each, kinds in sides if "object" in kinds])

    def _either_object(self, options: list[JsonObject]) -> JsonObject:
        inner: JsonObject = {}
        for option in options:
            self._spend(len(option.get("properties", ())))
            for name, each in option.get("properties", {}).items():
                inner[name] = self._either(inner[name], each) if name in inner else each
        if not inner:
            return {}
        always = set.intersection(*(set(each.get("required", ())) for each in options))
        is_open = any("additionalProperties" in each or "properties" not in each for each in options)
        made = {"properties": inner, "required": [name for name in inner if name in always]}
        return made | ({"additionalProperties": True} if is_open else {})


def _kinds(made: JsonObject) -> set[str]:
    kinds = json_types(made)
    return kinds | {"integer"} if "number" in kinds else kinds


def _typed(kinds: set[str]) -> JsonObject:
    names = sorted(kinds - {"integer"} if "number" in kinds else kinds)
    return {"type": names[0] if len(names) == 1 else names} if names else {}
