"""Uploaded and generated files."""

from uuid import UUID

from pydantic import Field

from edgewise.models.common import Body, Reply, Timestamp, example
from edgewise_core.nodes.data.files import DEFAULT_LINK_SECONDS, LONGEST_LINK_SECONDS


class File(Reply):
    """To give a file to a run, pass this object, or its `file_id`, as an input."""

    file_id: UUID
    name: str
    media_type: str
    size: int
    """In bytes."""
    sha256: str
    run_id: UUID | None
    """The run that made it. Null for an upload."""
    created_at: Timestamp


class LinkRequest(Body):
    model_config = example({"expires_in": 600})

    expires_in: int = Field(default=DEFAULT_LINK_SECONDS, ge=1, le=LONGEST_LINK_SECONDS)
    """In seconds."""


class Link(Reply):
    url: str
    """Whoever has it can download the file, with no key."""
    expires_at: Timestamp
