"""Edge suggestions."""

from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from edgewise.models.common import Body, Notice, Prose, Reply, Timestamp, VersionNumber, example
from edgewise.models.examples import REVIEW_NODES, REVIEW_RELATION
from edgewise.models.steps import UntimedStep
from edgewise_core.analysis.findings import Findings
from edgewise_core.canvas import CanvasFields, Wording
from edgewise_core.canvas.diagnostics import Diagnostic
from edgewise_core.changes.editing.operations import Operation
from edgewise_core.language.expressions import Expression
from edgewise_core.running.stand_ins import StandIn
from edgewise_core.values import JsonObject
from edgewise_core.values.model import Name

_MOST_VERDICTS = 1000


class DryRunOptions(Body):
    inputs: JsonObject = Field(default_factory=dict)
    stand_ins: dict[str, StandIn] = Field(default_factory=dict)
    """By node id, what an effect gives instead of a made-up result."""
    with_repairs: bool = False
    """Apply the repairs too."""


class ReasonOptions(Body):
    goal: Prose = ""
    """What the workflow is for, best with its steps in order. By default, the canvas's description."""
    node_id: str | None = None
    """Rank the alternatives for this node, instead of completing the whole canvas."""
    suggest: bool = True
    """With false, only the findings on the given edges."""
    use_history: bool = True
    """With false, nothing that was learnt from the tenant's workflows and feedback counts."""
    use_model: bool = True
    """With false, the language model is not asked."""
    topologies: int = Field(default=0, ge=0, le=8)
    """How many ways to complete the canvas to list, at most."""
    rank_by: Literal["time", "cost"] = "time"
    """The order of the topologies."""
    dry_run: DryRunOptions | None = None
    """Try the canvas with the reply's `operations` applied. No effect is carried out."""

    @model_validator(mode="after")
    def _check_topologies(self) -> Self:
        if self.topologies and (self.node_id is not None or not self.suggest):
            raise ValueError("topologies are completions of the whole canvas; leave out node_id and suggest")
        return self


class ReasonRequest(CanvasFields, ReasonOptions):
    model_config = ConfigDict(extra="forbid") | example({"nodes": REVIEW_NODES, "edges": []})


class StoredReasonRequest(ReasonOptions):
    model_config = example({"version": 1})

    version: VersionNumber | None = None


class EdgeRoute(Reply):
    source: str
    outcome: str | None
    target: str

    @property
    def route(self) -> tuple[str, str | None, str]:
        return self.source, self.outcome, self.target


class Suggestion(EdgeRoute):
    model_config = example(
        {
            "source": "clone",
            "outcome": None,
            "target": "analyze",
            "confidence": 0.98,
            "band": "perfect",
            "reason": "Clone has an output with the name and type that Analyze needs: path.",
            "bindings": {"path": {"path": "nodes.clone.path"}},
            "worded_by_model": False,
            **REVIEW_RELATION,
        }
    )

    confidence: float
    """The chance that the author wants this edge."""
    band: str
    """From 0.9 `perfect`, from 0.7 `good`, from 0.5 `possible`, and below that `poor`."""
    reason: str
    bindings: dict[str, Expression]
    """Inputs of the target that this edge would feed."""
    relation_type: str
    relation_label: str
    relation_wording: Wording
    worded_by_model: bool


class Repair(Reply):
    kind: str
    """`mapping`, `transformer`, `reversal` or `dependency`."""
    node_id: str
    """The node whose input, or way in, it mends."""
    input: str | None = None
    reason: str
    operations: list[Operation]
    """A batch for `POST /workflows/{id}/edits`, to follow the reply's own `operations`."""


class Topology(Reply):
    name: str
    """`suggested`, `parallel`, `sequential` or `variant`."""
    edges: list[EdgeRoute]
    operations: list[Operation]
    confidence: float
    """The mean over its edges."""
    seconds: float
    """Along its slowest route."""
    tokens: float
    """For one run, if the outcomes of each branch are equally likely."""
    unmeasured_nodes: list[str]
    """Effects of a type that has never run. They count as free."""
    errors: int
    """How many diagnostics would keep it from running."""


class DryRun(Reply):
    status: str
    """`succeeded`, `failed`, or `invalid` if the canvas could not start."""
    diagnostics: list[Diagnostic] = Field(default_factory=list)
    """Why it is invalid."""
    outcome: str | None = None
    output: JsonObject | None = None
    error: Notice | None = None
    path: list[str] = Field(default_factory=list)
    steps: list[UntimedStep] = Field(default_factory=list)
    steps_left_out: int = 0


class Reasoning(Findings, Reply):
    workflow_id: str | None = None
    suggested_edges: list[Suggestion] = Field(default_factory=list)
    operations: list[Operation] = Field(default_factory=list)
    """A batch that accepts the suggestions: all of them, or for one node the best way in and out."""
    repairs: list[Repair] = Field(default_factory=list)
    node_classes: dict[str, str] = Field(default_factory=dict)
    """By node: `generator`, `processor`, `sink` or `bypass`."""
    reasoning: str
    confidence: float
    """The mean over the suggestions; 0 if there are none."""
    engine: str = "ranker"
    """`llm` if the language model chose."""
    topologies: list[Topology] = Field(default_factory=list)
    dry_run: DryRun | None = None
    warnings: list[Notice] = Field(default_factory=list)


class JudgedEdge(Body):
    model_config = ConfigDict(extra="ignore")  # so that a suggestion can be sent back as it came

    source: Name
    target: Name


class Feedback(Body):
    model_config = example({"accepted": [{"source": "clone", "target": "analyze"}], "rejected": []})

    version: VersionNumber | None = None
    """The version that has the nodes. By default, the latest."""
    accepted: list[JudgedEdge] = Field(default_factory=list, max_length=_MOST_VERDICTS)
    rejected: list[JudgedEdge] = Field(default_factory=list, max_length=_MOST_VERDICTS)


class FeedbackRecorded(Reply):
    workflow_id: str
    accepted: int
    rejected: int


class Learnt(Reply):
    workflows: int
    edges: int
    learnt_at: Timestamp
