from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language.comparisons import COMPARATORS, compare
from edgewise_core.language.conditions import Comparison
from edgewise_core.language.expressions import Expression, MissingValue, Scope, ValueExpression
from edgewise_core.nodes.declaration import Finished, Moment, NodeType, PureConfig
from edgewise_core.values import Json, JsonObject, NodeFailure, canonical, is_number, preview
from edgewise_core.values.model import Model, one_of
from edgewise_core.values.paths import MISSING, NotationError, Part, Path, follow


class _Keyed(Model):
    key: str = ""
    """A part of the item, as in `size`, `author.name` or `["due date"]`. By default, the item itself."""
    ignore_case: bool = False
    """Text is lower-cased first."""

    @model_validator(mode="after")
    def _check_key(self) -> Self:
        _ = self.parts
        return self

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        try:
            return Path.parse(f"input{'.' if self.key[:1] not in ('', '[') else ''}{self.key}").parts
        except NotationError:
            raise ValueError(f'{preview(self.key)} is not a key such as size, a.b or ["any name"]') from None

    def value_in(self, item: Json) -> Json:
        if (value := follow(item, self.parts)) is MISSING:
            raise MissingValue(f"The key {self.key} of the item {preview(item)}")
        return value


class ItemTest(_Keyed):
    op: Annotated[str, one_of(COMPARATORS)]
    """As in a condition."""
    value: Expression | None = None
    """The right side."""
    negate: bool = False
    """An item passes if the comparison does not hold."""

    @model_validator(mode="after")
    def _check_value(self) -> Self:
        if COMPARATORS[self.op].takes_right == (self.value is None):
            raise ValueError(f"{self.op} {'needs a' if self.value is None else 'takes no'} value")
        Comparison(left=ValueExpression(value=None), op=self.op, right=self.value)  # checks a pattern
        return self

    def holds(self, item: Json, right: Json) -> bool:
        if self.op == "exists":
            return (follow(item, self.parts) is not MISSING) != self.negate
        return compare(self.op, self.value_in(item), right, ignore_case=self.ignore_case) != self.negate


class SortOrder(_Keyed):
    descending: bool = False
    """The largest comes first."""

    def applied_to(self, items: list[Json]) -> list[Json]:
        keys = list(map(self.value_in, items))
        for key in keys:
            if not (is_number(key) == is_number(keys[0]) and (is_number(key) or isinstance(key, str))):
                found = " and ".join(dict.fromkeys(map(preview, (keys[0], key))))
                raise NodeFailure("wrong_type", f"Sorting needs all numbers or all text, but got {found}.")
        if self.ignore_case:
            keys = [key.lower() if isinstance(key, str) else key for key in keys]
        return [items[i] for i in sorted(range(len(items)), key=keys.__getitem__, reverse=self.descending)]


class ListOperation(PureConfig):
    filters: list[ItemTest] = Field(default_factory=list, max_length=100)
    """Tests that an item must pass."""
    match: Literal["all", "any"] = "all"
    """How many of them."""
    unique: bool = False
    """Of items that are the same, only the first is kept."""
    sort: list[SortOrder] = Field(default_factory=list, max_length=10)
    """The first order decides, and later ones break ties. Items that still tie keep their order."""

    wrap: bool = False
    """Null counts as an empty list, and anything else that is no list as a list of one."""

    def ports(self, declared: Ports) -> Ports:
        anything = {"items": declared.inputs["items"].model_copy(update={"type": "any"})} if self.wrap else {}
        return Ports(inputs=declared.inputs | anything, outputs=declared.outputs)

    def expressions(self) -> Iterator[tuple[Moment, Expression]]:
        yield from (("start", test.value) for test in self.filters if test.value)

    def run(self, inputs: JsonObject, scope: Scope) -> Finished:
        items = inputs["items"]
        if self.wrap and not isinstance(items, list):
            items = [] if items is None else [items]
        if not isinstance(items, list):
            raise NodeFailure("wrong_type", f"The items should be a list, but are {preview(items)}.")
        if tests := [(test, test.value and test.value.evaluate(scope)) for test in self.filters]:
            enough = all if self.match == "all" else any
            items = [item for item in items if enough(test.holds(item, right) for test, right in tests)]
        if self.unique:
            firsts: JsonObject = {}
            for item in items:
                firsts.setdefault(canonical(item), item)
            items = list(firsts.values())
        for order in reversed(self.sort):
            items = order.applied_to(items)
        items = items[_count(inputs, "offset") :][: _count(inputs, "limit")]
        first, last = (items[0], items[-1]) if items else (None, None)
        return Finished({"result": items, "first": first, "last": last, "count": len(items)})


def _count(inputs: JsonObject, name: str) -> int | None:
    count = inputs.get(name)
    if count is not None and not (is_number(count) and count >= 0 and count == int(count)):
        raise NodeFailure(
            "wrong_type", f"The {name} should be a whole number from 0, but is {preview(count)}."
        )
    return None if count is None else int(count)


_COUNT = {"type": "integer", "minimum": 0}

LIST_OPERATOR = NodeType(
    "list_operator",
    "List operator",
    "Filters a list, drops repeats, sorts it and takes a part of it, in that order.",
    "step",
    ListOperation,
    Ports(
        inputs={
            "items": Port(type="array", required=True, description="The list to work on"),
            "offset": Port(type=_COUNT, description="How many items to pass over"),
            "limit": Port(type=_COUNT, description="How many items to keep at most"),
        },
        outputs={
            "result": Port(type="array", description="The items that are left"),
            "first": Port(description="The first of them, or null"),
            "last": Port(description="The last of them, or null"),
            "count": Port(type="integer", description="How many are left"),
        },
    ),
)
