"""A workflow's versions, as a JSON export holds them."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from itertools import pairwise
from typing import Self

from pydantic import AwareDatetime, BaseModel, Field, model_validator

from edgewise.models.common import Label, Prose
from edgewise.models.workflows import Authorship, Saved
from edgewise_authoring.tables import VersionRow
from edgewise_authoring.versions.writer import Cause, Writer
from edgewise_core.canvas import Canvas
from edgewise_platform.refusals import Invalid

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

    @classmethod
    def of(cls, row: VersionRow, canvas: Canvas | None) -> Self:
        return cls.model_validate(vars(row) | {"query": row.details.get("query"), "canvas": canvas})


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


async def replay(
    writer: Writer,
    history: list[PastVersion],
    latest: Canvas,
    relink: Callable[[Writer, Canvas], Awaitable[Canvas]],
) -> Saved:
    """Makes the versions of a new workflow, as they were made. Only `written_by` is the importer."""
    if history[-1].created_at > await writer.now():
        raise Invalid(
            "invalid_file", "The history has a version from the future. Check both servers' clocks."
        )
    for past in history:
        canvas = latest if past is history[-1] or past.canvas is None else await relink(writer, past.canvas)
        authorship = Authorship(user_id=past.created_by, change_reason=past.change_reason, query=past.query)
        cause = Cause(past.change_type, past.reasoner_confidence, made_at=past.created_at)
        saved = await writer.save(canvas, authorship, cause)
    return saved
