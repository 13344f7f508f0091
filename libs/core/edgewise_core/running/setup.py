from pydantic import BaseModel, Field

from edgewise_core.canvas.context import RunContext
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.data.code import CODE
from edgewise_core.running.stand_ins import StandIn
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits
from edgewise_core.values.model import is_empty

REVISION = 1
"""Of the walk's behaviour. Every new run gets this one. A change that would alter a replay raises it."""


class Setup(BaseModel, frozen=True):
    """What a run begins with, besides its program and its inputs. It is stored, so it may only grow."""

    context: RunContext
    limits: Limits
    revision: int = 0
    """The behaviour that the run began under, and is replayed under. Release 0.1.0 stored none."""
    remembered: JsonObject = Field(default_factory=dict, exclude_if=is_empty)
    """The state that the conversation's last run left."""
    starts_paused: bool = Field(default=False, exclude_if=is_empty)
    is_dry: bool = Field(default=False, exclude_if=is_empty)
    stand_ins: dict[str, StandIn] = Field(default_factory=dict, exclude_if=is_empty)
    runs_code: bool = Field(default=False, exclude_if=is_empty)
    """In a dry run, code that has no stand-in is really run. Not in a proof, nor in release 0.1.0."""

    def makes_up(self, node: TypedNode) -> bool:
        """Whether the node's result is a stand-in."""
        is_run = self.runs_code and node.type is CODE and node.id not in self.stand_ins
        return self.is_dry and node.is_effect and not is_run
