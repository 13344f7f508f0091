"""FEEL's notations that are other ways of writing simpler ones."""

from collections.abc import Callable, Sequence

from edgewise_core.language import tree as t
from edgewise_core.language.operators.table import OPERATORS
from edgewise_core.language.tree import Tree
from edgewise_core.language.types import of_kind
from edgewise_core.values.paths import Path
from edgewise_core.values.times import Undefined, parse_temporal

STARTED_AT = Path.of("context", "started_at")
_WITHOUT_AN_ENTRY = {"now": 0, "today": 0, "is defined": 1, "get or else": 2}


def function_names() -> list[str]:
    return [*(name for name, each in OPERATORS.items() if each.is_function), *_WITHOUT_AN_ENTRY]


def builtin_value(name: str, at: int) -> Tree:
    if name in OPERATORS:
        return t.Builtin(name, at=at)
    return t.Mistake(f"{name} can only be called.", f"Write {name}(…).", at=at)


def builtin_call(name: str, arguments: Sequence[Tree], names: Sequence[str], at: int) -> Tree:
    if name in _WITHOUT_AN_ENTRY:
        return _special_call(name, arguments, names, at)
    if not names:
        return t.Apply(name, tuple(arguments), at=at)
    given, entries = dict(zip(names, arguments, strict=True)), OPERATORS[name].entries
    for entry in entries:
        order = [each.name for each in entry.parameters]
        needed = {each.name for each in entry.parameters if not each.is_optional}
        if needed <= given.keys() <= set(order):
            last = max(map(order.index, given))
            return t.Apply(name, tuple(given.get(each, t.NULL) for each in order[: last + 1]), at=at)
    takes = " or ".join(f"({entry.signature()})" for entry in entries)
    return t.Mistake(f"{name} does not take ({', '.join(names)}).", f"It takes {takes}.", at=at)


def standard_call(
    name: str, arguments: Sequence[Tree], names: Sequence[str], at: int, *, is_defined: bool
) -> Tree:
    """In a DMN model. A variable such as `date` hides the built-in function only if it is a function too."""
    if is_defined:
        held = tuple((f" {at} {index}", each) for index, each in enumerate(arguments))
        given, own = tuple(t.Name(key, at=at) for key, _ in held), t.Name(name, at=at)
        if_own = t.InstanceOf(own, of_kind("function"), at=at), t.Invoke(own, given, tuple(names), at=at)
        return t.Let(
            held, t.If((if_own,), standard_call(name, given, names, at, is_defined=False), at=at), at=at
        )
    match call := builtin_call(name, arguments, names, at):
        case t.Apply("sum", (addends,)):
            return t.Apply("sum", (t.Apply("dmn:addends", (addends,), at=at),), at=at)
        case t.Exists(value):  # an absent input is null
            return compared("!=", value, t.NULL, at)
    return call


def _special_call(name: str, arguments: Sequence[Tree], names: Sequence[str], at: int) -> Tree:
    if names or len(arguments) != _WITHOUT_AN_ENTRY[name]:
        count = ("no argument", "one argument", "two arguments")[_WITHOUT_AN_ENTRY[name]]
        return t.Mistake(f"{name} takes {count}{', without names' * bool(names)}.", at=at)
    if name == "is defined":
        return t.Exists(arguments[0], at=at)
    if name == "get or else":
        value = t.First((arguments[0], t.NULL), at=at)
        return _once(value, at, lambda held: t.If(((_is_null(held, at), arguments[1]),), held, at=at))
    now = t.Apply("date and time", (t.Read(STARTED_AT, at=at),), at=at)
    return now if name == "now" else t.Apply("date", (now,), at=at)


def _is_null(value: Tree, at: int) -> Tree:
    return t.Apply("=", (value, t.NULL), at=at)


def temporal_literal(text: str, at: int) -> Tree:
    try:
        return t.Literal(parse_temporal(text), at=at)
    except Undefined as error:
        return t.Mistake(f"{text[:60]!r} {error}.", at=at)


def compared(sign: str, left: Tree, right: Tree, at: int) -> Tree:
    """Comparing with null is how FEEL asks whether something is there, so it may well be missing."""
    if sign in ("=", "!=") and any(
        isinstance(side, t.Literal) and side.value is None for side in (left, right)
    ):
        left, right = (
            t.First((side, t.NULL), at=at)
            if isinstance(side, t.Read | t.Name | t.Member | t.Filter)
            else side
            for side in (left, right)
        )
    return t.Apply(sign, (left, right), at=at)


def _once(value: Tree, at: int, use: Callable[[Tree], Tree]) -> Tree:
    """For a value that is used several times, and is to be evaluated once."""
    if isinstance(value, t.Literal | t.Read | t.Name):
        return use(value)
    name = f" {at}"  # no name in a formula starts with a space
    return t.Let(((name, value),), use(t.Name(name, at=value.at)), at=at)


def between(value: Tree, low: Tree, high: Tree, at: int) -> Tree:
    return within(value, [t.RangeOf(low, high, start_included=True, end_included=True, at=at)], at)


def within(value: Tree, tests: Sequence[Tree], at: int) -> Tree:
    return _once(value, at, lambda held: any_of([satisfies(held, test) for test in tests], at))


def any_of(parts: Sequence[Tree], at: int) -> Tree:
    return t.Or(tuple(parts), at=at) if parts[1:] else parts[0]


def satisfies(value: Tree, test: Tree) -> Tree:
    at = test.at
    match test:
        case t.RangeOf(sign=str(sign)):
            return compared(sign, value, test.end if sign.startswith("<") else test.start, at)
        case t.RangeOf():
            is_past_start = t.Apply(">=" if test.start_included else ">", (value, test.start), at=at)
            return t.And(
                (is_past_start, t.Apply("<=" if test.end_included else "<", (value, test.end), at=at)), at=at
            )
        case t.Literal():
            return compared("=", value, test, at)
    return t.Apply("(in)", (value, test), at=at)
