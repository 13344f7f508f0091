from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from edgewise_core.canvas import ERROR
from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language import tree as t
from edgewise_core.language.expressions import (
    DefaultedPathExpression,
    Expression,
    PathExpression,
    describe,
    path_to,
)
from edgewise_core.language.operators.calculations import changed_by, model_changed_by
from edgewise_core.language.operators.modelling import Logic, Term, both
from edgewise_core.language.operators.table import entry
from edgewise_core.language.operators.texts import LONGEST_TEXT
from edgewise_core.nodes.declaration import Meaning, Moment, NodeType, PureConfig
from edgewise_core.values import Json, NodeFailure, as_text, is_number, preview, type_name, value_too_large
from edgewise_core.values.model import Model, one_of
from edgewise_core.values.paths import state_target


def _clear(held: Json, _value: Json) -> Json:
    return None if held is None else 0.0 if type(held) is Decimal else type(held)()


def _items(held: Json) -> list[Json]:
    if held is not None and not isinstance(held, list):
        raise TypeError
    return held or []


def _combine(held: Json, value: Json) -> Json:
    if isinstance(held, dict) and isinstance(value, dict):
        return held | value
    if isinstance(held, str):
        return held + as_text(value)
    return _items(held) + (value if isinstance(value, list) else [value])


_OPERATIONS: dict[str, Callable[[Json, Json], Json]] = {
    "set": lambda _held, value: value,
    "clear": _clear,
    "append": lambda held, value: [*_items(held), value],
    "extend": lambda held, value: _items(held) + _items(value),
    "combine": _combine,
    "remove_first": lambda held, _value: _items(held)[1:],
    "remove_last": lambda held, _value: _items(held)[:-1],
}
_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_EXTENDING = ("append", "extend", "combine")
_TAKE_NO_VALUE = ("clear", "remove_first", "remove_last")


def _model_assigned(
    logic: Logic, held: Term, value: Term, *, operation: str, is_binary: bool, **_: Any
) -> Term | None:
    if operation not in _SIGNS:
        return value if operation == "set" else None
    held = logic.choose(logic.is_a(held, "null"), logic.literal(0), held)
    logic.fails_if(logic.no(both(logic, held, value, "number")))
    return model_changed_by(logic, _SIGNS[operation], held, value, is_binary=is_binary)


@entry("node:assign", model=_model_assigned)
def assigned(
    held: Any,
    value: Any,
    *,
    operation: str,
    target: str,
    is_binary: bool = False,
    max_bytes: int = LONGEST_TEXT,
) -> Any:
    """A field's new value."""
    sign = "+" if operation == "combine" and is_number(held) else _SIGNS.get(operation)
    try:
        if sign is None:
            result = _OPERATIONS[operation](held, value)
        elif (held is None or is_number(held)) and is_number(value):
            result = changed_by(sign, 0 if held is None else held, value, is_binary=is_binary)
        else:
            raise TypeError  # noqa: TRY301 - as the other operations do
    except TypeError:
        given = "" if operation in _TAKE_NO_VALUE else f", and {preview(value)}"
        raise NodeFailure(
            "wrong_type", f"{operation} does not suit {target}, a {type_name(held)}{given}."
        ) from None
    except ArithmeticError:
        message = f"{operation} with {preview(value)} leaves no finite number in {target}."
        raise NodeFailure("calculation_failed", message) from None
    if isinstance(result, str | list) and len(result) > max_bytes:
        raise value_too_large(max_bytes)
    return result


class Assignment(Model):
    target: PathExpression
    """A field of the state, as in `{"path": "state.total"}`."""
    operation: Annotated[str, one_of([*_OPERATIONS, *_SIGNS])] = "set"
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

    def lowered(self) -> t.Tree:
        held = t.NULL if self.operation == "set" else t.First((self.target.tree, t.NULL))
        settings = {"operation": self.operation, "target": self.target.path}
        return t.Apply("node:assign", (held, self.value.tree if self.value else t.NULL), settings)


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

    def extended_fields(self) -> set[str]:
        others = {each.field for each in self.assignments if each.operation not in _EXTENDING}
        return {each.field for each in self.assignments} - others

    def summary(self) -> str:
        return f"Changes the state: {'; '.join(map(str, self.assignments))}."

    def meaning(self, _inputs: Collection[str]) -> Meaning:
        return Meaning(t.Assigning(tuple((each.field, each.lowered()) for each in self.assignments)))


VARIABLE_ASSIGNMENT = NodeType(
    "variable_assignment",
    "Variable assignment",
    "Changes fields of the state. Each new value is also an output, under its field's name.",
    "step",
    Assignments,
)
