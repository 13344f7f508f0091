"""The calculation operators. They work in floats, and fail unless the result is finite and real."""

import math
import operator
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

from edgewise_core.values import Json, NodeFailure, is_number, preview


@dataclass(frozen=True, slots=True)
class Operator:
    apply: Callable[..., float]
    arity: int | None
    """None: two or more."""
    gives_integer: bool = False

    def arity_problem(self, count: int) -> str | None:
        if count == self.arity or (self.arity is None and count > 1):
            return None
        wanted = {1: "one operand", 2: "two operands", None: "two or more operands"}[self.arity]
        return f"takes {wanted}, not {count}"


def _variadic(apply: Callable[[Sequence[float]], float]) -> Operator:
    return Operator(lambda *operands: apply(operands), None)


def _total(operands: Sequence[float]) -> float:
    # Not sum(): it rounds differently from Python 3.12 on, and a result must not depend on the interpreter.
    return reduce(operator.add, operands, 0.0)


def _positive(operands: Sequence[float]) -> Sequence[float]:
    if min(operands) <= 0:
        raise ValueError
    return operands


OPERATORS: dict[str, Operator] = {
    "negate": Operator(operator.neg, 1),
    "abs": Operator(abs, 1),
    "square": Operator(lambda x: x * x, 1),
    "cube": Operator(lambda x: x * x * x, 1),
    "sqrt": Operator(math.sqrt, 1),
    "reciprocal": Operator(lambda x: 1 / x, 1),
    "floor": Operator(math.floor, 1, gives_integer=True),
    "ceil": Operator(math.ceil, 1, gives_integer=True),
    "round": Operator(round, 1, gives_integer=True),
    "sign": Operator(lambda x: (x > 0) - (x < 0), 1, gives_integer=True),
    "ln": Operator(math.log, 1),
    "log10": Operator(math.log10, 1),
    "exp": Operator(math.exp, 1),
    "sin": Operator(math.sin, 1),
    "cos": Operator(math.cos, 1),
    "tan": Operator(math.tan, 1),
    "asin": Operator(math.asin, 1),
    "acos": Operator(math.acos, 1),
    "atan": Operator(math.atan, 1),
    "degrees": Operator(math.degrees, 1),
    "radians": Operator(math.radians, 1),
    "subtract": Operator(operator.sub, 2),
    "divide": Operator(operator.truediv, 2),
    "floor_divide": Operator(operator.floordiv, 2),
    "modulo": Operator(operator.mod, 2),
    "power": Operator(math.pow, 2),
    "log": Operator(math.log, 2),
    "atan2": Operator(math.atan2, 2),
    "add": _variadic(_total),
    "sum": _variadic(_total),
    "multiply": _variadic(math.prod),
    "min": _variadic(min),
    "max": _variadic(max),
    "average": _variadic(lambda xs: _total(xs) / len(xs)),
    "hypot": Operator(math.hypot, None),
    "range": _variadic(lambda xs: max(xs) - min(xs)),
    "variance": _variadic(statistics.variance),
    "std_dev": _variadic(statistics.stdev),
    "geometric_mean": _variadic(lambda xs: math.exp(math.fsum(map(math.log, xs)) / len(xs))),
    "harmonic_mean": _variadic(lambda xs: statistics.harmonic_mean(_positive(xs))),
}


def calculate(name: str, operands: Json) -> float:
    if not isinstance(operands, list) or not all(map(is_number, operands)):
        raise NodeFailure("wrong_type", f"{name} takes a list of numbers, but got {preview(operands)}.")
    chosen = OPERATORS[name]
    if problem := chosen.arity_problem(len(operands)):
        raise NodeFailure("wrong_operand_count", f"{name} {problem}.")
    try:
        result = chosen.apply(*map(float, operands))
        if math.isfinite(result):
            return result
        cause = "is too large"
    except ZeroDivisionError:
        cause = "divides by zero"
    except OverflowError:
        cause = "is too large"
    except ValueError:
        cause = "has no real result"
    raise NodeFailure("calculation_failed", f"{name} of {preview(operands)} {cause}.")
