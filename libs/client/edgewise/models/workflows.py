"""Workflows and their versions."""

from uuid import UUID

from pydantic import ConfigDict, Field

from edgewise.models.common import Body, Label, OfLine, Pins, Prose, Reply, Timestamp, VersionNumber, example
from edgewise.models.examples import AGE_CHECK, REVIEW_NODES, REVIEW_RELATION, VERSION_INFO
from edgewise.models.reasoning import Suggestion
from edgewise.models.rollouts import Rollout
from edgewise_core.analysis.findings import Findings
from edgewise_core.canvas import Canvas, CanvasFields, Wording
from edgewise_core.canvas.diagnostics import Diagnostic
from edgewise_core.changes.merging.values import Resolution
from edgewise_core.values import JsonObject
from edgewise_core.values.model import is_none


class Authorship(Body):
    change_reason: Prose | None = None
    user_id: Label | None = None
    """Becomes `created_by`. The key that really wrote is recorded beside it."""
    base_version: VersionNumber | None = None
    """The version that this change was made from. If it is no longer the latest, the reply is 409."""
    query: Prose | None = None
    """The question that led to this change. It makes the version `rag_query_applied`."""


class Resolving(Body):
    resolutions: dict[str, Resolution] = Field(default_factory=dict)
    """By the `pointer` of each conflict: `"ours"`, `"theirs"`, or `{"value": …}`."""


class Mergeable(Resolving):
    merge: bool = False
    """If `base_version` is no longer the latest, merge this change, as `theirs`, with those made since."""


class CreateRequest(CanvasFields, Authorship):
    model_config = ConfigDict(extra="allow") | example(AGE_CHECK)

    auto_reason: bool = False
    """Add the compatible suggested edges at or above `min_confidence`, in the same version."""
    min_confidence: float = Field(default=0.7, ge=0, le=1)


class SaveRequest(Mergeable, CreateRequest):
    """A canvas field that is left out is kept as it is."""

    model_config = ConfigDict(extra="allow") | example(
        {"nodes": REVIEW_NODES, "edges": [], "auto_reason": True, "change_reason": "Analyze every clone"}
    )


class VersionInfo(Reply):
    model_config = example(VERSION_INFO)

    version_number: int
    created_at: Timestamp
    created_by: str
    """The request's `user_id` if it gave one, else the same as `written_by`."""
    written_by: str
    """The user or key that the request was authenticated as."""
    key_id: UUID | None
    change_reason: str | None
    change_type: str
    """`created`, `manual`, `auto_reasoned`, `import`, `restore`, `merge`, `branch` or `rag_query_applied`."""
    reasoner_confidence: float | None


class VersionMetadata(VersionInfo):
    model_config = example(VERSION_INFO | {"changed_by": "analyst"})

    changed_by: str
    """The same as `created_by`."""


class Relation(Reply):
    """An edge and its wording."""

    model_config = example(
        {"id": "e_5b1c9d2f", "source": "clone", "outcome": None, "target": "analyze"}
        | REVIEW_RELATION
        | {"metadata": {"requires_transformation": False}, "version": 2}
    )

    id: str
    source: str
    outcome: str | None
    target: str
    relation_type: str
    relation_label: str
    relation_wording: Wording
    metadata: JsonObject
    version: int
    """The version of the workflow that this was read from."""


class RelationUpdates(Reply):
    added: list[Relation] = Field(default_factory=list)
    removed: list[Relation] = Field(default_factory=list)
    modified: list[Relation] = Field(default_factory=list)


class RelationWording(Reply):
    source: str
    target: str
    relation_wording: Wording


class WorkflowVersion(OfLine):
    id: str
    """The same as `workflow_id`."""
    version: int
    canvas: Canvas
    version_info: VersionInfo
    diagnostics: list[Diagnostic]

    @property
    def is_valid(self) -> bool:
        return all(diagnostic.severity != "error" for diagnostic in self.diagnostics)


class Saved(Findings, WorkflowVersion):
    """The findings, suggestions and reasoning are filled in with `auto_reason`."""

    changed: bool
    """False if the canvas was already so, and no version was made."""
    relation_updates: RelationUpdates
    suggested_edges: list[Suggestion] = Field(default_factory=list)
    """The suggestions that were not added."""
    relation_wordings: list[RelationWording] = Field(default_factory=list)
    """The wording of every suggestion, added or not."""
    reasoning: str | None = None
    confidence: float | None = None


class Workflow(WorkflowVersion):
    """Its `pins` are those that a run of it gets; with `published`, those that it was published with."""

    latest_version: int
    published_version: int | None
    rollout: Rollout | None = Field(default=None, exclude_if=is_none)
    """The shadow or the canary beside the published version: now, or at `as_of`."""
    pins: Pins
    require_base_version: bool
    archived_at: Timestamp | None
    as_of_timestamp: Timestamp
    """The time that was asked for, else when this version was made."""
    relations: list[Relation]
    metadata: VersionMetadata


class WorkflowSummary(Reply):
    workflow_id: str
    name: str
    description: str
    domain: str
    tags: list[str]
    version: int
    published_version: int | None
    require_base_version: bool
    created_at: Timestamp
    updated_at: Timestamp
    archived_at: Timestamp | None
    archived_by: str | None


class Loss(Reply):
    """Something in an imported file that did not carry over as it was."""

    node_id: str | None = None
    code: str
    message: str


class Imported(Saved):
    format: str
    losses: list[Loss]
    services: dict[str, str] = Field(default_factory=dict)
    """For a DMN file: the workflow id of each decision service, by name."""


class Inspection(Reply):
    """What a file holds. Nothing is stored."""

    model_config = example({"format": "lemon", "name": "Loan", "origin_id": "wf_1", "calls": ["wf_2"]})

    format: str
    name: str
    origin_id: str | None
    """The id that the workflow has in the file."""
    calls: list[str]
    """The ids of its sub-workflows, or of the DMN models that it imports. They are best imported first."""
