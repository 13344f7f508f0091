import math
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgewise_core.language import tree as t
from edgewise_core.language.closures import evaluate
from edgewise_core.language.operators.calculations import calculate, calculation, operand_count
from edgewise_core.language.scope import Given
from edgewise_core.nodes.calculation import CALCULATIONS
from edgewise_core.values import NodeFailure
from edgewise_core.values.codec import read_json, write_json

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
    assert RESULTS.keys() == set(CALCULATIONS)
    assert len(RESULTS) == 40


@pytest.mark.parametrize("operator", RESULTS)
@pytest.mark.parametrize("is_binary", [False, True])
def test_result_and_its_type(operator, is_binary):
    operands, expected = RESULTS[operator]
    result = calculate(operator, operands, is_binary=is_binary)
    assert (float(result), type(result) is int) == (pytest.approx(expected), type(expected) is int)


@pytest.mark.parametrize(
    ("operator", "operands", "right"),
    [
        ("add", [1100.10, 2200.20], 3300.30),
        ("multiply", [19.99, 100], 1999.0),
        ("modulo", [7312345678901234567, 10], 7.0),
        ("modulo", [10**60 + 5, 97], float((10**60 + 5) % 97)),
        ("modulo", [5.5, -2], -0.5),
        ("floor_divide", [0.3, 0.1], 3.0),
        ("subtract", [Decimal("12345678901234567890.12"), 0.01], Decimal("12345678901234567890.11")),
        ("add", [10**40, 1], 10**40 + 1),
        ("power", [3, 100], 3**100),
        ("divide", [2, 3], Decimal("0.6666666666666666666666666666666667")),
        ("multiply", [-1, 0], 0.0),
        ("round", [3.5], 4),
        ("log", [1000, 10], 3.0),
    ],
)
def test_decimals_are_exact(operator, operands, right):
    assert repr(calculate(operator, operands)) == repr(right)


def test_a_binary_total_is_the_same_on_every_python():
    assert calculate("sum", [0.1, 0.2, 0.3], is_binary=True) == 0.6000000000000001


@pytest.mark.parametrize(
    ("operator", "operands", "cause"),
    [
        ("divide", [1, 0], "divides by zero"),
        ("log", [8, 1], "divides by zero"),
        ("sqrt", [-1], "no real result"),
        ("power", [-8, 0.5], "no real result"),
        ("geometric_mean", [0, 4], "no real result"),
        ("harmonic_mean", [0, 4], "no real result"),
        ("exp", [10_000], "too large"),
        ("multiply", [1e300] * 4, "too large"),
        ("square", [10**600], "too large"),
        ("add", [1], "two or more operands"),
        ("add", [1, "2"], "list of numbers"),
        ("add", [1, True], "list of numbers"),
    ],
)
@pytest.mark.parametrize("is_binary", [False, True])
def test_failures_name_their_cause(operator, operands, cause, is_binary):
    with pytest.raises(NodeFailure, match=cause):
        calculate(operator, operands, is_binary=is_binary)


@pytest.mark.parametrize("operator", CALCULATIONS)
@settings(max_examples=20)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=3))
def test_a_result_can_be_stored_or_the_node_fails(operator, operands):
    try:
        result = calculate(operator, operands[: operand_count(calculation(operator))])
        outcome = read_json(write_json(result)) == result
    except NodeFailure as failure:
        outcome = failure.code
    assert outcome in (True, "calculation_failed")


WHOLE = st.integers(-9, 9) | st.integers(-(10**8), 10**8) | st.integers(-(2**54), 2**54)
OPERAND = WHOLE | WHOLE.map(float) | st.sampled_from([-0.0, 0.1, 1e23, 10**400, 10**15 - 1])


@given(st.sampled_from(["add", "subtract", "multiply"]), OPERAND, OPERAND)
@settings(max_examples=600)
def test_whole_numbers_give_what_decimals_do(name, one, other):
    found = evaluate(t.Calculate(name, t.Literal([one, other]), counts_booleans=False), Given())
    assert repr(found) == repr(calculate(name, [one, other]))
