"""Conditions: formulas and comparisons, combined with all, any and not."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Self, TypeAlias

from pydantic import Discriminator, Field, Tag, model_validator

from edgewise_core.language import tree as t
from edgewise_core.language.closures import evaluate
from edgewise_core.language.expressions import (
    Expression,
    FirstExpression,
    FormulaExpression,
    ValueExpression,
    Written,
    describe,
    tag_by_key,
)
from edgewise_core.language.operators.patterns import compiled_pattern
from edgewise_core.language.operators.table import OPERATORS
from edgewise_core.language.scope import Given
from edgewise_core.language.tree import Tree
from edgewise_core.values import Json, NodeFailure
from edgewise_core.values.model import one_of


@dataclass(frozen=True, slots=True)
class Comparator:
    """What forms and validation say of an `op`."""

    wording: str
    takes_right: bool = False
    left_types: list[str] | None = None
    """The JSON types that the left side may have, if not all."""
    compares_alike: bool = False
    """Both sides must be of one type for the answer to mean anything."""


def _comparators(
    *ops: str, left_types: list[str] | None = None, alike: bool = False
) -> dict[str, Comparator]:
    entries = {op: OPERATORS[f"comparison:{op}"].entries[0] for op in ops}
    return {
        op: Comparator(
            each.wording.removeprefix("Whether it ").rstrip("."), bool(each.parameters[1:]), left_types, alike
        )
        for op, each in entries.items()
    }


COMPARATORS = {
    **_comparators("eq", "neq", alike=True),
    **_comparators("lt", "lte", "gt", "gte", left_types=["number", "string"], alike=True),
    **_comparators("between", left_types=["number", "string"]),
    **_comparators("in"),
    **_comparators("contains", left_types=["string", "array", "object"]),
    **_comparators("starts_with", "ends_with", "matches", left_types=["string"], alike=True),
    **_comparators("date_eq", "date_before", "date_after", left_types=["string"], alike=True),
    **_comparators("date_between", left_types=["string"]),
    **_comparators("is_true", "is_false", left_types=["boolean"]),
    **_comparators("is_null", "is_empty"),
    "exists": Comparator("has a value"),
}


def comparison(op: str, left: Tree, right: Tree, *, ignore_case: bool = False) -> Tree:
    """An `op` that takes no right side ignores it."""
    if op == "exists":
        return t.Exists(left)
    sides: tuple[Tree, ...] = (left, right) if COMPARATORS[op].takes_right else (left,)
    if ignore_case and op == "matches":
        return t.Apply("comparison:matches", sides, {"ignore_case": True})
    if ignore_case and not op.startswith("date_"):
        sides = tuple(t.Apply("form:lower case", (side,)) for side in sides)
    return t.Apply(f"comparison:{op}", sides)


def compare(op: str, left: Json, right: Json, *, ignore_case: bool = False) -> bool:
    return bool(evaluate(comparison(op, t.Literal(left), t.Literal(right), ignore_case=ignore_case), Given()))


class Comparison(Written):
    left: Expression
    op: Annotated[str, one_of(COMPARATORS)]
    right: Expression | None = None
    ignore_case: bool = False

    @model_validator(mode="after")
    def _check_right_side(self) -> Self:
        if COMPARATORS[self.op].takes_right == (self.right is None):
            verb = "needs a" if self.right is None else "takes no"
            raise ValueError(f"{COMPARATORS[self.op].wording!r} {verb} right side")
        match self.op, self.right:
            case "matches", ValueExpression(value=str(pattern)):
                try:
                    compiled_pattern(pattern)
                except NodeFailure as failure:
                    raise ValueError(failure.message.rstrip(".")) from None
        return self

    def lowered(self) -> Tree:
        right = self.right.tree if self.right else t.NULL
        return comparison(self.op, self.left.tree, right, ignore_case=self.ignore_case)

    def tests(self) -> Iterator["Test"]:
        yield self

    def expressions(self) -> Iterator[Expression]:
        # Asking whether a value exists tolerates its absence, just as `first` does.
        yield FirstExpression(first=[self.left]) if self.op == "exists" else self.left
        if self.right:
            yield self.right

    def __str__(self) -> str:
        right = f" {describe(self.right)}" if self.right else ""
        return f"{describe(self.left)} {COMPARATORS[self.op].wording}{right}"


class FormulaCondition(FormulaExpression):
    """A formula in FEEL that gives true or false, such as `input.debt / input.income < 0.4`."""

    def lowered(self) -> Tree:
        return t.Formula(self.formula, self.parsed.tree, is_condition=True)

    def tests(self) -> Iterator["Test"]:
        yield self

    def expressions(self) -> Iterator[Expression]:
        yield self

    def __str__(self) -> str:
        return self.formula


Test: TypeAlias = Comparison | FormulaCondition
"""A condition that holds no others."""


def _as_part(condition: "Condition") -> str:
    """Beside others, a formula needs brackets to be read rightly."""
    return f"({condition})" if isinstance(condition, FormulaCondition) else str(condition)


class AllOf(Written):
    """Stops at the first that does not hold."""

    all: list["Condition"] = Field(min_length=1)

    def lowered(self) -> Tree:
        return t.And(tuple(condition.tree for condition in self.all))

    def tests(self) -> Iterator[Test]:
        for condition in self.all:
            yield from condition.tests()

    def __str__(self) -> str:
        return f"({' and '.join(map(_as_part, self.all))})"


class AnyOf(Written):
    """Stops at the first that holds."""

    any: list["Condition"] = Field(min_length=1)

    def lowered(self) -> Tree:
        return t.Or(tuple(condition.tree for condition in self.any))

    def tests(self) -> Iterator[Test]:
        for condition in self.any:
            yield from condition.tests()

    def __str__(self) -> str:
        return f"({' or '.join(map(_as_part, self.any))})"


class Not(Written):
    not_: "Condition" = Field(alias="not")

    def lowered(self) -> Tree:
        return t.Apply("not", (self.not_.tree,))

    def tests(self) -> Iterator[Test]:
        return self.not_.tests()

    def __str__(self) -> str:
        return f"not ({self.not_})"


Condition: TypeAlias = Annotated[
    Annotated[Comparison, Tag("<op>")]
    | Annotated[FormulaCondition, Tag("<formula>")]
    | Annotated[AllOf, Tag("<all>")]
    | Annotated[AnyOf, Tag("<any>")]
    | Annotated[Not, Tag("<not>")],
    Discriminator(
        tag_by_key("op", "formula", "all", "any", "not"),
        custom_error_type="condition_expected",
        custom_error_message=(
            "Should be a condition: an object with formula, or left, op and right, or all, any or not"
        ),
    ),
]
