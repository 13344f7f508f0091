"""Functions of lists. Positions count from 1, or from -1 at the end."""

import operator
from collections.abc import Callable, Hashable
from decimal import Decimal
from functools import cmp_to_key, partial, reduce
from typing import Any

from edgewise_core.language.kinds import Function, Value, identity, order, quoted
from edgewise_core.language.operators.modelling import ORDERED, Logic, Term, ordering
from edgewise_core.language.operators.table import Item, entry, free_of_charge
from edgewise_core.values.times import Undefined


def _index(items: list[Any], position: Decimal) -> int:
    if not 1 <= abs(place := int(position)) <= len(items):
        raise Undefined(f"names no position in a list of {len(items)}")
    return place - 1 if place > 0 else len(items) + place


def _asked(function: Function, *arguments: Value) -> bool:
    answer = function.call(*arguments)
    if not isinstance(answer, bool):
        raise Undefined(f"has a function that gives {quoted(answer)}, and not true or false")
    return answer


@entry("count", is_cheap=True, model=lambda logic, items: logic.measure(items, "list"))
def count(list_: list[Any]) -> int:
    """The number of items."""
    return len(list_)


def model_contains(logic: Logic, values: Term, sought: Term) -> Term | None:
    items = logic.items(values)
    return None if items is None else logic.some(*(logic.equal(item, sought) for item in items))


@entry("list contains", model=model_contains)
def list_contains(list_: list[Any], element: Any) -> bool:
    """Whether an item equals the element."""
    return identity(element) in map(identity, list_)


@entry("index of")
def index_of(list_: list[Any], match: Any) -> list[int]:
    """The positions of the items that equal the match."""
    sought = identity(match)
    return [position for position, item in enumerate(list_, start=1) if identity(item) == sought]


def _ordered(items: list[Item]) -> list[Item]:
    if not items:
        raise Undefined("needs an item")
    order(items[0], items[0])  # even a single item must be of a kind that has an order
    return items


def _model_extreme(beats: Callable[[Term, Term], Term], logic: Logic, values: Term) -> Term | None:
    if not (items := logic.items(values)):
        return None
    logic.only_if(logic.every(*(logic.is_a(item, *ORDERED, "null", "boolean") for item in items)))
    logic.fails_if(logic.no(logic.is_a(items[0], *ORDERED)))
    return reduce(lambda best, each: logic.choose(ordering(beats)(logic, each, best), each, best), items)


@entry("min", gathers=True, model=partial(_model_extreme, operator.lt))
def minimum(list_: list[Item]) -> Item:
    """The least of some numbers, texts, times or durations."""
    return min(_ordered(list_), key=cmp_to_key(order))


@entry("max", gathers=True, model=partial(_model_extreme, operator.gt))
def maximum(list_: list[Item]) -> Item:
    """The greatest of some numbers, texts, times or durations."""
    return max(_ordered(list_), key=cmp_to_key(order))


@entry("sublist")
def sublist(list_: list[Item], start_position: Decimal, length: Decimal | None = None) -> list[Item]:
    """The items from a position on, and at most that many."""
    start = 0 if not list_ and start_position == 1 else _index(list_, start_position)
    if length is not None and length < 0:
        raise Undefined("needs a length from 0")
    return list_[start:] if length is None else list_[start : start + int(length)]


@entry("append")
def appended(list_: list[Item], *items: Item) -> list[Item]:
    """With more items at the end."""
    return [*list_, *items]


@entry("concatenate")
def concatenated(list_: list[Item], *lists: list[Item]) -> list[Item]:
    """The items of several lists, in order."""
    return [item for each in (list_, *lists) for item in each]


@entry("insert before")
def inserted(list_: list[Item], position: Decimal, newItem: Item) -> list[Item]:  # noqa: N803 - the standard's name
    """With an item put in at a position."""
    index = _index(list_, position)
    return [*list_[:index], newItem, *list_[index:]]


@entry("remove")
def removed(list_: list[Item], position: Decimal) -> list[Item]:
    """Without the item at a position."""
    index = _index(list_, position)
    return list_[:index] + list_[index + 1 :]


@entry("list replace")
def replaced_at(list_: list[Item], position: Decimal, newItem: Item) -> list[Item]:  # noqa: N803 - as above
    """With another item at a position."""
    index = _index(list_, position)
    return [*list_[:index], newItem, *list_[index + 1 :]]


@entry("list replace")
def replaced_where(list_: list[Item], match: Function, newItem: Item) -> list[Item]:  # noqa: N803 - as above
    """With another item wherever `match(item, newItem)` is true."""
    return [newItem if _asked(match, item, newItem) else item for item in list_]


@entry("reverse")
def in_reverse(list_: list[Item]) -> list[Item]:
    """In the opposite order."""
    return list_[::-1]


@entry("distinct values")
def distinct_values(list_: list[Item]) -> list[Item]:
    """The first of each set of equal items."""
    firsts: dict[Hashable, Item] = {}
    for item in list_:
        firsts.setdefault(identity(item), item)
    return list(firsts.values())


@entry("union")
def united(list_: list[Item], *lists: list[Item]) -> list[Item]:
    """The items of several lists, without repeats."""
    return distinct_values(concatenated(list_, *lists))


@entry("flatten")
def flattened(list_: list[Any]) -> list[Any]:
    """With each inner list replaced by its items, at any depth."""
    return [leaf for item in list_ for leaf in (flattened(item) if isinstance(item, list) else [item])]


@entry("sort")
def in_order(
    list_: list[Item], precedes: Function | None = None, *, spend: Callable[[int], None] = free_of_charge
) -> list[Item]:
    """In rising order, or with `a` before `b` wherever `precedes(a, b)` is true."""
    spend(3 * len(list_) * len(list_).bit_length())
    if precedes is None:
        return sorted(list_, key=cmp_to_key(order))
    return sorted(list_, key=cmp_to_key(lambda a, b: -_asked(precedes, a, b)))
