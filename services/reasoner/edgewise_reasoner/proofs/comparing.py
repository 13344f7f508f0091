"""Comparisons as terms."""

import operator
import random
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

import z3
from rstr.xeger import Xeger

from edgewise_core.language.conditions import compare
from edgewise_core.language.operators.comparisons import in_lower_case
from edgewise_core.values import Json
from edgewise_reasoner.proofs.terms import FALSE, SIZE, TRUE, J, Term, Terms, choose, every, is_a, no, some

_ORDERINGS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
_BY_DAY = {"date_eq": operator.eq, "date_before": operator.lt, "date_after": operator.gt}
SOME_DATES = ("2026-01-01", "2026-01-02")
_MARGIN = z3.Q(1, 10**6)
_SAMPLES = 8
_COMPOUND = ("array", "object")


class Test(NamedTuple):
    holds: Term
    fails: Term = FALSE


def _both(kind: str, left: Term, right: Term) -> Term:
    return every([is_a(left, kind), is_a(right, kind)])


def _as_texts(terms: Terms, relate: Callable[[Term, Term], Term], left: Term, right: Term) -> Term:
    if z3.is_false(strings := _both("string", left, right)):
        return FALSE
    return every([strings, relate(terms.characters(left), terms.characters(right))])


def suggest_matches(terms: Terms, pattern: str) -> None:
    generator = Xeger(random.Random(0))  # noqa: S311 - so that the same question gets the same answer
    with suppress(
        re.error, KeyError, ValueError, IndexError
    ):  # it reads Python's patterns, and not all of those
        terms.suggest(sorted((generator.xeger(pattern) for _ in range(_SAMPLES)), key=len)[:2])


def comparison(terms: Terms, op: str, left: Term, right: Term, *, ignore_case: bool) -> Test:
    """Both sides have a value."""
    if op == "matches":
        return _matches(terms, left, right, ignore_case=ignore_case)
    if ignore_case and not op.startswith("date_"):
        left, right = _lowered(terms, left), _lowered(terms, right)
    return _modelled(terms, op, left, right) or _opaque(terms, op, left, right)


def _modelled(terms: Terms, op: str, left: Term, right: Term) -> Test | None:
    if op in _ORDERINGS:
        return _ordered(terms, _ORDERINGS[op], left, right)
    if op in _BY_DAY:
        return _by_day(terms, _BY_DAY[op], left, right)
    if op in ("between", "date_between"):
        return _between(terms, _ordered if op == "between" else _by_day, left, right)
    if op in ("contains", "in"):
        return _contains(terms, *((left, right) if op == "contains" else (right, left)))
    if op in ("starts_with", "ends_with"):
        relate = z3.PrefixOf if op == "starts_with" else z3.SuffixOf
        return Test(_as_texts(terms, relate, right, left), no(_both("string", left, right)))
    tests: dict[str, Callable[[], Term]] = {
        "eq": lambda: equal(terms, left, right),
        "neq": lambda: no(equal(terms, left, right)),
        "is_true": lambda: left == J.boolean(TRUE),
        "is_false": lambda: left == J.boolean(FALSE),
        "is_null": lambda: is_a(left, "null"),
        "is_empty": lambda: _is_empty(terms, left),
        "exists": lambda: TRUE,
    }
    return Test(tests[op]()) if op in tests else None


def _opaque(terms: Terms, op: str, left: Term, right: Term) -> Test:
    result = terms.call(f"compare {op}", [left, right], lambda one, other: compare(op, one, other))
    return Test(result == J.boolean(TRUE), is_a(result, "broken"))


def equal(terms: Terms, left: Term, right: Term) -> Term:
    is_alike = left == right
    compound = some(_both(kind, left, right) for kind in _COMPOUND)
    if not z3.is_false(compound):  # [1] equals [1.0], and the order of keys does not count
        is_alike = some([is_alike, every([compound, _opaque(terms, "eq", left, right).holds])])
    return choose(_both("number", left, right), J.amount(left) == J.amount(right), is_alike)


def _is_empty(terms: Terms, value: Term) -> Term:
    return some(
        [
            is_a(value, "null"),
            value == terms.literal(""),
            every([is_a(value, "array"), SIZE(value) == 0]),
            every([is_a(value, "object"), _opaque(terms, "is_empty", value, terms.literal(None)).holds]),
        ]
    )


def _ordered(terms: Terms, relate: Callable[[Term, Term], Term], left: Term, right: Term) -> Test:
    numbers, strings = _both("number", left, right), _both("string", left, right)
    terms.preferences.append(z3.Implies(numbers, z3.Abs(J.amount(left) - J.amount(right)) >= _MARGIN))
    by_number = every([numbers, relate(J.amount(left), J.amount(right))])
    by_text = _as_texts(terms, relate, left, right)
    return Test(some([by_number, by_text]), no(some([numbers, strings])))


def _ordinal(value: Json) -> int:
    compare("date_eq", value, value)  # fails if it is no date
    return date.fromisoformat(value[:10]).toordinal()


def _day(terms: Terms, value: Term) -> Term:
    if isinstance(text := terms.value_of(value), str):
        with suppress(ValueError, OverflowError):
            around = (date.fromisoformat(text[:10]) + timedelta(days) for days in (-1, 0, 1))
            terms.suggest(map(date.isoformat, around))
    day, is_known = terms.call_on_text("day", value, _ordinal)
    terms.facts.append(some([is_a(day, "broken"), every([is_a(day, "number"), z3.IsInt(J.amount(day))])]))
    terms.guess(some([is_known, is_a(day, "broken")]))
    return day


def _by_day(terms: Terms, relate: Callable[[Term, Term], Term], left: Term, right: Term) -> Test:
    terms.suggest(SOME_DATES)
    one, other = _day(terms, left), _day(terms, right)
    return Test(relate(J.amount(one), J.amount(other)), no(_both("number", one, other)))


def _between(terms: Terms, ordered: Callable[..., Test], value: Term, bounds: Term) -> Test:
    low, high = terms.part(bounds, 0), terms.part(bounds, 1)
    tests = ordered(terms, operator.le, low, value), ordered(terms, operator.le, value, high)
    is_pair = every(
        [is_a(bounds, "array"), no(is_a(high, "missing")), is_a(terms.part(bounds, 2), "missing")]
    )
    return Test(every(test.holds for test in tests), some([no(is_pair), *(test.fails for test in tests)]))


def _contains(terms: Terms, whole: Term, part: Term) -> Test:
    if (items := terms.items_of(whole)) is not None:
        return Test(some(equal(terms, item, part) for item in items))
    strings, inside = _both("string", whole, part), _opaque(terms, "contains", whole, part).holds
    # An example's list has what it must contain among its first few items.
    first = (terms.part(whole, index) for index in range(3))
    terms.guess(z3.Implies(is_a(whole, "array"), inside == some(equal(terms, item, part) for item in first)))
    has_key = every([is_a(whole, "object"), is_a(part, "string")])
    holds = choose(strings, _as_texts(terms, z3.Contains, whole, part), inside)
    return Test(holds, no(some([strings, is_a(whole, "array"), has_key])))


def _lowered(terms: Terms, value: Term) -> Term:
    if terms.is_literal(value):
        return terms.literal(in_lower_case(terms.value_of(value)))
    lowered, is_known = terms.call_on_text("lower", value, in_lower_case)
    terms.facts += [is_a(lowered, kind) == is_a(value, kind) for kind in ("string", *_COMPOUND)]
    terms.guess(z3.Implies(is_a(value, "string", *_COMPOUND), some([is_known, lowered == value])))
    return choose(is_a(value, "string", *_COMPOUND), lowered, value)


def _matches(terms: Terms, text: Term, pattern: Term, *, ignore_case: bool) -> Test:
    def matches(value: Json, expression: Json) -> bool:
        return compare("matches", value, expression, ignore_case=ignore_case)

    if not isinstance(source := terms.value_of(pattern), str):
        result = terms.call(f"matches {ignore_case}", [text, pattern], matches)
        return Test(result == J.boolean(TRUE), is_a(result, "broken"))
    suggest_matches(terms, source)
    result, is_known = terms.call_on_text(
        f"matches {ignore_case} {source}", text, lambda value: matches(value, source)
    )
    terms.guess(z3.Implies(is_a(text, "string"), is_known))
    return Test(result == J.boolean(TRUE), no(is_a(text, "string")))
