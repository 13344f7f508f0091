"""Questions about workflows."""

from decimal import Decimal
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from edgewise.models.common import (
    Body,
    Label,
    Moment,
    Notice,
    Paged,
    Prose,
    Reply,
    Timestamp,
    VersionNumber,
    example,
)
from edgewise.models.examples import REVIEW_RELATION, TIME
from edgewise.models.selections import Instant, Operator, Selection
from edgewise_core.canvas import RelationType, Wording
from edgewise_core.changes.fields import FieldChange
from edgewise_core.values import JsonObject
from edgewise_core.values.model import Name

SearchType: TypeAlias = Literal["edges", "entities", "workflows", "all"]
RankingProfile: TypeAlias = Literal["default", "semantic", "keywords", "confidence", "recent"]
Intent: TypeAlias = Literal[
    "select", "search", "neighbours", "path", "what_if", "changes", "mismatches", "containing", "list"
]
"""The last four are short for selections."""
Direction: TypeAlias = Literal["downstream", "upstream", "both"]
Action: TypeAlias = Literal["added", "removed", "modified"]


class Mention(Body):
    """A node, or a kind of node, that a question speaks of."""

    text: Prose = ""
    """A name as someone would type it, or a few words that describe the node."""
    node_ids: list[Name] = Field(default_factory=list, max_length=5000)
    """What the text was linked to, in a query on one workflow. If given, they are used as they are."""
    absent: bool = False
    """For `containing`: the workflow must not have it."""


_LongNumber: TypeAlias = SkipJsonSchema[Annotated[Decimal, Field(strict=True)]]


class Supposition(Body):
    """What is supposed of one input."""

    field: Label
    """Its path, as in `input.amount`."""
    op: Operator = "eq"
    value: bool | int | Annotated[float, Field(allow_inf_nan=False)] | _LongNumber | Prose

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.op != "eq" and isinstance(self.value, bool | str):
            raise ValueError("Only a number takes another op than eq")
        return self


class Plan(Body):
    """How a question is answered. A reply's plan can be changed and sent back."""

    intent: Intent = "search"
    select: Selection | None = None
    """For `select`, which it implies."""
    live: bool = False
    """Look at each workflow's published version instead of its latest. One that has none is left out."""
    suppose: list[Supposition] = Field(default_factory=list, max_length=10)
    """For `what_if`."""
    workflow_id: Name | None = None
    """Ask only this workflow, in a query on all."""
    mentions: list[Mention] = Field(default_factory=list, max_length=10)
    """One or more for `neighbours` and `containing`; the start and the end for `path`.

    For `changes` and `mismatches`, one is a node with its edges, and two are the edges between them.
    """
    needs: Literal["all", "any"] = "all"
    """For `containing`: how many of the mentions a workflow must have. It never has an absent one."""
    direction: Direction = "downstream"
    """For `neighbours` and `path`."""
    depth: int | None = Field(default=1, ge=1)
    """For `neighbours`: how many edges away to look. Null sets no limit."""
    asks_for: Literal["edges", "entities", "workflows"] | None = None
    """What the question says that it wants, as in "which edges". It narrows the `search_type` `all`."""
    relation_type: RelationType | None = None
    version: VersionNumber | None = None
    """The version to look at. For `changes`, the last version whose changes count."""
    since_version: int | None = Field(default=None, ge=0, lt=2**31)
    """For `changes`: only those of later versions count."""
    last_versions: int | None = Field(default=None, ge=1, lt=2**31)
    """For `changes`: only those of each workflow's newest versions count, this many."""
    since: Instant | None = None
    """For `changes`: only later ones count."""
    until: Instant | None = None
    """The time to look at. For `changes`, later ones do not count."""
    author: Label | None = None
    """For `changes`."""
    actions: list[Action] = Field(default_factory=list, max_length=3)
    """For `changes`: the kinds that count. With none, all do."""
    read_by: Literal["builtin", "model", "caller"] = "caller"
    matched_by: Literal["meaning", "words", "graph"] | None = None
    """Set in a reply."""

    @model_validator(mode="after")
    def _check_mentions(self) -> Self:
        if self.select and "intent" not in self.model_fields_set:
            self.intent = "select"
        if (self.intent == "select") != (self.select is not None):
            raise ValueError("The intent select needs `select`, and no other takes it")
        if self.intent == "what_if" and not self.suppose:
            raise ValueError("The intent what_if needs `suppose`")
        if self.intent == "path" and len(self.mentions) != 2:  # noqa: PLR2004
            raise ValueError("A path needs two mentions: its start and its end")
        if self.intent in ("neighbours", "containing") and not self.mentions:
            raise ValueError(f"The intent {self.intent} needs at least one mention")
        return self


class Question(Body):
    query: Prose = ""
    """Needed, unless `plan` has another intent than `search`."""
    plan: Plan | None = None
    """Skips the reading of `query`."""
    planner: Literal["auto", "builtin", "model"] = "builtin"
    """Who reads the question. With `auto`, a language model reads what the built-in reader cannot."""
    as_of: Moment | None = None
    relation_type: RelationType | None = None
    """Leaves out edges of other types."""
    confidence_floor: float = Field(default=0, ge=0, le=1)
    """Leaves out edges whose wording has a lower confidence."""
    top_k: int = Field(default=10, ge=1, le=200)
    cursor: str | None = Field(default=None, max_length=4000)
    """The `next_cursor` of the page before, with the same question."""
    ranking_profile: RankingProfile = "default"
    exact: bool = False
    """Compare the question with every fact, even where the vector index would be used."""
    include_reasoning: bool = False
    """Say with each result why it matched, and list the plan's `conditions`."""
    answer: bool = False
    """Also answer in a few sentences that cite the results."""

    @model_validator(mode="after")
    def _check_query(self) -> Self:
        if not self.query.strip() and (self.plan is None or self.plan.intent == "search"):
            raise ValueError("Give a query to search for, or a plan with another intent than search")
        return self


class LibraryQuery(Question):
    model_config = example({"query": "which workflow checks code quality", "search_type": "workflows"})

    search_type: SearchType = "all"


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


class FactChange(Reply):
    action: Action
    version: int
    changed_at: Timestamp
    changed_by: str
    fields: list[FieldChange] = Field(default_factory=list)
    """For a modification: the old and the new values, without credentials."""


class FactPublication(Reply):
    published_at: Timestamp
    published_by: str


class FactRollout(Reply):
    """A version on trial beside the live one."""

    version: int
    share: float
    """Of the runs, which it answers. A shadow has 0."""
    started_at: Timestamp
    started_by: str


class FactRun(Reply):
    id: str
    status: str
    outcome: str | None
    started_at: Timestamp
    started_by: str


class _Result(Reply):
    id: str
    workflow_id: str
    workflow_name: str = ""
    version: int
    """A version in which it can be seen."""
    is_draft: bool = False
    """That version was not the published one, at the time that was asked about."""
    figure: float | None = None
    """What it was ranked by: a count, tokens, seconds or a share."""
    similarity_score: float
    """From 0 to 1. What a structural question asks for has 1."""
    created_at: Timestamp
    """Since when this has been as it is."""
    metadata: ResultMetadata
    reasoning: str | None = None
    change: FactChange | None = None
    """Set if the question was about changes."""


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


class FoundRule(Reply):
    id: str
    text: str
    """Its cells in words, and its note."""


class NodeResult(_Result):
    kind: Literal["node"] = "node"
    name: str
    type: str
    description: str
    rules: list[FoundRule] = Field(default_factory=list)
    """Of a decision table: up to five that have the most of the question's words.

    For `what_if`, up to 20 that can fire.
    """
    outputs: JsonObject | None = None
    """For `what_if`: what a decision table gives, if that is certain."""


class WorkflowResult(_Result):
    kind: Literal["workflow"] = "workflow"
    name: str
    description: str
    publication: FactPublication | None = None
    """Set if publications were asked for."""
    rollout: FactRollout | None = None
    """The canary or shadow that was under way at the time that was asked about."""
    run: FactRun | None = None
    """Set if runs were asked for."""


class FieldResult(_Result):
    """An input, a variable of the state or an output. Its id is its path."""

    kind: Literal["field"] = "field"
    name: str
    description: str


Result: TypeAlias = Annotated[
    EdgeResult | NodeResult | WorkflowResult | FieldResult, Field(discriminator="kind")
]


class Tally(Reply):
    value: str
    count: int


class Alternative(Reply):
    """A plan that is near to a question that was not understood."""

    reading: str
    plan: Plan


class ConditionValue(Reply):
    path: list[str | int]
    """The keys and indexes that lead to it in the plan."""
    label: str
    kind: Literal["text", "number", "time"] = "text"
    choices: dict[str, str] = Field(default_factory=dict)
    """If it can only be one of a few values: each of them, with its words."""


class Condition(Reply):
    """A part of the plan. To correct the plan, remove the part or change a value, and send the plan back."""

    reading: str
    path: list[str | int]
    values: list[ConditionValue]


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


class Citation(Reply):
    number: int
    """As it stands in the text, in square brackets."""
    workflow_id: str
    version: int
    kind: str
    id: str


class WrittenAnswer(Reply):
    text: str
    citations: list[Citation]
    written_by: str
    """`model`, or `wording` if it was composed from the results' own words."""


class Answer(Paged):
    workflow_id: str | None = None
    query: str
    search_type: str
    version: int | None = None
    indexed_version: int | None = None
    """The workflow's newest version that can be searched."""
    plan: Plan
    reading: str = ""
    """The plan in words."""
    conditions: list[Condition] = Field(default_factory=list)
    """With `include_reasoning`."""
    unread: list[str] = Field(default_factory=list)
    """The words that kept the question from being understood. There are then no results."""
    alternatives: list[Alternative] = Field(default_factory=list)
    results: list[Result]
    tally: list[Tally] = Field(default_factory=list)
    """The commonest values first, and at most 200."""
    paths: list[Routes] = Field(default_factory=list)
    answer: WrittenAnswer | None = None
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
    """`loading`, `ready`, `unavailable`, or `failing` if a remote one worked before but does not now."""
    error: str | None = None


class IndexStatus(Reply):
    pending: int
    """How many of the tenant's versions are not yet searchable."""
    failing: list[IndexFailure]
    """Workflows that were set aside. They are tried again at growing intervals."""
    embedding_model: ModelStatus
