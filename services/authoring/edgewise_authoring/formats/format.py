"""What every format provides."""

from collections.abc import Callable
from dataclasses import dataclass, field

from edgewise.models.workflows import Loss
from edgewise_authoring.formats.history import PastVersion
from edgewise_core.canvas import Canvas
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits


@dataclass(frozen=True, slots=True)
class Translation:
    canvas: Canvas
    """Its sub-workflow nodes name their workflows by the ids in the file."""
    origin_id: str | None = None
    losses: list[Loss] = field(default_factory=list)
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    """The values of the handles in the canvas, from `credentials.set_aside`."""
    history: list[PastVersion] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    recognises: Callable[[JsonObject], bool]
    translate: Callable[[JsonObject, Limits], Translation]
    """May raise pydantic's ValidationError, with locations in the file."""
    has_own_models: bool = False
    """Its nodes name the other tool's models."""
