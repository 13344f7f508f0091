"""Edge suggestions."""

from pydantic import ConfigDict, Field

from edgewise.models.common import Body, Prose, Reply, VersionNumber, example
from edgewise.models.examples import REVIEW_NODES, REVIEW_RELATION
from edgewise_core.canvas import CanvasFields, Wording
from edgewise_core.expressions import Expression
from edgewise_core.findings import Findings


class ReasonOptions(Body):
    goal: Prose = ""
    """What the workflow is for. Suggestions by port names and types do not depend on it."""
    node_id: str | None = None
    """Rank the alternatives for this node, instead of completing the whole canvas."""
    suggest: bool = True
    """With false, only the findings on the given edges."""


class ReasonRequest(CanvasFields, ReasonOptions):
    model_config = ConfigDict(extra="forbid") | example({"nodes": REVIEW_NODES, "edges": []})


class StoredReasonRequest(ReasonOptions):
    model_config = example({"version": 1})

    version: VersionNumber | None = None


class Suggestion(Reply):
    model_config = example(
        {
            "source": "clone",
            "outcome": None,
            "target": "analyze",
            "confidence": 0.98,
            "reason": "Clone has an output with the name and type that Analyze needs: path.",
            "bindings": {"path": {"path": "nodes.clone.path"}},
            **REVIEW_RELATION,
        }
    )

    source: str
    outcome: str | None
    target: str
    confidence: float
    """From 0.9: a direct match. From 0.7: a good one. From 0.5: for a person to confirm. Below: poor."""
    reason: str
    bindings: dict[str, Expression]
    """Inputs of the target that this edge would feed."""
    relation_type: str
    relation_label: str
    relation_wording: Wording

    @property
    def route(self) -> tuple[str, str | None, str]:
        return self.source, self.outcome, self.target


class Reasoning(Findings, Reply):
    workflow_id: str | None = None
    suggested_edges: list[Suggestion] = Field(default_factory=list)
    reasoning: str
    confidence: float
    """The mean over the suggestions; 0 if there are none."""
    engine: str = "ranker"
