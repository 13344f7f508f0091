"""What every format provides."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from edgewise.formats.history import PastVersion
from edgewise.models.workflows import Loss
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
    imports: list[str] = field(default_factory=list)
    """The origin ids of the workflows that it copies from."""
    services: dict[str, Canvas] = field(default_factory=dict)
    """Further workflows, by name."""
    origin_version: int | None = None
    """The other tool's, if its calls can name one."""


def with_version(origin_id: str, version: int | None) -> str:
    """As a call names it, and as the workflow that it became remembers it."""
    return origin_id if version is None else f"{origin_id}@{version}"


def without_version(origin: str) -> str:
    return re.sub(r"@[0-9]+$", "", origin)


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    recognises: Callable[[JsonObject], bool]
    translate: Callable[[JsonObject, Limits], Translation]
    """May raise pydantic's ValidationError, with locations in the file."""
    has_own_models: bool = False
    """Its nodes name the other tool's models."""
