import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, model_validator

from edgewise_core.canvas import ERROR
from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language.expressions import (
    DefaultedPathExpression,
    Expression,
    PathExpression,
    Scope,
    describe,
    path_to,
    value_too_large,
)
from edgewise_core.nodes.declaration import Finished, Moment, NodeType, PureConfig
from edgewise_core.values import Json, JsonObject, NodeFailure, as_text, is_number, preview, type_name
from edgewise_core.values.model import Model, one_of
from edgewise_core.values.paths import MISSING, Path, follow, state_target


def _clear(held: Json, _value: Json) -> Json:
    return None if held is None else type(held)()


def _items(held: Json) -> list[Json]:
    if held is not None and not isinstance(held, list):
        raise TypeError
    return held or []


def _arithmetic(apply: Callable[[Json, Json], Json]) -> Callable[[Json, Json], Json]:
    def calculate(held: Json, value: Json) -> Json:
        held = 0 if held is None else held
        if not (is_number(held) and is_number(value)):
            raise TypeError
        if not math.isfinite(result := apply(held, value)):
            raise OverflowError
        return result

    return calculate


def _combine(held: Json, value: Json) -> Json:
    if isinstance(held, dict) and isinstance(value, dict):
        return held | value
    if isinstance(held, str):
        return held + as_text(value)
    if is_number(held):
        return _arithmetic(operator.add)(held, value)
    return _items(held) + (value if isinstance(value, list) else [value])


_OPERATIONS: dict[str, Callable[[Json, Json], Json]] = {
    "set": lambda _held, value: value,
    "clear": _clear,
    "append": lambda held, value: [*_items(held), value],
    "extend": lambda held, value: _items(held) + _items(value),
    "combine": _combine,
    "remove_first": lambda held, _value: _items(held)[1:],
    "remove_last": lambda held, _value: _items(held)[:-1],
    "add": _arithmetic(operator.add),
    "subtract": _arithmetic(operator.sub),
    "multiply": _arithmetic(operator.mul),
    "divide": _arithmetic(operator.truediv),
}
_TAKE_NO_VALUE = ("clear", "remove_first", "remove_last")


class Assignment(Model):
    target: PathExpression
    """A field of the state, as in `{"path": "state.total"}`."""
    operation: Annotated[str, one_of(_OPERATIONS)] = "set"
    """`clear` leaves the empty value of the same type. `combine` extends a list, merges an object, joins text
    or adds a number. A field with no value counts as 0 or as an empty list."""
    value: Expression | None = None
    """All operations but `clear`, `remove_first` and `remove_last` need one."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(state_target(self.target.path).parts) > 1 or self.field == ERROR:
            raise ValueError(f"The target should be a whole field other than {ERROR}; `writes` can set any")
        if (self.operation in _TAKE_NO_VALUE) != (self.value is None):
            raise ValueError(f"{self.operation} {'needs a' if self.value is None else 'takes no'} value")
        return self

    @property
    def field(self) -> str:
        return self.target.parsed.head

    def __str__(self) -> str:
        value = f" with {describe(self.value)}" if self.value else ""
        return f"{self.operation.replace('_', ' ')} {self.target.path}{value}"

    def apply(self, scope: Scope) -> Json:
        held = None if self.operation == "set" else scope.read(self.target.parsed)
        held = None if held is MISSING else held
        value = self.value.evaluate(scope) if self.value else None
        try:
            result = _OPERATIONS[self.operation](held, value)
        except TypeError:
            given = f" and {preview(value)}" if self.value else ""
            message = f"{self.operation} does not suit {self.target.path}, a {type_name(held)},{given}"
            raise NodeFailure("wrong_type", f"{message.rstrip(',')}.") from None
        except ArithmeticError:
            message = f"{self.operation} with {preview(value)} leaves no finite number in {self.target.path}."
            raise NodeFailure("calculation_failed", message) from None
        if isinstance(result, str | list) and len(result) > scope.max_value_bytes:
            raise value_too_large(scope.max_value_bytes)
        return result


@dataclass(frozen=True, slots=True)
class _Assigned:
    """A scope with the assignments made so far."""

    outer: Scope
    fields: JsonObject

    @property
    def max_value_bytes(self) -> int:
        return self.outer.max_value_bytes

    def read(self, path: Path) -> Json:
        is_assigned = path.root == "state" and path.head in self.fields
        return follow(self.fields, path.parts) if is_assigned else self.outer.read(path)


class Assignments(PureConfig):
    assignments: list[Assignment] = Field(min_length=1, max_length=1000)
    """Made in order, and each sees those before it. If one fails, none is made."""

    def ports(self, _declared: Ports) -> Ports:
        return Ports(
            outputs={each.field: Port(description="The field's new value") for each in self.assignments}
        )

    def expressions(self) -> Iterator[tuple[Moment, Expression]]:
        for each in self.assignments:
            if each.operation != "set":
                yield "start", DefaultedPathExpression(path=each.target.path, default=None)
            if each.value:
                yield "start", each.value

    def writes(self, node_id: str) -> dict[str, Expression]:
        return {str(each.target.parsed): path_to("nodes", node_id, each.field) for each in self.assignments}

    def summary(self) -> str:
        return f"Changes the state: {'; '.join(map(str, self.assignments))}."

    def run(self, _inputs: JsonObject, scope: Scope) -> Finished:
        assigned = _Assigned(scope, {})
        for each in self.assignments:
            assigned.fields[each.field] = each.apply(assigned)
        return Finished(assigned.fields)


VARIABLE_ASSIGNMENT = NodeType(
    "variable_assignment",
    "Variable assignment",
    "Changes fields of the state. Each new value is also an output, under its field's name.",
    "step",
    Assignments,
)
