"""Whether a value fits a JSON Schema, as a term."""

import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import z3

from edgewise_core.values import JSON_TYPES, Json, JsonObject, canonical, is_number, schemas
from edgewise_core.values.numbers import exact
from edgewise_core.values.paths import MISSING
from edgewise_core.values.schemas import Checker
from edgewise_reasoner.proofs.rounding import Extent
from edgewise_reasoner.proofs.terms import Mode, Terms
from edgewise_reasoner.proofs.theory import Theory, suggest_matches
from edgewise_reasoner.proofs.times import FORMATS
from edgewise_reasoner.proofs.values import (
    FALSE,
    MISSING_TERM,
    TRUE,
    Term,
    amount,
    choose,
    every,
    field,
    is_a,
    kinds_of,
    make,
    no,
    rebuilt,
    some,
    unknown,
)

_KINDS = {"integer": "number", "array": "list", "object": "context"}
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
    "format",
    "multipleOf",
    *_COMBINERS,
    *_BOUNDS,
    *_LENGTHS,
    *_SIZES,
}
_NOTES = {"title", "description", "default", "examples", "reducer", "scope", "$schema", "$defs", "$comment"}
_DEEPEST_REFERENCE = 4
_MOST_CHOICES = 16
_ITEMS_IN_AN_EXAMPLE = 3


def fits(theory: Theory, schema: Json, value: Term, root: Json = None) -> Term:
    """The value is not missing. `root` is what references start from, if not the schema itself."""
    return _Fitting(theory, schema if root is None else root).fits(schema, value)


def as_declared(theory: Theory, schema: JsonObject, value: Term, is_checked: Term) -> Term:
    """The same value wherever it has been checked, in a form that shows its kind and its digits."""
    terms, options = theory.terms, schema.get("enum")
    kinds = sorted({_KINDS.get(name, name) for name in schemas.json_types(schema)} & kinds_of(value))
    if terms.is_literal(value):
        return value
    if (
        isinstance(options, list)
        and len(options) <= _MOST_CHOICES
        and all(type(each) is str for each in options)
    ):
        cases = [(terms.equal(value, text), text) for text in map(terms.literal, options)]
    elif "list" in kinds or "context" in kinds:
        return value
    else:
        cases = [(is_a(value, kind), rebuilt(value, kind)) for kind in kinds if kind != "number"]
        if "number" in kinds:
            is_number_ = is_a(value, "number")
            number = theory.arithmetic.declared(
                amount(value), _extent(schema), every([is_checked, is_number_])
            )
            cases.append((is_number_, make("number", number, field(value, "number", 1), FALSE)))
    if not cases:
        return value
    found = cases[-1][1]
    for is_it, option in cases[:-1]:
        found = choose(is_it, option, found)
    return choose(is_a(value, "missing"), MISSING_TERM, found)


def _extent(schema: JsonObject) -> Extent:
    def of(*keywords: str) -> list[Extent]:
        return [Extent.of(Fraction(exact(schema[each]))) for each in keywords if is_number(schema.get(each))]

    if isinstance(options := schema.get("enum"), list):
        listed = [Extent.of(Fraction(exact(each))) for each in options if is_number(each)] or [Extent()]
        return Extent(max(each.bound for each in listed), max(each.places for each in listed))
    low, high = of("minimum", "exclusiveMinimum"), of("maximum", "exclusiveMaximum")
    places = min((each.places for each in of("multipleOf")), default=math.inf)
    return Extent(
        max(each.bound for each in low + high) if low and high else math.inf,
        places if "number" in schemas.json_types(schema) else 0,
    )


@dataclass(frozen=True, slots=True)
class _Fitting:
    theory: Theory
    root: Json
    depth: int = 0

    @property
    def terms(self) -> Terms:
        return self.theory.terms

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
            fits_the_rest = unknown(f"fits {name}", [value], z3.BoolSort())
            conditions.append(self.terms.doubt(fits_the_rest, f"the schema's {' and '.join(rest)}"))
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
            yield some(self._has_type(value, name) for name in sorted(types))
        if "const" in schema:
            yield terms.equal(value, terms.literal(schema["const"]))
        if "enum" in schema:
            yield some(terms.equal(value, terms.literal(option)) for option in schema["enum"])
        for keyword in (keyword for keyword in _COMBINERS if keyword in schema):
            parts = [self.fits(part, value) for part in schema[keyword]]
            yield every(parts) if keyword == "allOf" else some(parts)
            if keyword == "oneOf":
                yield z3.AtMost(*parts, 1)

    def _of_one_kind(self, schema: JsonObject, value: Term) -> Iterator[Term]:
        terms = self.terms
        for kind, relations, measure in (
            ("number", _BOUNDS, amount),
            ("string", _LENGTHS, lambda text: z3.Length(terms.characters(text))),
            ("list", _SIZES, terms.size),
        ):
            may_be = not is_a(value, kind).eq(FALSE)
            for keyword in (keyword for keyword in relations if may_be and is_number(schema.get(keyword))):
                yield some(
                    [no(is_a(value, kind)), relations[keyword](measure(value), terms.real(schema[keyword]))]
                )
        if is_number(schema.get("multipleOf")):
            is_multiple = self.theory.arithmetic.is_whole(amount(value) / terms.real(schema["multipleOf"]))
            yield some([no(is_a(value, "number")), is_multiple])
        for keyword in ("pattern", "format"):
            if isinstance(rule := schema.get(keyword), str) and not is_a(value, "string").eq(FALSE):
                yield some([no(is_a(value, "string")), self._is_text_of(keyword, rule, value)])
        for name in sorted(schemas.required(schema)):
            yield some([no(is_a(value, "context")), no(is_a(terms.part(value, name), "missing"))])
        for name in schemas.property_names(schema):
            yield self._fits_if_present(schema["properties"][name], terms.part(value, name))

    def _fits_if_present(self, schema: Json, value: Term) -> Term:
        return some([is_a(value, "missing"), self.fits(schema, value)])

    def _guesses(self, rest: JsonObject, value: Term) -> Iterator[Term]:
        """Near enough for an example, which is checked anyway."""
        if "items" in rest and self.depth < _DEEPEST_REFERENCE:
            inner = replace(self, depth=self.depth + 1)
            for index in range(_ITEMS_IN_AN_EXAMPLE):
                yield inner._fits_if_present(rest["items"], self.terms.part(value, index))  # noqa: SLF001

    def _has_type(self, value: Term, name: str) -> Term:
        is_whole = self.theory.arithmetic.is_whole(amount(value)) if name == "integer" else TRUE
        return every([is_a(value, _KINDS.get(name, name)), is_whole])

    def _is_text_of(self, keyword: str, rule: str, value: Term) -> Term:
        terms, times, checker = self.terms, self.theory.times, Checker({keyword: rule})
        found = terms.look_up(
            f"the {keyword} {rule}", value, lambda text: not checker.violations(text), ["boolean"]
        )
        holds = field(found, "boolean")
        if keyword == "format" and rule in FORMATS:
            is_read = no(is_a(times.parsed(value, *FORMATS[rule]), "broken"))
            return every([is_read if terms.mode is Mode.SEARCH else holds, times.follows_from(rule, value)])
        if keyword == "pattern":
            suggest_matches(terms, rule)
        terms.suggest(filter(None, [schemas.FORMAT_EXAMPLES.get(rule)]))
        if terms.mode is Mode.SEARCH:
            terms.guess(some([no(is_a(value, "string")), terms.is_known_text(value)]))
        return holds
