"""The comparisons of the JSON form. Nothing is coerced: a value of the wrong type fails the node."""

import operator
import re
from collections.abc import Callable
from datetime import date, datetime
from functools import partial
from typing import Any

from edgewise_core.language.kinds import order
from edgewise_core.language.operators.dates import model_day
from edgewise_core.language.operators.lists import model_contains
from edgewise_core.language.operators.logic import is_at_least, is_at_most, is_greater, is_less
from edgewise_core.language.operators.modelling import DATE, INSTANT, Logic, Term, both, ordering
from edgewise_core.language.operators.patterns import compiled_pattern, model_search
from edgewise_core.language.operators.table import entry
from edgewise_core.values import Json, NodeFailure, equal, is_number, preview
from edgewise_core.values.times import Date, DateTime, Undefined

_ALIKE = ("number", "string")


def _wrong_type(expected: str, *values: Json) -> NodeFailure:
    return NodeFailure("wrong_type", f"Expected {expected}, but got {' and '.join(map(preview, values))}.")


def _alike(left: Json, right: Json) -> tuple[Json, Json]:
    if (is_number(left) and is_number(right)) or (isinstance(left, str) and isinstance(right, str)):
        return left, right
    raise _wrong_type("two numbers or two strings", left, right)


def _texts(left: Json, right: Json) -> tuple[str, str]:
    if isinstance(left, str) and isinstance(right, str):
        return left, right
    raise _wrong_type("two strings", left, right)


def _bounds(bounds: Json) -> tuple[Json, Json]:
    match bounds:
        case [low, high]:
            return low, high
    raise _wrong_type("a list of two bounds", bounds)


def named_day(value: Json) -> date:
    """A timestamp counts as the day that it names, in its own zone."""
    if isinstance(value, str) and re.match(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(T|$)", value):
        try:
            return datetime.fromisoformat(value).date()
        except ValueError:
            pass
    raise _wrong_type("a date such as 2026-03-01", value)


@entry("comparison:eq", model=lambda logic, left, right: logic.equal(left, right))
def eq(left: Any, right: Any) -> bool:
    """Whether it equals."""
    return equal(left, right)


@entry("comparison:neq", model=lambda logic, left, right: logic.no(logic.equal(left, right)))
def neq(left: Any, right: Any) -> bool:
    """Whether it differs from."""
    return not equal(left, right)


@entry("comparison:lt", model=ordering(operator.lt, _ALIKE))
def lt(left: Any, right: Any) -> bool:
    """Whether it is less than."""
    return is_less(*_alike(left, right))


@entry("comparison:lte", model=ordering(operator.le, _ALIKE))
def lte(left: Any, right: Any) -> bool:
    """Whether it is at most."""
    return is_at_most(*_alike(left, right))


@entry("comparison:gt", model=ordering(operator.gt, _ALIKE))
def gt(left: Any, right: Any) -> bool:
    """Whether it is greater than."""
    return is_greater(*_alike(left, right))


@entry("comparison:gte", model=ordering(operator.ge, _ALIKE))
def gte(left: Any, right: Any) -> bool:
    """Whether it is at least."""
    return is_at_least(*_alike(left, right))


def _within(is_at_most: Callable[[Logic, Term, Term], Term]) -> Callable[[Logic, Term, Term], Term]:
    def model(logic: Logic, value: Term, bounds: Term) -> Term:
        logic.fails_if(logic.no(logic.every(logic.is_a(bounds, "list"), logic.measure(bounds, "list") == 2)))  # noqa: PLR2004
        low, high = logic.part(bounds, 0), logic.part(bounds, 1)
        return logic.every(is_at_most(logic, low, value), is_at_most(logic, value, high))

    return model


@entry("comparison:between", model=_within(ordering(operator.le, _ALIKE)))
def between(left: Any, right: Any) -> bool:
    """Whether it is within."""
    low, high = _bounds(right)
    return lte(low, left) & lte(left, high)  # `&` checks the types of both bounds


def _model_has_part(logic: Logic, whole: Term, part: Term) -> Term:
    if (among_items := model_contains(logic, whole, part)) is not None:
        return among_items
    is_list, are_texts = logic.is_a(whole, "list"), both(logic, whole, part, "string")
    is_keyed = logic.every(logic.is_a(whole, "context"), logic.is_a(part, "string"))
    logic.fails_if(logic.no(logic.some(is_list, are_texts, is_keyed)))
    inside = logic.measure(
        logic.call("contains", has_part, whole, part, gives=["boolean", "broken"]), "boolean"
    )
    # An example's list has what it must contain among its first few items.
    among_first = logic.some(*(logic.equal(logic.part(whole, index), part) for index in range(3)))
    logic.guess(logic.some(logic.no(is_list), inside == among_first))
    return logic.choose(are_texts, logic.has_text(whole, part, "anywhere"), inside)


@entry("comparison:in", model=lambda logic, left, right: _model_has_part(logic, right, left))
def is_part_of(left: Any, right: Any) -> bool:
    """Whether it is in."""
    return has_part(right, left)


@entry("comparison:contains", model=_model_has_part)
def has_part(left: Any, right: Any) -> bool:
    """Whether it contains."""
    if isinstance(left, list):
        return any(equal(item, right) for item in left)
    if isinstance(left, str | dict) and isinstance(right, str):
        return right in left
    raise _wrong_type("a list and an item, an object and a key, or two strings", left, right)


def _model_has_text(logic: Logic, whole: Term, part: Term, *, where: str) -> Term:
    logic.fails_if(logic.no(both(logic, whole, part, "string")))
    return logic.has_text(whole, part, where)


@entry("comparison:starts_with", model=partial(_model_has_text, where="start"))
def has_prefix(left: Any, right: Any) -> bool:
    """Whether it starts with."""
    return str.startswith(*_texts(left, right))


@entry("comparison:ends_with", model=partial(_model_has_text, where="end"))
def has_suffix(left: Any, right: Any) -> bool:
    """Whether it ends with."""
    return str.endswith(*_texts(left, right))


def _model_has_pattern(logic: Logic, text: Term, pattern: Term, *, ignore_case: bool = False) -> Term | None:
    if (source := logic.text(pattern)) is None:
        return None
    search = partial(has_pattern, right=source, ignore_case=ignore_case)
    return model_search(logic, text, source, "i" * ignore_case, search)


@entry("comparison:matches", model=_model_has_pattern)
def has_pattern(left: Any, right: Any, *, ignore_case: bool = False) -> bool:
    """Whether it matches."""
    # Lowering a pattern would change what it means: \D is not \d.
    text, pattern = _texts(left, f"(?i){right}" if ignore_case and isinstance(right, str) else right)
    return compiled_pattern(pattern).search(text) is not None


def _model_named_day(logic: Logic, text: Term) -> Term:
    logic.fails_if(logic.no(logic.is_a(text, "string")))
    plain = logic.parsed(text, DATE)
    ordinal = logic.measure(plain, DATE)
    is_plain = logic.every(logic.is_a(plain, DATE), ordinal >= 1, ordinal <= date.max.toordinal())
    other = logic.call(
        "a date", lambda given: Date(named_day(given).toordinal()), text, gives=[DATE, "broken"]
    )
    logic.fails_if(logic.no(logic.some(is_plain, logic.is_a(other, DATE))))
    stamp = logic.parsed(text, INSTANT)
    is_alike = logic.measure(other, DATE) == model_day(logic, stamp)
    logic.guess(
        logic.choose(
            logic.is_a(stamp, INSTANT),
            logic.every(logic.is_a(other, DATE), is_alike),
            logic.is_a(other, "broken"),
        )
    )
    return logic.choose(is_plain, ordinal, logic.measure(other, DATE))


def _by_day(relate: Callable[[Term, Term], Term]) -> Callable[[Logic, Term, Term], Term]:
    return lambda logic, left, right: relate(_model_named_day(logic, left), _model_named_day(logic, right))


@entry("comparison:date_eq", model=_by_day(operator.eq))
def date_eq(left: Any, right: Any) -> bool:
    """Whether it is on."""
    return named_day(left) == named_day(right)


@entry("comparison:date_before", model=_by_day(operator.lt))
def date_before(left: Any, right: Any) -> bool:
    """Whether it is before."""
    return named_day(left) < named_day(right)


@entry("comparison:date_after", model=_by_day(operator.gt))
def date_later(left: Any, right: Any) -> bool:
    """Whether it is after."""
    return named_day(left) > named_day(right)


@entry("comparison:date_between", model=_within(_by_day(operator.le)))
def date_between(left: Any, right: Any) -> bool:
    """Whether it is within."""
    low, high = _bounds(right)
    return (named_day(low) <= named_day(left)) & (named_day(left) <= named_day(high))


@entry("comparison:is_true", model=lambda logic, left: logic.equal(left, logic.literal(value=True)))
def is_true(left: Any) -> bool:
    """Whether it is true."""
    return left is True


@entry("comparison:is_false", model=lambda logic, left: logic.equal(left, logic.literal(value=False)))
def is_false(left: Any) -> bool:
    """Whether it is false."""
    return left is False


@entry("comparison:is_null", model=lambda logic, left: logic.is_a(left, "null"))
def is_null(left: Any) -> bool:
    """Whether it is null."""
    return left is None


def _model_is_empty(logic: Logic, value: Term) -> Term:
    has_no_items = logic.every(logic.is_a(value, "list"), logic.measure(value, "list") == 0)
    empty: list[Json] = [None, "", {}]
    return logic.some(has_no_items, *(logic.equal(value, logic.literal(each)) for each in empty))


@entry("comparison:is_empty", model=_model_is_empty)
def is_empty(left: Any) -> bool:
    """Whether it is empty."""
    return left is None or left in ("", [], {})


def _model_in_lower_case(logic: Logic, value: Term) -> Term:
    logic.only_if(logic.no(logic.is_a(value, "list", "context")))
    lowered = logic.look_up("lower case", str.lower, value, ["string"])
    return logic.choose(logic.is_a(value, "string"), lowered, value)


@entry("form:lower case", model=_model_in_lower_case)
def in_lower_case(value: Any) -> Any:
    """For a comparison that ignores case."""
    if isinstance(value, list):
        return [in_lower_case(item) for item in value]
    if isinstance(value, dict):
        return {key.lower(): in_lower_case(item) for key, item in value.items()}
    return value.lower() if isinstance(value, str) else value


def _instant(value: Json) -> DateTime | None:
    try:
        moment = DateTime.parse(value) if isinstance(value, str) else None
    except Undefined:
        return None
    return moment if moment and moment.time.zone is not None else None


def _model_by_instant(logic: Logic, left: Term, right: Term, *, op: str) -> Term:
    if op == "between":
        return _within(partial(_model_by_instant, op="lte"))(logic, left, right)
    one, other = logic.parsed(left, INSTANT), logic.parsed(right, INSTANT)
    logic.only_if(both(logic, one, other, INSTANT))
    relate = getattr(operator, {"neq": "ne", "lte": "le", "gte": "ge"}.get(op, op))
    return relate(logic.measure(one, INSTANT), logic.measure(other, INSTANT))


@entry("form:instants", model=_model_by_instant)
def by_instant(left: Any, right: Any, *, op: str, revision: int = 1) -> bool:
    """A comparison with a side that is declared a `date-time`. Two instants compare across their offsets."""
    if op == "between":
        low, high = _bounds(right)
        return by_instant(low, left, op="lte", revision=revision) & by_instant(
            left, high, op="lte", revision=revision
        )
    one, other = _instant(left), _instant(right)
    if one and other and revision:  # under revision 0, they were compared as text
        left, right = order(one, other), 0
    return {"eq": eq, "neq": neq, "lt": lt, "lte": lte, "gt": gt, "gte": gte}[op](left, right)
