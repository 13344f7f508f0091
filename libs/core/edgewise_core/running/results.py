"""What passes between the walk and whatever drives it."""

from dataclasses import dataclass
from typing import NamedTuple

from edgewise_core.catalog import TypedNode
from edgewise_core.values import JsonObject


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
    inputs: JsonObject


@dataclass(frozen=True, slots=True)
class Failed:
    code: str
    message: str
    node_id: str | None = None


@dataclass(frozen=True, slots=True)
class Succeeded:
    outcome: str
    output: JsonObject


@dataclass(frozen=True, slots=True)
class Ending:
    result: Succeeded | Failed
    path: list[str]
    """The top-level nodes that ran, in the fixed order."""
