"""Lets whoever runs a long computation interrupt it. The core only says when that is safe."""

from collections.abc import Callable
from contextvars import ContextVar

ON_YIELD: ContextVar[Callable[[], None] | None] = ContextVar("on_yield", default=None)


def give_way() -> None:
    """Call it every fraction of a millisecond."""
    if on_yield := ON_YIELD.get():
        on_yield()
