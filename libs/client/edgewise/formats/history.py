"""A workflow's versions, as a JSON export holds them."""

from datetime import UTC, datetime
from itertools import pairwise
from typing import Self

from pydantic import AwareDatetime, BaseModel, Field, model_validator

from edgewise.models.common import Label, Prose
from edgewise_core.canvas import Canvas

_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)


class PastVersion(BaseModel):
    created_at: AwareDatetime = Field(ge=_EARLIEST)
    created_by: Label
    change_type: Label
    change_reason: Prose | None = None
    query: Prose | None = None
    reasoner_confidence: float | None = Field(default=None, ge=0, le=1)
    canvas: Canvas | None = None
    """None for the last, which is the file's own canvas."""


class History(BaseModel):
    history: list[PastVersion] = Field(default_factory=list)
    """Oldest first."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for number, (earlier, later) in enumerate(pairwise(self.history), start=1):
            if earlier.canvas is None:
                raise ValueError(f"Version {number} of the history has no canvas")
            if earlier.created_at >= later.created_at:
                raise ValueError(f"Version {number + 1} of the history is not later than version {number}")
        return self
