"""Questions about workflows."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from edgewise.models.common import Body, Moment, Notice, Prose, Reply, Timestamp, VersionNumber, example
from edgewise.models.examples import REVIEW_RELATION, TIME
from edgewise_core.canvas import RelationType, Wording
from edgewise_core.model import Name


class Question(Body):
    query: Prose = Field(min_length=1)
    as_of: Moment | None = None
    relation_type: RelationType | None = None
    """Leaves out edges of other types."""
    confidence_floor: float = Field(default=0, ge=0, le=1)
    """Leaves out edges whose wording has a lower confidence."""
    top_k: int = Field(default=10, ge=1, le=200)
    ranking_profile: Literal["default"] = "default"
    include_reasoning: bool = False
    """Say with each result why it matched."""


class LibraryQuery(Question):
    model_config = example({"query": "which workflow checks code quality", "search_type": "workflows"})

    search_type: Literal["edges", "entities", "workflows", "all"] = "all"


class WorkflowQuery(Question):
    model_config = example({"query": "where does the cloned code go", "search_type": "edges", "top_k": 5})

    search_type: Literal["edges", "entities", "all"] = "all"
    version: VersionNumber | None = None
    """Defaults to the latest."""
    find_paths: bool = False
    """Also list the routes from the results' nodes to `target_node_id`, else to the best result."""
    target_node_id: Name | None = None
    max_path_depth: int = Field(default=3, ge=1, le=20)


class ResultMetadata(Reply):
    source: str
    """As in `canvas://review:v3`."""
    tags: list[str]


class _Result(Reply):
    id: str
    workflow_id: str
    version: int
    similarity_score: float
    created_at: Timestamp
    """Since when this has been as it is."""
    metadata: ResultMetadata
    reasoning: str | None = None


class EdgeResult(_Result):
    model_config = example(
        {
            "kind": "edge",
            "id": "e_5b1c9d2f",
            "workflow_id": "review",
            "version": 2,
            "source_node_id": "clone",
            "source_name": "Clone",
            "outcome": None,
            "target_node_id": "analyze",
            "target_name": "Analyze",
            **REVIEW_RELATION,
            "similarity_score": 0.58,
            "confidence": 0.98,
            "created_at": TIME,
            "metadata": {"source": "canvas://review:v2", "tags": []},
        }
    )

    kind: Literal["edge"] = "edge"
    source_node_id: str
    source_name: str
    outcome: str | None
    target_node_id: str
    target_name: str
    relation_type: str
    relation_label: str
    relation_wording: Wording
    confidence: float


class NodeResult(_Result):
    kind: Literal["node"] = "node"
    name: str
    type: str
    description: str


class WorkflowResult(_Result):
    kind: Literal["workflow"] = "workflow"
    name: str
    description: str


Result: TypeAlias = Annotated[EdgeResult | NodeResult | WorkflowResult, Field(discriminator="kind")]


class Route(Reply):
    node_ids: list[str]
    relation_types: list[str]
    distance: int
    total_confidence: float
    """The product of its edges' confidences."""


class Routes(Reply):
    source_id: str
    target_id: str
    path_count: int
    shortest_distance: int
    paths_found: list[Route]


class Plan(Reply):
    """How the question was read."""

    intent: str = "search"
    matched_by: str
    """`meaning`, or `words` if the embedding model is not available."""


class Answer(Reply):
    workflow_id: str | None = None
    query: str
    search_type: str
    version: int | None = None
    indexed_version: int | None = None
    """The workflow's newest version that can be searched."""
    plan: Plan
    results: list[Result]
    paths: list[Routes] = Field(default_factory=list)
    total_count: int
    has_more: bool
    ranking_profile: str
    execution_time_ms: float
    warnings: list[Notice] = Field(default_factory=list)


class IndexFailure(Reply):
    workflow_id: str
    attempts: int
    error: str


class ModelStatus(Reply):
    name: str
    state: str
    """`loading`, `ready` or `unavailable`."""
    error: str | None = None


class IndexStatus(Reply):
    pending: int
    """How many of the tenant's versions are not yet searchable."""
    failing: list[IndexFailure]
    """Workflows that were set aside. They are tried again at growing intervals."""
    embedding_model: ModelStatus
