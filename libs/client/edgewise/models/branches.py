"""Branches and merges."""

from edgewise.models.common import Body, Reply, Timestamp, VersionNumber, example
from edgewise.models.workflows import Authorship, Resolving
from edgewise_core.values.lines import BranchName


class BranchRequest(Body):
    model_config = example({"name": "stricter"})

    name: BranchName
    from_version: VersionNumber | None = None
    """Of the main line. By default, the latest."""


class Branch(Reply):
    workflow_id: str
    name: str
    version: int
    """Its latest. A branch counts its own versions."""
    main_version: int
    """The version of the main line that it has caught up with."""
    is_behind: bool
    """The main line has later versions."""
    has_changes: bool
    """It has edits that are not merged."""
    created_at: Timestamp
    created_by: str
    updated_at: Timestamp


class UpdateRequest(Authorship, Resolving):
    model_config = example({"change_reason": "Take up the new fee"})

    force: bool = False
    """Merge even if the result has errors that neither side has. It is then a draft."""


class MergeRequest(UpdateRequest):
    model_config = example({"branch": "stricter"})

    branch: BranchName
    branch_version: VersionNumber | None = None
    """If it is no longer the branch's latest, the reply is 409."""
