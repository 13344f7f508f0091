"""What the handler of a node type is given, and what it must return."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias, TypeVar
from uuid import UUID

from edgewise_core.analysis.flow import Flow
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.declaration import Config, Finished
from edgewise_core.running.journal import Usage
from edgewise_core.running.results import StepKey
from edgewise_core.values import Json, JsonObject
from edgewise_executor.secrets.custody import Custody

_Config = TypeVar("_Config", bound=Config)


class Once(Protocol):
    async def __call__(self, name: str, work: Callable[[], Awaitable[Json]]) -> Json:
        """Does one part of an effect and stores its value, redacted. A repeat returns that value."""


@dataclass(frozen=True, slots=True)
class EffectCall:
    tenant_id: UUID
    run_id: UUID
    key: StepKey
    node: TypedNode
    flow: Flow
    """The workflow that the node is in, with its pinned catalog."""
    inputs: JsonObject
    """With their secrets opened. Whatever is shown of the result has them redacted."""
    secrets: Custody
    """A handler asks it before it sends inputs to a place that `built_in_sendings` does not know."""
    attempt: int
    idempotency_key: str
    """The same in every attempt, after a crash, and in a retry of the run."""
    once: Once
    stream: Callable[[str], None]
    """Sends a piece of provisional text to whoever follows the run."""
    revision: int
    """Of the behaviour that the run began under."""
    is_sensitive: bool = False
    """Its run has sensitive fields."""
    usage: Usage = field(default_factory=dict)
    """Add to it what is consumed. It is recorded even if the attempt fails."""
    notes: list[str] = field(default_factory=list)
    """Shown with the step."""

    def config(self, kind: type[_Config]) -> _Config:
        assert isinstance(self.node.config, kind)  # noqa: S101 - a handler serves the type that declares it
        return self.node.config


Handler: TypeAlias = Callable[[EffectCall], Awaitable[Finished]]
"""Raises NodeFailure, or TransientFailure if another attempt may succeed. It may be cancelled."""

Handlers: TypeAlias = Mapping[str, Handler]
"""By node type."""

TENANT_ACTIVITY = "*"
"""The key of the handler for all the activities that tenants declare."""
API_OPERATION = "openapi"
"""That of the handler for the operations of their OpenAPI documents."""
