"""What a pull or a push did."""

from pydantic import Field

from edgewise.models.common import Reply
from edgewise_core.canvas.diagnostics import Diagnostic


class Synced(Reply):
    id: str
    """A workflow's id, or `activity NAME`."""
    file: str | None
    state: str
    """`created`, `updated`, `unchanged`, `ahead`, `behind`, `archived`, `conflict` or `refused`."""
    detail: str = ""
    version: int | None = None
    is_published: bool = False
    """By this push."""
    errors: list[Diagnostic] = Field(default_factory=list)
    """Of a canvas that was saved as an invalid draft."""

    @property
    def has_failed(self) -> bool:
        return self.state in ("conflict", "refused")
