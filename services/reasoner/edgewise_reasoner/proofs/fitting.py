"""Whether a value fits a JSON Schema, as a term."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace

import z3

from edgewise_core.values import JSON_TYPES, Json, JsonObject, canonical, is_number, schemas
from edgewise_core.values.paths import MISSING
from edgewise_core.values.schemas import Checker
from edgewise_reasoner.proofs.comparing import SOME_DATES, equal, suggest_matches
from edgewise_reasoner.proofs.terms import (
    FALSE,
    SIZE,
    TRUE,
    J,
    Mode,
    Term,
    Terms,
    every,
    is_a,
    no,
    some,
    unknown,
)

_BOUNDS = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
}
_LENGTHS = {"minLength": operator.ge, "maxLength": operator.le}
_SIZES = {"minItems": operator.ge, "maxItems": operator.le}
_COMBINERS = ("anyOf", "allOf", "oneOf")
_MODELLED = {
    "type",
    "enum",
    "const",
    "required",
    "properties",
    "pattern",
    *_COMBINERS,
    *_BOUNDS,
    *_LENGTHS,
    *_SIZES,
}
_NOTES = {"title", "description", "default", "examples", "reducer", "scope", "$schema", "$defs", "$comment"}
_DEEPEST_REFERENCE = 4
_ITEMS_IN_AN_EXAMPLE = 3


def fits(terms: Terms, schema: Json, value: Term, root: Json = None) -> Term:
    """The value is not missing. `root` is what references start from, if not the schema itself."""
    return _Fitting(terms, schema if root is None else root).fits(schema, value)


@dataclass(frozen=True, slots=True)
class _Fitting:
    terms: Terms
    root: Json
    depth: int = 0

    def fits(self, schema: Json, value: Term) -> Term:
        if not isinstance(schema, dict):
            return FALSE if schema is False else TRUE
        conditions = [*self._of_any(schema, value), *self._of_one_kind(schema, value)]
        rest = {
            key: each for key, each in schema.items() if key not in _MODELLED | _NOTES and key[:2] != "x-"
        }
        if (target := self._target(rest.get("$ref"))) is not MISSING:
            conditions.append(replace(self, depth=self.depth + 1).fits(target, value))
            del rest["$ref"]
        if self.terms.mode is Mode.SEARCH:
            conditions += self._guesses(rest, value)
        elif rest:
            # `additionalProperties` depends on the names of the others, and a reference on the root.
            name = canonical([rest, sorted(schemas.property_names(schema))])
            name += canonical(self.root) if "Ref" in name or "$ref" in name else ""
            conditions.append(unknown(f"fits {name}", [value], z3.BoolSort()))
        return every(conditions)

    def _target(self, reference: Json) -> Json:
        if (
            not (isinstance(reference, str) and reference.startswith("#/"))
            or self.depth == _DEEPEST_REFERENCE
        ):
            return MISSING
        return schemas.referred_to(self.root, reference)

    def _of_any(self, schema: JsonObject, value: Term) -> Iterator[Term]:
        terms = self.terms
        if types := schemas.json_types(schema) & JSON_TYPES:
            yield some(_has_type(value, name) for name in sorted(types))
        if "const" in schema:
            yield equal(terms, value, terms.literal(schema["const"]))
        if "enum" in schema:
            yield some(equal(terms, value, terms.literal(option)) for option in schema["enum"])
        for keyword in (keyword for keyword in _COMBINERS if keyword in schema):
            parts = [self.fits(part, value) for part in schema[keyword]]
            yield every(parts) if keyword == "allOf" else some(parts)
            if keyword == "oneOf":
                yield z3.AtMost(*parts, 1)

    def _of_one_kind(self, schema: JsonObject, value: Term) -> Iterator[Term]:
        terms = self.terms
        for kind, relations, measure in (
            ("number", _BOUNDS, J.amount),
            ("string", _LENGTHS, lambda text: z3.Length(terms.characters(text))),
            ("array", _SIZES, SIZE),
        ):
            for keyword in (keyword for keyword in relations if is_number(schema.get(keyword))):
                yield some(
                    [no(is_a(value, kind)), relations[keyword](measure(value), terms.real(schema[keyword]))]
                )
        if isinstance(pattern := schema.get("pattern"), str):
            yield some([no(is_a(value, "string")), _has_pattern(terms, pattern, value)])
        for name in sorted(schemas.required(schema)):
            yield some([no(is_a(value, "object")), no(is_a(terms.part(value, name), "missing"))])
        for name in schemas.property_names(schema):
            yield self._fits_if_present(schema["properties"][name], terms.part(value, name))

    def _fits_if_present(self, schema: Json, value: Term) -> Term:
        return some([is_a(value, "missing"), self.fits(schema, value)])

    def _guesses(self, rest: JsonObject, value: Term) -> Iterator[Term]:
        """Near enough for an example, which is checked anyway."""
        if step := rest.get("multipleOf"):
            yield some([no(is_a(value, "number")), z3.IsInt(J.amount(value) / self.terms.real(step))])
        if example := schemas.FORMAT_EXAMPLES.get(str(rest.get("format"))):
            self.terms.suggest([example])
            yield some([no(is_a(value, "string")), _is_text_of(self.terms, "format", rest["format"], value)])
        if "items" in rest and self.depth < _DEEPEST_REFERENCE:
            inner = replace(self, depth=self.depth + 1)
            for index in range(_ITEMS_IN_AN_EXAMPLE):
                yield inner._fits_if_present(rest["items"], self.terms.part(value, index))  # noqa: SLF001


def _has_type(value: Term, name: str) -> Term:
    if name == "integer":
        return every([is_a(value, "number"), z3.IsInt(J.amount(value))])
    return is_a(value, name)


def _has_pattern(terms: Terms, pattern: str, value: Term) -> Term:
    suggest_matches(terms, pattern)
    return _is_text_of(terms, "pattern", pattern, value)


def _is_text_of(terms: Terms, keyword: str, rule: str, value: Term) -> Term:
    terms.suggest(SOME_DATES)
    checker = Checker({keyword: rule})
    result, is_known = terms.call_on_text(
        f"{keyword} {rule}", value, lambda text: not (isinstance(text, str) and checker.violations(text))
    )
    terms.guess(z3.Implies(is_a(value, "string"), is_known))
    return result == J.boolean(TRUE)
