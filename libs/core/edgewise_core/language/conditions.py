"""Conditions: comparisons, combined with all, any and not."""

from collections.abc import Iterator
from typing import Annotated, Self, TypeAlias

from pydantic import Discriminator, Field, Tag, model_validator

from edgewise_core.language.comparisons import COMPARATORS, compare, search
from edgewise_core.language.expressions import (
    Expression,
    FirstExpression,
    MissingValue,
    Scope,
    ValueExpression,
    describe,
    tag_by_key,
)
from edgewise_core.values import NodeFailure
from edgewise_core.values.model import Model, one_of


class Comparison(Model):
    left: Expression
    op: Annotated[str, one_of(COMPARATORS)]
    right: Expression | None = None
    ignore_case: bool = False

    @model_validator(mode="after")
    def _check_right_side(self) -> Self:
        if COMPARATORS[self.op].takes_right == (self.right is None):
            raise ValueError(f"{self.op} {'needs a' if self.right is None else 'takes no'} right side")
        match self.op, self.right:
            case "matches", ValueExpression(value=str(pattern)):
                try:
                    search("", pattern)
                except NodeFailure as failure:
                    raise ValueError(failure.message.rstrip(".")) from None
        return self

    def holds(self, scope: Scope) -> bool:
        try:
            left = self.left.evaluate(scope)
        except MissingValue:
            if self.op == "exists":
                return False
            raise
        right = self.right.evaluate(scope) if self.right else None
        return compare(self.op, left, right, ignore_case=self.ignore_case)

    def comparisons(self) -> Iterator["Comparison"]:
        yield self

    def expressions(self) -> Iterator[Expression]:
        # Asking whether a value exists tolerates its absence, just as `first` does.
        yield FirstExpression(first=[self.left]) if self.op == "exists" else self.left
        if self.right:
            yield self.right

    def __str__(self) -> str:
        right = f" {describe(self.right)}" if self.right else ""
        return f"{describe(self.left)} {COMPARATORS[self.op].wording}{right}"


class AllOf(Model):
    """Stops at the first that does not hold."""

    all: list["Condition"] = Field(min_length=1)

    def holds(self, scope: Scope) -> bool:
        return all(condition.holds(scope) for condition in self.all)

    def comparisons(self) -> Iterator[Comparison]:
        for condition in self.all:
            yield from condition.comparisons()

    def __str__(self) -> str:
        return f"({' and '.join(map(str, self.all))})"


class AnyOf(Model):
    """Stops at the first that holds."""

    any: list["Condition"] = Field(min_length=1)

    def holds(self, scope: Scope) -> bool:
        return any(condition.holds(scope) for condition in self.any)

    def comparisons(self) -> Iterator[Comparison]:
        for condition in self.any:
            yield from condition.comparisons()

    def __str__(self) -> str:
        return f"({' or '.join(map(str, self.any))})"


class Not(Model):
    not_: "Condition" = Field(alias="not")

    def holds(self, scope: Scope) -> bool:
        return not self.not_.holds(scope)

    def comparisons(self) -> Iterator[Comparison]:
        return self.not_.comparisons()

    def __str__(self) -> str:
        return f"not ({self.not_})"


Condition: TypeAlias = Annotated[
    Annotated[Comparison, Tag("<op>")]
    | Annotated[AllOf, Tag("<all>")]
    | Annotated[AnyOf, Tag("<any>")]
    | Annotated[Not, Tag("<not>")],
    Discriminator(
        tag_by_key("op", "all", "any", "not"),
        custom_error_type="condition_expected",
        custom_error_message="Should be a condition: an object with left, op and right, or all, any or not",
    ),
]
