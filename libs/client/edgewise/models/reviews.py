"""Change requests, their comments and approvals, and the policy that demands one."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from edgewise.models.backtests import Shift
from edgewise.models.common import Body, Label, Pins, Prose, Reply, Timestamp, Title, example
from edgewise.models.history import Diff
from edgewise.models.proofs import CheckReport, Proof
from edgewise_core.values.lines import BranchName

RequestStatus: TypeAlias = Literal["open", "merged", "published", "closed"]


class ReviewPolicyRequest(Body):
    model_config = example({"require_approval": True})

    require_approval: bool
    """Nothing new goes live until someone other than its authors has approved it."""


class ReviewPolicy(Reply):
    workflow_id: str
    require_approval: bool


class NewChangeRequest(Body):
    model_config = example({"title": "Lower the limit to 0.3"})

    title: Title
    description: Prose = ""
    branch: BranchName | None = None
    """By default, it is about the latest version of the main line."""


class CommentRequest(Body):
    model_config = example({"text": "Does this cover joint applications?"})

    text: Annotated[Prose, Field(min_length=1)]
    pointer: Label | None = None
    """The place that it is about, such as `/nodes/low`."""


class ApprovalRequest(Body):
    model_config = example({"revision": "5b1c9d2f0e7a4c36b8d1f2a3c4e5d6f7"})

    revision: Label
    """The `revision` that you read. If the change is no longer that, the reply is 409."""


class Comment(Reply):
    number: int
    text: str
    pointer: str | None
    revision: str
    created_at: Timestamp
    created_by: str


class Approval(Reply):
    revision: str
    created_at: Timestamp
    created_by: str
    is_void: bool
    """The change has been edited since."""


class BacktestCounts(Reply):
    id: str
    """`GET /backtests/{id}` has the runs."""
    status: str
    total: int
    unchanged: int
    changed: int
    undetermined: int
    shifts: list[Shift]


class Evidence(Reply):
    gathered_at: Timestamp
    check: CheckReport | None = None
    """Its diagnostics, and how the workflow's rules and cases fare."""
    proof: Proof | None = None
    """Whether it can decide otherwise than the live version, and whether a run can fail."""
    backtest: BacktestCounts | None = None
    """Of the main line's latest runs."""
    missing: dict[str, str] = Field(default_factory=dict)
    """For each of the three that is null, the reason."""


class ChangeRequestSummary(Reply):
    workflow_id: str
    number: int
    title: str
    description: str
    branch: str | None
    status: str
    """`open`, `merged`, `published` or `closed`."""
    created_at: Timestamp
    created_by: str


class ChangeRequest(ChangeRequestSummary):
    version: int
    """The version under review: of the branch until that is merged, and otherwise of the main line."""
    revision: str
    """Names exactly what would go live: this version, with these `pins`."""
    pins: Pins
    live_pins: Pins | None
    is_behind: bool
    """The branch must be updated from the main line before it can be approved."""
    is_approved: bool
    authors: list[str]
    """Those who cannot approve it."""
    diff: Diff
    """From the live version, or from the empty canvas if there is none."""
    evidence: Evidence | None
    """Null if you asked to leave it out."""
    comments: list[Comment]
    approvals: list[Approval]
