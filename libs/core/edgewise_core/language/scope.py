"""What an expression sees as it is evaluated."""

from dataclasses import dataclass, field
from typing import Protocol

from edgewise_core.language.tables.firing import Firing
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Meter
from edgewise_core.values.paths import Path, follow

REVISION = 1
"""Of the walk's behaviour. Every new run gets this one. A change that would alter a replay raises it."""


class Scope(Protocol):
    """What one node can see."""

    @property
    def meter(self) -> Meter: ...

    @property
    def is_binary(self) -> bool:
        """Whether it calculates in IEEE doubles, and not in decimals."""

    @property
    def revision(self) -> int: ...

    @property
    def errors(self) -> list[str]:
        """Where lenient formulas list the errors that became null."""

    @property
    def firings(self) -> list[Firing]:
        """Where tables say which rules fired."""

    def read(self, path: Path) -> Json:
        """The value at a path, or MISSING."""


@dataclass(frozen=True, slots=True)
class Given:
    """A scope outside any run."""

    roots: JsonObject = field(default_factory=dict)
    """As in `{"input": {"age": 40}}`."""
    is_binary: bool = False
    meter: Meter = field(default_factory=lambda: Meter(Limits()))
    revision: int = REVISION
    errors: list[str] = field(default_factory=list)
    firings: list[Firing] = field(default_factory=list)

    def read(self, path: Path) -> Json:
        return follow(self.roots, (path.root, *path.parts))


@dataclass(frozen=True)
class SecretHandle:
    """Stands for a secret until an effect opens it."""

    secret: str
