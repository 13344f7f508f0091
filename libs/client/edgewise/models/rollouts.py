"""A version on trial beside the live one: as a shadow, or as a canary with a share of the runs."""

from pydantic import Field

from edgewise.models.backtests import Difference, Shift
from edgewise.models.common import Body, Paged, Pins, Prose, Reply, Timestamp, VersionNumber, example


class RolloutDecision(Body):
    model_config = example({"reason": "A week as a canary showed no surprise"})

    version: VersionNumber | None = None
    """Refuse unless this is the one on trial."""
    reason: Prose | None = None


class Rollout(Reply):
    workflow_id: str
    number: int
    version: int
    pins: Pins
    live_version: int
    """The published version, which answers all other runs."""
    live_pins: Pins
    shadow: bool
    share: float
    """Of the runs, how many it answers. 0 for a shadow."""
    started_at: Timestamp
    started_by: str
    reason: str | None
    ended_at: Timestamp | None
    ended_by: str | None
    ended_as: str | None
    """`promoted`, `withdrawn`, `adjusted` by the next rollout, or `superseded` by another publication."""
    end_reason: str | None


class Side(Reply):
    """The runs that a version answered. For a shadow, those that it would have."""

    version: int
    runs: int = 0
    outcomes: dict[str, int] = Field(default_factory=dict)
    """Of those that succeeded."""
    failures: int = 0
    """For a shadow, with those whose inputs it would refuse."""


class RolloutReport(Rollout, Paged):
    """Each run that has ended is replayed through the version that did not answer it."""

    compared: int
    unchanged: int
    changed: int
    undetermined: int
    """Runs in which the other version would make a call, or ask a question, that is not on record."""
    pending: int
    """Runs that are still to end, or to be compared."""
    live: Side
    candidate: Side
    shifts: list[Shift]
    """How the changed runs differ, the commonest first. `old` is always the live version."""
    runs: list[Difference]
    """Those that are not unchanged, newest first."""
