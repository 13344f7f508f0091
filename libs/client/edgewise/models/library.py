"""Copying a workflow, deleting one for good, and what its imports lost."""

from pydantic import Field

from edgewise.models.common import Body, Reply, Timestamp, Title, example
from edgewise.models.workflows import Loss


class DuplicateRequest(Body):
    model_config = example({"name": "Age check for Spain"})

    name: Title | None = None
    """By default, the original's with "(copy)"."""


class DeletionRequest(Body):
    model_config = example({"force": False})

    force: bool = False
    """Even if other workflows call it."""


class Deletion(Reply):
    """What goes with a workflow, and what breaks without it."""

    versions: int = 0
    branches: int = 0
    is_published: bool = False
    runs: int = 0
    unfinished_runs: int = 0
    """They are cancelled."""
    triggers: int = 0
    callers: list[str] = Field(default_factory=list)
    """The workflows that call it in their latest version, their live one or one on trial."""
    calling_runs: int = 0
    """Runs of other workflows that had it as a sub-workflow. Their steps can no longer be read."""
    unfinished_calling_runs: int = 0
    """Until these have ended, it cannot be deleted."""


class PastImport(Reply):
    version: int
    format: str
    created_at: Timestamp
    created_by: str
    losses: list[Loss]
