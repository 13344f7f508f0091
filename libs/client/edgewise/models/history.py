"""A workflow's past: its changes, its edges' own histories, and what was published."""

from typing import Self
from uuid import UUID

from pydantic import Field, field_validator, model_validator

from edgewise.models.common import Body, OfLine, Paged, Pins, Prose, Reply, Timestamp, VersionNumber, example
from edgewise.models.examples import TIME
from edgewise.models.rollouts import Rollout
from edgewise.models.workflows import Authorship, Mergeable
from edgewise_core.changes.diff import CanvasDiff
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.model import Name, is_none


class ChangeCounts(Reply):
    nodes_added: int
    nodes_removed: int
    nodes_modified: int
    edges_added: int
    edges_removed: int
    edges_modified: int


class Change(Reply):
    version: int
    type: str
    """The version's `change_type`."""
    timestamp: Timestamp
    user: str
    written_by: str
    key_id: UUID | None
    reason: str | None
    summary: str
    changes: ChangeCounts
    reasoner_confidence: float | None
    reasoning: str | None = None
    query: str | None = None
    """The question that led to this change."""
    restored_from: int | None = None
    merged_branch: str | None = Field(default=None, exclude_if=is_none)
    merged_version: int | None = Field(default=None, exclude_if=is_none)
    """For a merge, or the start of a branch: the version of `merged_branch` that it took in."""


class VersionEvent(OfLine, Change):
    pass


class Changelog(OfLine, Paged):
    total_versions: int
    changes: list[Change]


class Diff(OfLine, CanvasDiff):
    from_branch: str | None = Field(default=None, exclude_if=is_none)
    """`main`, if a branch is compared with a version of the main line."""
    from_version: int
    to_version: int


class RestoreRequest(Authorship, Mergeable):
    model_config = example({"version": 1, "change_reason": "The new limit was too strict"})

    version: VersionNumber
    force: bool = False
    """Save it even if the merge gives it errors."""


class PublishRequest(Body):
    model_config = example({"version": 1, "reason": "Approved by the credit committee"})

    version: VersionNumber
    reason: Prose | None = None
    renew_pins: bool = False
    """Pin the sub-workflows and activities as they are now, even if the version was live with others."""
    force: bool = False
    """Publish it even if it lacks changes that are live."""
    replaces: int | None = Field(default=None, ge=0)
    """The `number` of the publication that must be the live one, or 0 if there must be none."""
    pins: Pins | None = None
    """The pins that you reviewed, from a check. If it would now get others, the reply is 409."""
    shadow: bool = False
    """Do not make it live, but compare it with the live version on every run. It calls nothing."""
    share: float | None = Field(default=None, gt=0, lt=1)
    """Let it answer only this share of the runs. The same `reference` always gets the same version."""

    @field_validator("share", mode="before")
    @classmethod
    def _explain_share(cls, share: object) -> object:
        if isinstance(share, int | float) and share >= 1:
            raise ValueError(
                "A share is below 1, such as 0.1 for 10%. For all the runs, promote or publish it"
            )
        return share

    @model_validator(mode="after")
    def _check_rollout(self) -> Self:
        if self.shadow and self.share:
            raise ValueError("A shadow answers no run, so give shadow or share, not both")
        return self


class Publication(Reply):
    model_config = example(
        {
            "workflow_id": "loan",
            "number": 1,
            "version": 3,
            "pins": {"workflows": {"affordability": 2}, "activities": {}},
            "published_at": TIME,
            "published_by": "analyst",
            "reason": "Approved by the credit committee",
        }
    )

    workflow_id: str
    number: int
    version: int
    pins: Pins
    published_at: Timestamp
    published_by: str
    key_id: UUID | None
    reason: str | None
    restored_from: int | None = None
    """For a rollback, the `number` of the publication whose version and pins it brought back."""
    rollout: Rollout | None = Field(default=None, exclude_if=is_none)
    """In the reply to a publish: the shadow or the canary beside it."""


class Publications(Paged):
    workflow_id: str
    items: list[Publication]


class RelationVersion(Reply):
    version_num: int
    """Counted for this edge alone."""
    workflow_version: int
    operation: str
    """`CREATE`, `UPDATE` or `DELETE`."""
    snapshot: JsonObject
    """The edge after this change; for a removal, as it last was."""
    fields_changed: list[str]
    changed_at: Timestamp
    changed_by: str
    change_type: str
    change_reason: str | None


class RelationHistory(OfLine, Paged):
    edge_id: str
    source: str
    target: str
    versions: list[RelationVersion]
    total_versions: int
    current_version: int


class RelationDiffRequest(Body):
    model_config = example({"edge_id": "edge_1", "from_version": 1, "to_version": 2})

    edge_id: Name
    from_version: VersionNumber
    """A `version_num` of the edge, not a version of the workflow."""
    to_version: VersionNumber


class OldAndNew(Reply):
    old: Json
    new: Json


class FieldDifferences(Reply):
    added_fields: JsonObject = Field(default_factory=dict)
    removed_fields: JsonObject = Field(default_factory=dict)
    modified_fields: dict[str, OldAndNew] = Field(default_factory=dict)


class TimelineEntry(Reply):
    version: int
    workflow_version: int
    confidence: float | None
    changed_at: Timestamp


class RelationDiff(Reply):
    edge_id: str
    workflow_id: str
    from_version: int
    to_version: int
    source: str
    target: str
    diff: FieldDifferences
    change_timeline: list[TimelineEntry]
    editors_involved: list[str]
