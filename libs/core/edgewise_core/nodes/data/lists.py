from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language import tree as t
from edgewise_core.language.conditions import COMPARATORS, Comparison, comparison
from edgewise_core.language.expressions import Expression, ValueExpression
from edgewise_core.language.operators.table import entry
from edgewise_core.nodes.declaration import Meaning, Moment, NodeType, PureConfig
from edgewise_core.values import Json, JsonObject, MissingValue, NodeFailure, canonical, is_number, preview
from edgewise_core.values.model import Model, one_of
from edgewise_core.values.numbers import exact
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

    def lowered(self, right: t.Tree) -> t.Tree:
        part = t.Apply("node:part of item", (t.Name("item"),), {"key": self.key, "parts": list(self.parts)})
        holds = comparison(self.op, part, right, ignore_case=self.ignore_case)
        return t.Apply("not", (holds,)) if self.negate else holds


class SortOrder(_Keyed):
    descending: bool = False
    """The largest comes first."""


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

    def meaning(self, inputs: Collection[str]) -> Meaning:
        names: list[tuple[str, t.Tree]] = [
            ("items", t.Apply("node:items", (t.Name("items"),), {"wrap": self.wrap}))
        ]
        items: t.Tree = t.Name("items")
        if self.filters:  # each right side is read once, even if there is no item
            names += ((f"value {n}", test.value.tree) for n, test in enumerate(self.filters) if test.value)
            tests = tuple(test.lowered(t.Name(f"value {n}")) for n, test in enumerate(self.filters))
            items = t.For(
                (("item", items),), t.Name("item"), t.And(tests) if self.match == "all" else t.Or(tests)
            )
        counts = (t.Name(name) if name in inputs else t.NULL for name in ("offset", "limit"))
        orders = [order.model_dump() | {"parts": list(order.parts)} for order in self.sort]
        return Meaning(
            t.Let(
                tuple(names),
                t.Apply("node:select", (items, *counts), {"unique": self.unique, "sort": orders}),
            )
        )


@entry("node:items")
def listed(items: Any, *, wrap: bool) -> list[Any]:
    """The list to work on."""
    if isinstance(items, list):
        return items
    if not wrap:
        raise NodeFailure("wrong_type", f"The items should be a list, but are {preview(items)}.")
    return [] if items is None else [items]


@entry("node:part of item")
def part_of_item(item: Any, *, key: str, parts: list[Part]) -> Any:
    """What a test or an order looks at."""
    if (value := follow(item, parts)) is MISSING:
        raise MissingValue(f"The key {key} of the item {preview(item)}")
    return value


@entry("node:select")
def selected(items: Any, offset: Any, limit: Any, *, unique: bool, sort: list[JsonObject]) -> dict[str, Any]:
    """Drops repeats, sorts, and takes a part."""
    if unique:
        firsts: JsonObject = {}
        for item in items:
            firsts.setdefault(canonical(item), item)
        items = list(firsts.values())
    for order in reversed(sort):
        items = _in_order(items, **order)
    items = items[_count(offset, "offset") :][: _count(limit, "limit")]
    first, last = (items[0], items[-1]) if items else (None, None)
    return {"result": items, "first": first, "last": last, "count": len(items)}


def _in_order(
    items: list[Json], *, key: str, parts: list[Part], ignore_case: bool, descending: bool
) -> list[Json]:
    keys = [part_of_item(item, key=key, parts=parts) for item in items]
    for each in keys:
        if not (is_number(each) == is_number(keys[0]) and (is_number(each) or isinstance(each, str))):
            found = " and ".join(dict.fromkeys(map(preview, (keys[0], each))))
            raise NodeFailure("wrong_type", f"Sorting needs all numbers or all text, but got {found}.")
    keys = [exact(each) if is_number(each) else each.lower() if ignore_case else each for each in keys]
    return [items[i] for i in sorted(range(len(items)), key=keys.__getitem__, reverse=descending)]


def _count(count: Json, name: str) -> int | None:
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
