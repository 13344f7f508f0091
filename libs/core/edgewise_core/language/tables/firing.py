"""What came of consulting a table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from edgewise_core.language import tree as t
from edgewise_core.language.kinds import Value


class Miss(NamedTuple):
    """A rule that did not match."""

    row: t.Row
    columns: list[int]
    """Those whose cells the values do not pass."""


@dataclass(slots=True)
class Firing:
    table: t.Table
    values: list[Value]
    """Of the input columns."""
    fired: list[t.Row]
    """In rule order. If they conflict, all that matched."""
    nearest: Callable[[], Miss | None] | None = None
    """If none fired. It takes a search, so it is left to whoever wants to know."""
