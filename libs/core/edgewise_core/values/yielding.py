"""Lets whoever runs a long computation interrupt it. The core only says when that is safe."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

_Item = TypeVar("_Item")

ON_YIELD: ContextVar[Callable[[], None] | None] = ContextVar("on_yield", default=None)


def give_way() -> None:
    """Call it every fraction of a millisecond."""
    if on_yield := ON_YIELD.get():
        on_yield()


def giving_way(items: Iterable[_Item], every: int = 1) -> Iterator[_Item]:
    for count, item in enumerate(items):
        if not count % every:
            give_way()
        yield item
