"""Backtests."""

from uuid import UUID

from pydantic import Field

from edgewise.models.common import Body, Paged, Pins, Reply, VersionNumber, example
from edgewise.models.runs import Place
from edgewise.models.tables import RuleShift
from edgewise_core.values import JsonObject


class BacktestRequest(Body):
    model_config = example({"version": 1, "last": 1000})

    version: VersionNumber | None = None
    """The version to try; by default, the latest. It is pinned as publishing would pin it now."""
    last: int = Field(default=1000, ge=1, le=10_000_000)
    """How many of the latest runs to replay. Cancelled and dry runs do not count."""
    of_version: VersionNumber | None = None
    """Replay only the runs of this version."""
    wait: bool = True
    """Whether to reply only once it has finished, or after 30 seconds."""


class _Move(Reply):
    old_status: str
    old_outcome: str | None
    new_status: str | None
    """`refused` if the inputs break the new contract. Null if it is undetermined."""
    new_outcome: str | None


class Shift(_Move):
    count: int


class Difference(_Move):
    run_id: UUID
    version: int
    reference: str | None
    verdict: str
    """`changed` or `undetermined`."""
    node_id: str | None
    """The first top-level node that behaved differently. Null if only the contract did."""
    step: Place | None
    """The very step, which may be inside that node."""
    old_output: JsonObject | None
    new_output: JsonObject | None


class Backtest(Paged):
    id: UUID
    workflow_id: str
    version: int
    pins: Pins
    status: str
    """`running`, `finished` or `failed`."""
    total: int
    replayed: int
    unchanged: int
    changed: int
    undetermined: int
    """Runs that would make a call, or ask a question, that is not on record."""
    shifts: list[Shift]
    """How the changed runs moved, the commonest first."""
    rules: list[RuleShift]
    """How often each rule of a decision table fired, then and now. Undetermined runs do not count."""
    runs: list[Difference]
    """Those that are not unchanged, newest first."""
