import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise_core.language.calculations import OPERATORS, calculate
from edgewise_core.values import NodeFailure

RESULTS = {
    "negate": ([3], -3.0),
    "abs": ([-3], 3.0),
    "square": ([3], 9.0),
    "cube": ([-2], -8.0),
    "sqrt": ([9], 3.0),
    "reciprocal": ([4], 0.25),
    "floor": ([-2.5], -3),
    "ceil": ([2.1], 3),
    "round": ([2.5], 2),
    "sign": ([-0.1], -1),
    "ln": ([math.e], 1.0),
    "log10": ([1000], 3.0),
    "exp": ([0], 1.0),
    "sin": ([math.pi / 2], 1.0),
    "cos": ([math.pi], -1.0),
    "tan": ([math.pi / 4], 1.0),
    "asin": ([1], math.pi / 2),
    "acos": ([-1], math.pi),
    "atan": ([1], math.pi / 4),
    "degrees": ([math.pi], 180.0),
    "radians": ([180], math.pi),
    "subtract": ([5, 7], -2.0),
    "divide": ([7, 2], 3.5),
    "floor_divide": ([-7, 2], -4.0),
    "modulo": ([-7, 2], 1.0),
    "power": ([0, 0], 1.0),
    "log": ([8, 2], 3.0),
    "atan2": ([1, 0], math.pi / 2),
    "add": ([1, 2, 3], 6.0),
    "sum": ([1, 2], 3.0),
    "multiply": ([2, 3, 4], 24.0),
    "min": ([2, -1, 5], -1.0),
    "max": ([2, -1, 5], 5.0),
    "average": ([1, 2, 6], 3.0),
    "hypot": ([1, 2, 2], 3.0),
    "range": ([2, -1, 5], 6.0),
    "variance": ([0, 4], 8.0),
    "std_dev": ([1, 3, 5], 2.0),
    "geometric_mean": ([2, 8], 4.0),
    "harmonic_mean": ([2, 6], 3.0),
}


def test_there_are_forty_operators():
    assert RESULTS.keys() == OPERATORS.keys()
    assert len(RESULTS) == 40


@pytest.mark.parametrize("operator", RESULTS)
def test_result_and_its_type(operator):
    operands, expected = RESULTS[operator]
    result = calculate(operator, operands)
    assert (result, type(result)) == (pytest.approx(expected), type(expected))


def test_a_total_is_the_same_on_every_python():
    assert calculate("sum", [0.1, 0.2, 0.3]) == 0.6000000000000001


@pytest.mark.parametrize(
    ("operator", "operands", "cause"),
    [
        ("divide", [1, 0], "divides by zero"),
        ("log", [8, 1], "divides by zero"),
        ("sqrt", [-1], "no real result"),
        ("power", [-8, 0.5], "no real result"),
        ("geometric_mean", [0, 4], "no real result"),
        ("harmonic_mean", [0, 4], "no real result"),
        ("exp", [1000], "too large"),
        ("multiply", [1e200, 1e200], "too large"),
        ("negate", [10**400], "too large"),
        ("add", [1], "two or more operands"),
        ("add", [1, "2"], "list of numbers"),
        ("add", [1, True], "list of numbers"),
    ],
)
def test_failures_name_their_cause(operator, operands, cause):
    with pytest.raises(NodeFailure, match=cause):
        calculate(operator, operands)


@pytest.mark.parametrize("operator", OPERATORS)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=3))
def test_a_result_is_finite_or_the_node_fails(operator, operands):
    try:
        outcome = math.isfinite(calculate(operator, operands[: OPERATORS[operator].arity]))
    except NodeFailure as failure:
        outcome = failure.code
    assert outcome in (True, "calculation_failed")
