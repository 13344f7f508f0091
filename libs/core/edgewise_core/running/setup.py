from pydantic import BaseModel, Field

from edgewise_core.canvas.context import RunContext
from edgewise_core.running.stand_ins import StandIn
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits
from edgewise_core.values.model import is_empty


class Setup(BaseModel, frozen=True):
    """What a run begins with, besides its program and its inputs. It is stored, so it may only grow."""

    context: RunContext
    limits: Limits
    revision: int = 0
    """The behaviour that the run began under, and is replayed under. Release 0.1.0 stored none."""
    has_binary_canvas: bool = Field(default=False, exclude_if=is_empty)
    """For the run's record, which is shown without its canvas."""
    remembered: JsonObject = Field(default_factory=dict, exclude_if=is_empty)
    """The state that the conversation's last run left."""
    starts_paused: bool = Field(default=False, exclude_if=is_empty)
    is_dry: bool = Field(default=False, exclude_if=is_empty)
    stand_ins: dict[str, StandIn] = Field(default_factory=dict, exclude_if=is_empty)
