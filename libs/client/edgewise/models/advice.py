"""Advice for a workflow's author: a review of the canvas, and what to add next."""

from typing import Literal, TypeAlias

from edgewise.models.common import OfLine, Reply
from edgewise_core.changes.editing.operations import Operation
from edgewise_core.language.expressions import Expression

FindingKind: TypeAlias = Literal["unapproved_output", "unguarded_call", "unread_result"]


class Precedent(Reply):
    """What the tenant's most similar workflows do at such a node."""

    workflows: int
    """How many of them have one."""
    avoiding: int
    """How many of those never have this finding at it."""
    examples: list[str]
    """The ids of up to three that avoid it, the most similar first."""
    message: str


class Remedy(Reply):
    description: str
    operations: list[Operation]
    """A batch of edits for the version that was reviewed. It adds no error."""


class ReviewFinding(Reply):
    id: str
    """The same in every version, for this kind and this node's id."""
    kind: FindingKind
    node_id: str
    message: str
    precedent: Precedent | None
    """Null if no other workflow has such a node."""
    repair: Remedy | None
    """Null if each repair that Edgewise knows would add an error."""


class CanvasReview(OfLine):
    version: int
    findings: list[ReviewFinding]
    """The gravest kind first."""
    more: int
    """How many further findings there are. They are listed as these are settled."""
    dismissed: list[str]
    """The ids of the findings that apply, but were dismissed."""


class NextNode(Reply):
    type: str
    confidence: float
    reason: str


class NextNodes(OfLine):
    version: int
    suggestions: list[NextNode]
    """Best first."""


class SuggestedSource(Reply):
    path: str
    formula: str
    """The path as a formula writes it."""
    expression: Expression
    """To bind. It has a default if there may be no value, and is wrapped as the input needs."""
    confidence: float
    reason: str


class SuggestedBindings(OfLine):
    version: int
    inputs: dict[str, list[SuggestedSource]]
    """For each declared input that its author has not bound, best first."""
    fields: list[SuggestedSource]
    """For the node's formulas, conditions and freely named inputs, best first."""
    operations: list[Operation]
    """A batch of edits that binds each unbound required input whose best source is likely."""
