"""A template's numbers as decimals. Every fraction in it is an `Exact`, so they compare rightly."""

import json
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal, Overflow
from fractions import Fraction
from typing import Self

from jinja2 import Environment, filters, nodes, pass_environment
from jinja2.lexer import TOKEN_FLOAT, Lexer, Token
from jinja2.visitor import NodeTransformer

from edgewise_core.language.jinja.fuel import TANK
from edgewise_core.values import Json
from edgewise_core.values.codec import write_json
from edgewise_core.values.numbers import (
    DECIMALS,
    LONG_NUMBER,
    UNROUNDED,
    JsonNumber,
    as_fraction,
    exact,
    is_whole,
    parse_fraction,
)

LITERAL = "$literal"
"""A filter that `Literals` puts into a template, which cannot spell it."""

_POWER_UNITS = 50
_FLOAT_DIGITS = 15
_ROUNDINGS = {"common": ROUND_HALF_EVEN, "ceil": ROUND_CEILING, "floor": ROUND_FLOOR}
_BRACE_FIELD = re.compile(r"(?P<layout>.*?)(?:\.(?P<digits>\d+))?(?P<kind>[eEfFgGn%]?)", re.DOTALL)
_PERCENT_FIELD = re.compile(
    r"%(?:\((?P<name>[^)]*)\))?(?P<flags>[-#0 +]*)(?P<width>\d*)(?P<digits>\.\d*)?[hlL]?(?P<kind>.)",
    re.DOTALL,
)


class Exact(Decimal):
    """Prints as a float does, alone or inside a list."""

    __slots__ = ()

    @classmethod
    def of(cls, number: JsonNumber) -> Self:
        held = number if isinstance(number, float) else as_fraction(Decimal(number))
        return cls(f"{held}.0" if isinstance(held, int) else str(held))

    def __repr__(self) -> str:
        held = as_fraction(Decimal(self))
        return f"{held}.0" if isinstance(held, int) else str(held).lower()

    __str__ = __repr__

    def __format__(self, specification: str, /, *_context: object) -> str:
        field = _BRACE_FIELD.fullmatch(specification)
        if not (specification and field):
            return str(self)
        layout, digits, kind = field.groups()
        if kind in ("f", "F", "%"):
            return super().__format__(f"{layout}.{digits or 6}{kind}")
        if digits:
            is_enough = int(digits) < _FLOAT_DIGITS
        else:
            is_enough = bool(kind) or isinstance(as_fraction(Decimal(self)), float)
        return format(float(self), specification) if is_enough else super().__format__(specification)

    def __neg__(self) -> Self:
        return type(self)(self.copy_negate())

    def __pos__(self) -> Self:
        return self

    def __abs__(self) -> Self:
        return type(self)(self.copy_abs())


def _floored(left: Decimal, right: Decimal) -> Decimal:
    return Decimal(Fraction(left) // Fraction(right))  # Decimal's own rounds towards zero


def _remainder(left: Decimal, right: Decimal) -> Decimal:
    return UNROUNDED.subtract(left, UNROUNDED.multiply(right, _floored(left, right)))


def _power(base: Decimal, power: Decimal) -> Decimal:
    TANK.get().spend(_POWER_UNITS)
    if base < 0 and not is_whole(power):
        raise ValueError("a negative number has no fractional power")
    return DECIMALS.power(DECIMALS.plus(base), DECIMALS.plus(power)) if power else Decimal(1)


_OPERATORS: dict[str, tuple[Callable[[Json, Json], Json], Callable[[Decimal, Decimal], Decimal]]] = {
    "+": (operator.add, DECIMALS.add),
    "-": (operator.sub, DECIMALS.subtract),
    "*": (operator.mul, DECIMALS.multiply),
    "/": (operator.truediv, DECIMALS.divide),
    "//": (operator.floordiv, _floored),
    "%": (operator.mod, _remainder),
    "**": (operator.pow, _power),
}


def calculate(symbol: str, left: Json, right: Json) -> Json:
    as_python, as_decimals = _OPERATORS[symbol]
    if symbol == "%" and isinstance(left, str):
        return _percent_format(left, right)
    if not (isinstance(left, int | Decimal) and isinstance(right, int | Decimal)):
        return as_python(left, right)
    is_negative_power = symbol == "**" and right < 0
    if (symbol in ("/", "//", "%") and not right) or (is_negative_power and not left):
        raise ZeroDivisionError("division by zero")
    if isinstance(left, int) and isinstance(right, int) and symbol != "/" and not is_negative_power:
        return as_python(left, right)
    try:
        return Exact.of(as_decimals(Decimal(left), Decimal(right)))
    except Overflow:
        raise ValueError(LONG_NUMBER) from None


def _percent_format(pattern: str, given: Json) -> str:
    """Python's `%f` would turn a decimal into a float."""
    whole: str = pattern % given  # raises if the two do not fit
    unused = iter(given if isinstance(given, tuple) else (given,))

    def filled(field: re.Match[str]) -> str:
        name, flags, width, digits, kind = field.groups()
        if kind == "%":
            return kind
        value = next(unused) if name is None else given[name]
        if kind not in "fF" or not isinstance(value, int | Decimal):
            return f"%{flags}{width}{digits or ''}{kind}" % (value,)
        sign = "+" if "+" in flags else " " if " " in flags else ""
        padding = f"<{sign}" if "-" in flags else f"{sign}0" if "0" in flags and width else sign
        return format(Decimal(value), f"{padding}{width}.{int(digits[1:] or 0) if digits else 6}f")

    return _PERCENT_FIELD.sub(filled, pattern) if "f" in pattern.lower() else whole


def _format(value: Json, *arguments: Json, **named: Json) -> str:
    if arguments and named:
        raise ValueError("format takes its values by position or by name, not both")
    return _percent_format(str(value), named or arguments)


def _float(value: Json, default: Json = Exact("0.0")) -> Json:  # noqa: B008 - immutable
    try:
        return Exact.of(value if isinstance(value, int | Decimal) else parse_fraction(value))
    except (TypeError, ValueError):
        return default


def _int(value: Json, default: Json = 0, base: int = 10) -> Json:
    if isinstance(value, str):
        with suppress(TypeError, ValueError):
            return int(value, base)
        with suppress(ValueError):
            value = exact(parse_fraction(value))
    return filters.do_int(value, default, base)


def _round(value: Json, precision: int = 0, method: str = "common") -> Json:
    if method not in _ROUNDINGS:
        raise ValueError("method must be common, ceil or floor")
    if not isinstance(value, int | Decimal):
        raise TypeError("round needs a number")
    rounded = Decimal(value).quantize(Decimal(f"1e{-precision}"), _ROUNDINGS[method], UNROUNDED)
    if method == "common":
        return int(rounded) if isinstance(value, int) else Exact.of(rounded)
    return Exact.of(rounded or 0)


@pass_environment
def _sum(environment: Environment, items: Iterable[Json], attribute: Json = None, start: Json = 0) -> Json:
    for item in items if attribute is None else map(filters.make_attrgetter(environment, attribute), items):
        start = calculate("+", start, item)
    return start


def write_for_template(value: Json, **layout: Json) -> str:
    return write_json(value, json.JSONEncoder(**layout))


FILTERS: dict[str, Callable[..., Json]] = {
    "float": _float,
    "format": _format,
    "int": _int,
    "round": _round,
    "sum": _sum,
}


class _Spelling(str):
    """Of a fraction in a template's source."""

    __slots__ = ()


class SpellingLexer(Lexer):
    """Jinja's own rounds a fraction to a float."""

    def wrap(
        self, stream: Iterable[tuple[int, str, str]], name: str | None = None, filename: str | None = None
    ) -> Iterator[Token]:
        for line, kind, text in stream:
            if kind == TOKEN_FLOAT:
                yield Token(line, kind, _Spelling(text))
            else:
                yield from super().wrap([(line, kind, text)], name, filename)


class Literals(NodeTransformer):
    def visit_Const(self, node: nodes.Const) -> nodes.Expr:  # noqa: N802 - Jinja's name
        if not isinstance(node.value, _Spelling):
            return node
        spelling = nodes.Const(str(node.value), lineno=node.lineno)
        return nodes.Filter(spelling, LITERAL, [], [], None, None, lineno=node.lineno)


def literal(_context: object, spelling: str) -> Exact:
    return Exact.of(parse_fraction(spelling))
