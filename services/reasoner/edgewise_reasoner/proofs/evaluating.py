"""Expressions and conditions as terms. `read` gives the term at a path."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias, assert_never

import z3

from edgewise_core.language import expressions as written
from edgewise_core.language.conditions import AllOf, AnyOf, Comparison, Condition, Not
from edgewise_core.language.expressions import Expression
from edgewise_core.language.templates import Placeholder
from edgewise_core.values import Cast, Json, NodeFailure, cast_value
from edgewise_core.values.paths import MISSING, Path
from edgewise_reasoner.proofs.comparing import Test, comparison
from edgewise_reasoner.proofs.terms import (
    FALSE,
    TRUE,
    J,
    Term,
    Terms,
    choose,
    every,
    is_a,
    is_absent,
    no,
    some,
    unknown,
    unless_absent,
)

Read: TypeAlias = Callable[[Path], Term]


def evaluate(terms: Terms, expression: Expression, read: Read) -> Term:  # noqa: PLR0911 - one for each kind
    match expression:
        case written.ValueExpression():
            return terms.literal(expression.value)
        case written.DefaultedPathExpression():
            found = read(expression.parsed)
            return choose(is_a(found, "missing"), terms.literal(expression.default), found)
        case written.PathExpression():
            return read(expression.parsed)
        case written.TemplateExpression():
            return _template(terms, expression, read)
        case written.ArrayExpression():
            items = [evaluate(terms, item, read) for item in expression.array]
            return unless_absent(items, terms.array(items))
        case written.ObjectExpression():
            fields = {name: evaluate(terms, item, read) for name, item in expression.object.items()}
            return unless_absent(list(fields.values()), terms.record(fields))
        case written.FirstExpression():
            first = J.missing
            for option in reversed([evaluate(terms, item, read) for item in expression.first]):
                first = choose(is_a(option, "missing"), first, option)
            return first
        case written.SecretExpression():
            return J.string(unknown(f"secret {expression.secret}", [], z3.IntSort()))
        case _:
            assert_never(expression)


def _printed(terms: Terms, placeholder: Placeholder, value: Term) -> Term:
    def print_it(given: Json) -> Json:
        return "" if given is MISSING else placeholder.print(given)

    text = terms.call(f"print {placeholder.spec!r}", [value], print_it)
    terms.facts.append(is_a(text, "string", "broken") if placeholder.spec else is_a(text, "string"))
    try:
        print_it(1), print_it(1.5)
        terms.facts.append(z3.Implies(is_a(value, "number"), is_a(text, "string")))
    except NodeFailure:
        pass  # the format suits only some numbers, or none
    if not placeholder.spec:
        truth = choose(
            J.truth(value), terms.literal(print_it(given=True)), terms.literal(print_it(given=False))
        )
        text = choose(is_a(value, "string"), value, choose(is_a(value, "boolean"), truth, text))
    if placeholder.is_optional:
        return choose(is_a(value, "missing", "null"), terms.literal(""), unless_absent([value], text))
    return unless_absent([value], text)


def _template(terms: Terms, template: written.TemplateExpression, read: Read) -> Term:
    pieces = [
        terms.literal(piece) if isinstance(piece, str) else _printed(terms, piece, read(piece.path))
        for piece in template.pieces
    ]
    if len(pieces) == 1:
        return pieces[0]
    return unless_absent(pieces, joined(terms, pieces))


def joined(terms: Terms, texts: list[Term]) -> Term:
    """Left unknown, as the solver is slow with strings that are put together."""
    whole = terms.call(
        f"join {len(texts)}", texts, lambda *parts: "".join(p for p in parts if isinstance(p, str))
    )
    terms.facts.append(is_a(whole, "string"))
    return whole


def cast(terms: Terms, value: Term, to: Cast) -> Term:
    result = terms.call(f"cast to {to}", [value], partial(_cast_if_present, to=to))
    if to == "number":
        return choose(is_a(value, "number"), J.number(J.amount(value), TRUE), result)
    if to == "json":
        return choose(is_a(value, "string"), result, value)
    kind = "boolean" if to == "boolean" else "string"
    terms.facts.append(is_a(result, kind))
    return choose(is_a(value, kind), value, result)


def _cast_if_present(value: Json, to: Cast) -> Json:
    return cast_value(None if value is MISSING else value, to)


def test(terms: Terms, condition: Condition, read: Read) -> Test:
    match condition:
        case Comparison(op=op):
            left = evaluate(terms, condition.left, read)
            if op == "exists":
                return Test(no(is_a(left, "missing")), is_a(left, "broken"))
            right = evaluate(terms, condition.right, read) if condition.right else terms.literal(None)
            holds, fails = comparison(terms, op, left, right, ignore_case=condition.ignore_case)
            return Test(holds, some([is_absent(left), is_absent(right), fails]))
        case Not():
            holds, fails = test(terms, condition.not_, read)
            return Test(no(holds), fails)
        case AllOf() | AnyOf():
            is_all = isinstance(condition, AllOf)
            goes_on, fails = TRUE, FALSE  # each stops as soon as it knows
            for part in condition.all if isinstance(condition, AllOf) else condition.any:
                result = test(terms, part, read)
                fails = some([fails, every([goes_on, result.fails])])
                goes_on = every([goes_on, result.holds if is_all else no(result.holds)])
            return Test(goes_on if is_all else no(goes_on), fails)
        case _:
            assert_never(condition)
