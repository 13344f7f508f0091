"""What the two kinds of tool have in common."""

from dataclasses import dataclass, field
from typing import Protocol

from edgewise_core.values import Json, JsonObject
from edgewise_executor.effects.call import EffectCall
from edgewise_platform.llm import Tool


@dataclass(frozen=True, slots=True)
class ToolResult:
    result: Json
    text: str
    files: list[JsonObject] = field(default_factory=list)


class Source(Protocol):
    """Its methods raise NodeFailure."""

    async def tools(self) -> list[Tool]: ...

    async def use(self, call: EffectCall, name: str, arguments: JsonObject) -> ToolResult:
        """`call` has the idempotency key of this one use."""

    async def aclose(self) -> None: ...
