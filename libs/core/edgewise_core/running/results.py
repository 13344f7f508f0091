"""What passes between the walk and whatever drives it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from edgewise_core.analysis.flow import Flow
from edgewise_core.language.tables.firing import Firing
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.declaration import Finished
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.paths import Path


class StepKey(NamedTuple):
    """Names a step by where it is, never by when it ran, so that a replay finds its result."""

    calls: tuple[str, ...]
    """The sub-workflow nodes that lead to it, outermost first."""
    node_id: str
    rounds: tuple[int, ...] = ()
    """Its round in each container around it, outermost first."""


@dataclass(frozen=True, slots=True)
class Effect:
    """Work that the driver must do, and report with `Walk.settle`."""

    key: StepKey
    node: TypedNode
    flow: Flow
    """The workflow that the node is in."""
    inputs: JsonObject


@dataclass(frozen=True, slots=True)
class Failed:
    code: str
    message: str
    node_id: str | None = None


@dataclass(slots=True)
class Succeeded:
    outcome: str
    output: JsonObject
    remembered: JsonObject = field(default_factory=dict)
    """The state that the conversation's next run starts from."""
    writes: list[tuple[Path, Json]] = field(default_factory=list, compare=False)
    """The writes that made it, in order."""


class RuleKey(NamedTuple):
    calls: tuple[str, ...]
    node_id: str
    rule_id: str | None
    """None for the times that no rule fired."""


@dataclass(slots=True)
class Ending:
    result: Succeeded | Failed | None
    """None if the run was cancelled."""
    path: list[str]
    """The top-level nodes that ran, in the fixed order."""
    fired: Mapping[RuleKey, int] = field(default_factory=dict)
    """How often each rule of a decision table fired."""


class Observer(Protocol):
    """Is told of each step as the walk comes to it."""

    def began(self, key: StepKey, node: TypedNode, inputs: JsonObject | None) -> None:
        """`inputs` is None if they could not be read."""

    def consulted(self, key: StepKey, firings: Sequence[Firing]) -> None:
        """For a step that has used decision tables, just before it ends."""

    def ended(self, key: StepKey, result: Finished | Failed | None) -> None:
        """`result` is None if it is no longer wanted."""

    def skipped(self, key: StepKey, node: TypedNode) -> None: ...
