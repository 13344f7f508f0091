"""A node may compute on a reply that repeats a secret, if nothing that it gives depends on the secret.

So whatever reads one is computed twice, the second time with the secret disguised. A secret that passes
is still spelt as it came, and redaction finds it.
"""

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from edgewise_core.language.closures import Closure
from edgewise_core.language.scope import Scope
from edgewise_core.language.tables.firing import Firing
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.compiled import CompiledNode
from edgewise_core.values import Json, JsonObject, NodeFailure
from edgewise_core.values.meter import Meter
from edgewise_core.values.paths import MISSING, Path

_Given = TypeVar("_Given")


class Mask(Protocol):
    def finds(self, value: Json) -> bool: ...

    def disguised(self, value: Json) -> Json: ...

    def refusal(self, values: list[Json]) -> NodeFailure:
        """Names a secret that is in the values."""


class Masks(Protocol):
    def mask_for(self, written: Callable[[], Json]) -> Mask | None:
        """None if there is nothing to hide. A text that the author has `written` is no secret from them."""


@dataclass(slots=True)
class Seen:
    """A scope whose values pass through a function."""

    _scope: Scope
    _through: Callable[[Json], Json]
    meter: Meter
    errors: list[str] = field(default_factory=list)
    firings: list[Firing] = field(default_factory=list)

    @property
    def is_binary(self) -> bool:
        return self._scope.is_binary

    @property
    def revision(self) -> int:
        return self._scope.revision

    def read(self, path: Path) -> Json:
        return value if (value := self._scope.read(path)) is MISSING else self._through(value)


@dataclass(frozen=True, slots=True)
class Blinder:
    mask: Mask
    spare_meter: Meter
    """For the second computations, so that the run's own limits are what they would be without them."""

    def node(self, compiled: CompiledNode) -> CompiledNode:
        blind = copy(compiled)
        blind.inputs = [(name, self.closure(each)) for name, each in compiled.inputs]
        blind.writes = [(target, self.closure(each)) for target, each in compiled.writes]
        blind.collect, blind.while_, blind.until = (
            each and self.closure(each) for each in (compiled.collect, compiled.while_, compiled.until)
        )
        if run := compiled.run:
            blind.run = lambda inputs, scope: self._twice(lambda seen, given: run(given, seen), scope, inputs)
        return blind

    def closure(self, closure: Closure) -> Closure:
        return lambda scope, names: self._twice(closure, scope, names)

    def _twice(
        self, compute: Callable[[Scope, JsonObject], _Given], scope: Scope, names: JsonObject
    ) -> _Given:
        mask, read = self.mask, list(names.values())

        def noted(value: Json) -> Json:
            read.append(value)
            return value

        real = _attempt(compute, seen := Seen(scope, noted, scope.meter, scope.errors), dict(names))
        if not mask.finds(read):
            scope.firings.extend(seen.firings)
        else:
            disguised = {name: mask.disguised(value) for name, value in names.items()}
            decoy = _attempt(compute, blind := Seen(scope, mask.disguised, self.spare_meter), disguised)
            scope.firings.extend(_told(seen.firings, blind.firings))
            if mask.disguised(_gist(real)) != _gist(decoy):
                if isinstance(real, NodeFailure) and isinstance(decoy, NodeFailure):
                    raise NodeFailure(real.code, "The cause is [redacted], as it has a part of a secret.")
                raise mask.refusal(read)
        if isinstance(real, NodeFailure):
            raise real
        return real


def _told(real: list[Firing], decoys: list[Firing]) -> Iterator[Firing]:
    """As much of what tables did as does not depend on the secret."""
    for firing, decoy in zip(real, decoys, strict=False):
        if firing.table is not decoy.table or [row.id for row in firing.fired] != [
            row.id for row in decoy.fired
        ]:
            return
        pairs = zip(firing.values, decoy.values, strict=True)
        yield Firing(
            firing.table, [one if one == other else "[redacted]" for one, other in pairs], firing.fired
        )


def _attempt(
    compute: Callable[[Scope, JsonObject], _Given], scope: Scope, names: JsonObject
) -> _Given | NodeFailure:
    try:
        return compute(scope, names)
    except NodeFailure as failure:
        return failure


def _gist(given: Json) -> Json:
    if isinstance(given, NodeFailure):
        return [given.code, given.message]
    return [given.outcome, given.outputs] if isinstance(given, Finished) else [given]
