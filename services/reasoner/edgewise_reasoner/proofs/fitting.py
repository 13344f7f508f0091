"""Whether a value fits a JSON Schema, as a term."""

import operator
from collections.abc import Iterator

import z3

from edgewise_core import schemas
from edgewise_core.schemas import Checker
from edgewise_core.values import JSON_TYPES, Json, JsonObject, canonical, is_number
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
_MODELLED = {
    "type",
    "enum",
    "const",
    "required",
    "properties",
    "anyOf",
    "allOf",
    *_BOUNDS,
    *_LENGTHS,
    *_SIZES,
}
_NOTES = {"title", "description", "default", "examples", "reducer", "scope", "$schema", "$defs", "$comment"}


def fits(terms: Terms, schema: Json, value: Term) -> Term:
    """The value is not missing. The schema's references have been inlined where they can be."""
    if not isinstance(schema, dict):
        return FALSE if schema is False else TRUE
    conditions = [*_of_any(terms, schema, value), *_of_one_kind(terms, schema, value)]
    rest = {
        key: each
        for key, each in schema.items()
        if key not in _MODELLED | _NOTES and not key.startswith("x-")
    }
    if isinstance(pattern := rest.pop("pattern", None), str):
        conditions.append(some([no(is_a(value, "string")), _has_pattern(terms, pattern, value)]))
    if rest and terms.mode is not Mode.SEARCH:
        # What `additionalProperties` means depends on the names of the others.
        name = canonical([rest, sorted(schemas.property_names(schema))])
        conditions.append(unknown(f"fits {name}", [value], z3.BoolSort()))
    return every(conditions)


def _has_pattern(terms: Terms, pattern: str, value: Term) -> Term:
    terms.suggest(SOME_DATES)
    suggest_matches(terms, pattern)
    checker = Checker({"pattern": pattern})
    result, is_known = terms.call_on_text(
        f"pattern {pattern}", value, lambda text: not (isinstance(text, str) and checker.violations(text))
    )
    terms.guess(z3.Implies(is_a(value, "string"), is_known))
    return result == J.boolean(TRUE)


def _has_type(value: Term, name: str) -> Term:
    if name == "integer":
        return every([is_a(value, "number"), z3.IsInt(J.amount(value))])
    return is_a(value, name)


def _of_any(terms: Terms, schema: JsonObject, value: Term) -> Iterator[Term]:
    if types := schemas.json_types(schema) & JSON_TYPES:
        yield some(_has_type(value, name) for name in sorted(types))
    if "const" in schema:
        yield equal(terms, value, terms.literal(schema["const"]))
    if "enum" in schema:
        yield some(equal(terms, value, terms.literal(option)) for option in schema["enum"])
    if "anyOf" in schema:
        yield some(fits(terms, option, value) for option in schema["anyOf"])
    yield from (fits(terms, part, value) for part in schema.get("allOf", ()))


def _of_one_kind(terms: Terms, schema: JsonObject, value: Term) -> Iterator[Term]:
    for kind, relations, measure in (
        ("number", _BOUNDS, J.amount),
        ("string", _LENGTHS, lambda text: z3.Length(terms.characters(text))),
        ("array", _SIZES, SIZE),
    ):
        for keyword in (keyword for keyword in relations if is_number(schema.get(keyword))):
            yield some(
                [no(is_a(value, kind)), relations[keyword](measure(value), terms.real(schema[keyword]))]
            )
    for name in sorted(schemas.required(schema)):
        yield some([no(is_a(value, "object")), no(is_a(terms.part(value, name), "missing"))])
    for name in schemas.property_names(schema):
        part = terms.part(value, name)
        yield some([is_a(part, "missing"), fits(terms, schema["properties"][name], part)])
