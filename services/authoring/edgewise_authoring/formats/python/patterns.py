"""Patterns and schemas, as the standard library can check them."""

import re

from edgewise_authoring.formats.python.source import CannotExport, Code
from edgewise_authoring.formats.python.support import runtime_names
from edgewise_core.values import Json, JsonObject, preview
from edgewise_core.values.schemas import Checker, referred_to

_PIECE = re.compile(r"\[\^?\]?(?:\\.|[^]\\])*+\]|\\.|\$|\{,", re.DOTALL)
_IN_A_CLASS = {r"\d": "0-9", r"\w": "0-9A-Za-z_", r"\s": r"\t\n\f\r "}
_OUTSIDE = {"{,": r"\{,", r"\z": r"\Z", r"\s": r"[\t\n\f\r ]", r"\S": r"[^\t\n\f\r ]"} | {
    f"\\{letter}": f"(?a:\\{letter})" for letter in "dDwWbB"
}
_MEAN_OTHER_THINGS = re.compile(r"^\[\[|\[:|&&|--|~~|\|\|")
_MULTILINE_IN_PART = re.compile(r"\(\?[is-]*m[is-]*:")

_OF_ONE_SCHEMA = ("items", "additionalProperties", "not")
_OF_SCHEMAS = ("allOf", "anyOf", "oneOf")
_AS_THEY_ARE = (
    *("type", "enum", "const", "required", "uniqueItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
)
_KEPT = ("properties", "pattern", *_OF_ONE_SCHEMA, *_OF_SCHEMAS, *_AS_THEY_ARE)
_UNCHECKED = (
    *("multipleOf", "prefixItems", "additionalItems", "contains", "patternProperties", "propertyNames", "if"),
    *("dependencies", "dependentRequired", "dependentSchemas", "unevaluatedItems", "unevaluatedProperties"),
    *("$dynamicRef", "$recursiveRef"),
)
_MOST_REFERENCES = 500
_DEEPEST = 40
_IN_NO_FORMAT = "\\ {(~"


def python_pattern(pattern: str) -> str:
    """RE2's classes are of ASCII, its `$` does not match before a last line break, and `{,2}` is text."""
    if "$" in pattern and _MULTILINE_IN_PART.search(pattern):
        raise CannotExport(f"Python reads the pattern {preview(pattern)} differently")
    is_multiline = re.search(r"\(\?[a-zA-Z]*m", pattern) is not None

    def translated(piece: re.Match[str]) -> str:
        if piece[0].startswith("["):
            if _MEAN_OTHER_THINGS.search(piece[0]):
                raise CannotExport(f"Python reads the pattern {preview(pattern)} differently")
            is_complete = re.search(r"\\[DWS]", piece[0])  # as in [\s\S], whose halves must stay opposites
            return (
                f"(?a:{piece[0]})"
                if is_complete
                else re.sub(r"\\.", lambda e: _IN_A_CLASS.get(e[0], e[0]), piece[0])
            )
        return r"\Z" if piece[0] == "$" and not is_multiline else _OUTSIDE.get(piece[0], piece[0])

    try:
        re.compile(written := _PIECE.sub(translated, pattern))
    except (re.error, RecursionError, OverflowError):
        raise CannotExport(f"Python cannot read the pattern {preview(pattern)}") from None
    return written


class Schemas:
    """Reduces the parts of one schema to the keywords that say what is valid, without references."""

    def __init__(self, root: JsonObject) -> None:
        self._root = root
        self._references = 0

    def plain(self, schema: Json, depth: int = 0) -> Json:
        if not isinstance(schema, dict):
            return schema
        if unchecked := next((key for key in _UNCHECKED if key in schema), None):
            raise CannotExport(f"Its schema has the keyword {unchecked}")
        if depth > _DEEPEST or self._references > _MOST_REFERENCES:
            raise CannotExport("Its schema refers to itself, or is too large")
        if isinstance(schema.get("items"), list) or isinstance(
            schema.get("exclusiveMinimum") or schema.get("exclusiveMaximum"), bool
        ):
            raise CannotExport("Its schema is of an old draft")
        plain = {key: self._keyword(key, rule, depth + 1) for key, rule in schema.items() if key in _KEPT}
        if "format" in schema and self._is_enforced(schema["format"]):
            if (check := f"has_{schema['format'].replace('-', '_')}_format") not in runtime_names():
                raise CannotExport(f"Its schema has the format {schema['format']}")
            plain["format"] = Code(check)
        if "$ref" in schema:
            target = self.plain(self._target(schema["$ref"]), depth + 1)
            return {"allOf": [plain, target]} if plain or not isinstance(target, dict) else target
        return plain

    def _is_enforced(self, format_name: str) -> bool:
        """The engine passes over a format that the schema's draft does not know."""
        draft = {key: rule for key, rule in self._root.items() if key == "$schema"}
        return bool(Checker(draft | {"format": format_name}).violations(_IN_NO_FORMAT))

    def _keyword(self, key: str, rule: Json, depth: int) -> Json:
        if key == "properties":
            return {name: self.plain(each, depth) for name, each in rule.items()}
        if key in _OF_SCHEMAS:
            return [self.plain(each, depth) for each in rule]
        return (
            self.plain(rule, depth)
            if key in _OF_ONE_SCHEMA
            else python_pattern(rule)
            if key == "pattern"
            else rule
        )

    def _target(self, reference: str) -> Json:
        self._references += 1
        target = referred_to(self._root, reference)
        if not reference.startswith("#/") or not isinstance(target, dict | bool):
            raise CannotExport(f"Its schema refers to {preview(reference)}")
        return target
