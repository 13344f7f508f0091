"""How the tests of a condition are shown, as data and in words."""

from collections.abc import Callable

from edgewise.models.conditions import Compared, ComparedValue
from edgewise.steps import shown_value
from edgewise_core.language.kinds import quoted
from edgewise_core.running.explaining import UNKNOWN, Operand, Test
from edgewise_core.values import Json, preview
from edgewise_core.values.paths import MISSING

_LONGEST_VALUE = 1000


def comparisons(tests: list[Test], redacted: Callable[[Json], Json] = lambda value: value) -> list[Compared]:
    return [
        worded(
            Compared(
                outcome=test.outcome,
                operator=test.operator,
                formula=test.wording,
                values=[_value(operand, redacted) for operand in test.operands],
                holds=test.holds,
            )
        )
        for test in tests
    ]


def _value(operand: Operand, redacted: Callable[[Json], Json]) -> ComparedValue:
    shown = ComparedValue(name=operand.name, reads=list(map(str, operand.reads)))
    if operand.value is MISSING or operand.value is UNKNOWN:
        shown.withheld = "missing" if operand.value is MISSING else "unknown"
    else:
        value = redacted(shown_value(operand.value))  # before it is cut, which could halve a secret
        text = quoted(value, _LONGEST_VALUE)
        shown.value = text if len(text) == _LONGEST_VALUE else value
    return shown


def worded(test: Compared) -> Compared:
    first, *rest = list(map(_in_words, test.values)) or [""]
    if not test.formula:
        asked = " ".join([first, test.operator, *rest])
    else:
        asked = f"{test.formula}, with {', '.join([first, *rest])}" if first else test.formula
    is_masked = any(each.withheld == "masked" for each in test.values)
    answer = "" if is_masked else {True: ": yes", False: ": no", None: ": cannot tell"}[test.holds]
    return test.model_copy(update={"text": asked + answer})


def _in_words(operand: ComparedValue) -> str:
    value = f"[{operand.withheld}]" if operand.withheld else preview(operand.value)
    if operand.name and any(f" {sign} " in operand.name for sign in ("+", "-", "*", "/", "**")):
        return f"{operand.name} ({value})"
    return f"{operand.name} {value}" if operand.name else value
