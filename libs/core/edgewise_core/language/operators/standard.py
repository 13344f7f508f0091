"""What DMN models need besides FEEL's own operators."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from edgewise_core.language.kinds import KINDS, Shown, Value, kind_of, quoted
from edgewise_core.language.operators.table import entry
from edgewise_core.language.types import DURATIONS, Type, with_times
from edgewise_core.values import JsonObject, NodeFailure
from edgewise_core.values.times import Date, DateTime, Time

BUILT_IN_KINDS = {kind: frozenset({kind}) for kind in KINDS.values()} | {"duration": DURATIONS}
"""By the name of each built-in type. Any other name that a model does not define allows every value."""


@entry("dmn:restored")
def restored(value: Any) -> Any:
    """A lenient formula's result, with the times, ranges and functions that its JSON shows as text."""
    if type(value) is list:
        return list(map(restored, value))
    if type(value) is dict:
        return {name: restored(item) for name, item in value.items()}
    return value.value if type(value) is Shown else value


@entry("dmn:conformed")
def conformed(value: Any, tests: Any, *, wanted: str, types: Any, is_input: bool) -> Any:
    """A value for a place with a declared type. `tests` has a function for each text of allowed values.

    A list of one counts as its item, a value as a list of one, and a date as its midnight.
    An input is JSON, so its times are texts, and a field that it leaves out is null.
    """
    fitted = _Fitting(types, tests, is_input).fitted
    try:
        return fitted(value, {"type": wanted})
    except NodeFailure as failure:
        if failure.code == "limit_exceeded":
            raise
        for option in (*(value if type(value) is list and len(value) == 1 else ()), [value]):
            with suppress(NodeFailure):
                return fitted(option, {"type": wanted})
        raise


@dataclass(frozen=True)
class _Fitting:
    types: JsonObject
    tests: dict[str, Value]
    is_input: bool

    def fitted(self, part: Value, item: JsonObject) -> Value:
        if part is None:
            return None
        if item.get("is_collection"):
            _require(part, "list", holds=type(part) is list)
            return [self.fitted(each, item | {"is_collection": False}) for each in part]
        name = item.get("type")
        if fields := item.get("fields"):
            _require(part, "context", holds=type(part) is dict)
            for field in fields:
                _require(part, f"context with {field}", holds=self.is_input or field in part)
            part = part | {field: self.fitted(part.get(field), each) for field, each in fields.items()}
        elif name in self.types:
            part = self.fitted(part, self.types[name])
        elif kinds := BUILT_IN_KINDS.get(str(name)):
            part = with_times(part, Type(kinds)) if self.is_input else part
            part = DateTime(part, Time(0)) if type(part) is Date and name == "date and time" else part
            _require(part, str(name), holds=kind_of(part) in kinds)
        if (allowed := item.get("allowed")) and self.tests[allowed].call(part) is not True:
            raise NodeFailure(
                "wrong_type", f"{quoted(part)} is not among the allowed values: {allowed[:200]}."
            )
        return part


def _require(value: Value, wanted: str, *, holds: bool) -> None:
    if not holds:
        raise NodeFailure("wrong_type", f"A {wanted} is needed, but this is {quoted(value)}.")


@entry("dmn:truths")
def truths(tests: list[Any]) -> list[Any]:
    """The results of a boxed expression's tests, each of which must be true, false or null."""
    for test in tests:
        _require(test, "boolean", holds=test is None or type(test) is bool)
    return tests


@entry("dmn:kept")
def kept(pairs: list[list[Any]]) -> list[Any]:
    """Of pairs of an item and the result of its test, the items that passed."""
    truths([test for _, test in pairs])
    return [item for item, test in pairs if test]


@entry("dmn:field", is_cheap=True)
def field_or_else(item: Any, otherwise: Any, *, name: str) -> Any:
    """What a name means in a boxed filter's test."""
    return item.get(name, otherwise) if type(item) is dict else otherwise


@entry("dmn:addends", is_cheap=True)
def addends(value: Any) -> Any:
    """The standard gives no sum for an empty list."""
    if value == []:
        raise NodeFailure("calculation_failed", "An empty list has no sum.")
    return value
