"""How a calculation node and a change to a number in the state use the table's arithmetic."""

from functools import cache

from edgewise_core.language.operators.modelling import Logic, Term
from edgewise_core.language.operators.table import OPERATORS, Entry, as_binary, cause_of, finite
from edgewise_core.values import Json, NodeFailure, preview
from edgewise_core.values.numbers import NUMBER_TYPES, JsonNumber, as_fraction, as_json_number, exact


@cache
def calculation(name: str) -> Entry:
    return OPERATORS[f"calculation:{name}"].entries[0]


def operand_count(chosen: Entry) -> int | None:
    """None: two or more."""
    return None if chosen.parameters[0].type.item else len(chosen.parameters)


def arity_problem(wanted: int | None, count: int) -> str | None:
    if count == wanted or (wanted is None and count > 1):
        return None
    return (
        f"takes { {1: 'one operand', 2: 'two operands', None: 'two or more operands'}[wanted] }, not {count}"
    )


def calculate(
    name: str, operands: Json, *, counts_booleans: bool = False, is_binary: bool = False
) -> JsonNumber:
    """A result is written with a point, like 3.0, unless the operator always gives a whole number."""
    if counts_booleans and isinstance(operands, list):
        operands = [int(operand) if isinstance(operand, bool) else operand for operand in operands]
    if not isinstance(operands, list) or not NUMBER_TYPES.issuperset(map(type, operands)):
        raise NodeFailure("wrong_type", f"{name} takes a list of numbers, but got {preview(operands)}.")
    chosen = calculation(name)
    wanted = operand_count(chosen)
    if len(operands) != (wanted or 2) and (problem := arity_problem(wanted, len(operands))):
        raise NodeFailure("wrong_operand_count", f"{name} {problem}.")
    try:
        if is_binary and chosen.binary:
            doubles = list(map(float, operands))
            result: JsonNumber = finite(chosen.binary(*doubles) if wanted else chosen.binary(doubles))
            return result
        decimals = list(map(exact, operands))
        found = chosen.function(*decimals) if wanted else chosen.function(decimals)
        return found if type(found) is int else as_fraction(found) or 0.0
    except (ArithmeticError, ValueError) as error:
        raise NodeFailure("calculation_failed", f"{name} of {preview(operands)} {cause_of(error)}.") from None


def changed_by(sign: str, held: JsonNumber, amount: JsonNumber, *, is_binary: bool) -> JsonNumber:
    """Integers give an integer, except by division. Raises ArithmeticError."""
    chosen = OPERATORS[sign].entries[0]
    if is_binary and chosen.binary:
        result: JsonNumber = finite(chosen.binary(as_binary(held), as_binary(amount)))
        return result
    found = chosen.function(exact(held), exact(amount))
    stays_whole = type(held) is int and type(amount) is int and sign != "/"
    return as_json_number(found) if stays_whole else as_fraction(found) or 0.0


def model_changed_by(logic: Logic, sign: str, held: Term, amount: Term, *, is_binary: bool) -> Term:
    found = logic.apply(sign, held, amount)
    return found if is_binary else logic.written(found, () if sign == "/" else (held, amount))
