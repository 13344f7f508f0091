"""DMN's item definitions: named types, with the values that they allow."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, Field

from edgewise_core.language.operators.standard import BUILT_IN_KINDS
from edgewise_core.language.types import ANY, Type, list_of
from edgewise_core.values.model import Model, is_empty, is_none

LONGEST_CHAIN = 8
"""Of types that are each defined as the next. A check goes down the chain at each level of a value."""
_DEEPEST = 16


class Item(Model):
    type: str | None = Field(default=None, exclude_if=is_none)
    """A type of FEEL, or another item's name."""
    fields: dict[str, "Item"] = Field(default_factory=dict, exclude_if=is_empty)
    allowed: str | None = Field(default=None, exclude_if=is_none)
    """Unary tests that a value must pass."""
    is_collection: bool = Field(default=False, exclude_if=is_empty)
    """A list, whose items the other settings describe."""

    def parts(self) -> Iterator["Item"]:
        yield self
        for each in self.fields.values():
            yield from each.parts()


def is_endless(name: str, types: Mapping[str, Item]) -> bool:
    """Whether a type is only defined by way of itself, or of too many others."""
    for _ in range(LONGEST_CHAIN + 1):
        if (item := types.get(name)) is None or item.fields or item.is_collection or item.type is None:
            return False
        name = item.type
    return True


def _without_endless(types: dict[str, Item]) -> dict[str, Item]:
    for name in types:
        if is_endless(name, types):
            raise ValueError(
                f"The type {name!r} is defined by itself, or through over {LONGEST_CHAIN} others"
            )
    return types


Items: TypeAlias = Annotated[dict[str, Item], AfterValidator(_without_endless)]


def needed_by(names: Iterable[str | None], types: Mapping[str, Item]) -> dict[str, Item]:
    """The definitions of these types, and of those that they refer to."""
    found: dict[str, Item] = {}
    pending = list(names)
    while pending:
        if (name := pending.pop()) is not None and name in types and name not in found:
            found[name] = types[name]
            pending += (part.type for part in types[name].parts())
    return dict(sorted(found.items()))


def structures(types: Mapping[str, Item]) -> dict[str, Type]:
    """For `instance of`, which does not look at allowed values."""
    done: dict[tuple[str, int], Type] = {}

    def structure(item: Item, depth: int) -> Type:
        if depth > _DEEPEST:
            return ANY
        if item.fields:
            fields = {name: structure(each, depth + 1) for name, each in item.fields.items()}
            one = Type(frozenset({"context"}), fields=fields, others=ANY)
        elif item.type and item.type in types:
            if (item.type, depth) not in done:
                done[item.type, depth] = structure(types[item.type], depth + 1)
            one = done[item.type, depth]
        else:
            one = Type(BUILT_IN_KINDS.get(item.type or "", frozenset()))
        return list_of(one) if item.is_collection else one

    return {name: structure(item, 0) for name, item in types.items()}
