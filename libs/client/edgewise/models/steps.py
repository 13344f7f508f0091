"""The steps and the events of a run."""

from uuid import UUID

from pydantic import Field

from edgewise.models.common import Notice, Reply, Timestamp
from edgewise.models.conditions import Compared
from edgewise.models.runs import Place, Run, Wait
from edgewise.models.tables import TableUse
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.model import is_empty, is_none


class StateWrite(Reply):
    target: str
    """Such as `state.total`."""
    reducer: str
    """How the value was combined with what was there: `replace`, or the field's reducer, such as `add`."""
    value: Json


class UntimedStep(Place):
    type: str
    status: str
    """`running`, `waiting`, `succeeded`, `failed`, `skipped` or `cancelled`."""
    inputs: JsonObject | None = None
    """A secret shows as its name. Null if they were not or could not be read."""
    outputs: JsonObject | None = None
    outcome: str | None = None
    error: Notice | None = None
    """While the step is running, that of its last attempt."""
    stand_in: bool = False
    """Its result was made up for a dry run."""
    compared: list[Compared] = Field(default_factory=list, exclude_if=is_empty)
    """For a condition, the tests that it made, in order: the last 100 at most."""
    tables: list[TableUse] = Field(default_factory=list, exclude_if=is_empty)
    """For each of the first 20 times that it used a decision table, which rules fired."""
    writes: list[StateWrite] = Field(default_factory=list, exclude_if=is_empty)
    """What it wrote to the state, in order."""
    nulled: list[str] = Field(default_factory=list, exclude_if=is_empty)
    """In a DMN model: each of the first 100 errors that became null."""


class Step(UntimedStep):
    attempts: int = 1
    started_at: Timestamp
    """When it became due."""
    finished_at: Timestamp | None = None
    seconds: float | None = None
    """For a call, how long its last attempt took. A computed node shows 0."""
    reused: bool = False
    """Its result is from the run that this one retries."""
    answered_by: str | None = None
    usage: dict[str, int] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)
    omitted: list[str] = Field(default_factory=list, exclude_if=is_empty)
    """The long values that a computed step of a late round leaves out, as in `outputs.seen`."""


class RunEvent(Reply):
    """An event has only the fields of its type."""

    type: str
    run_id: UUID
    at: Timestamp | None = Field(default=None, exclude_if=is_none)
    step: Step | None = Field(default=None, exclude_if=is_none)
    """For `step_started`, `attempt_failed` and `step_finished`."""
    wait: Wait | None = Field(default=None, exclude_if=is_none)
    """For `waiting`."""
    by: str | None = Field(default=None, exclude_if=is_none)
    """For `paused`, `resumed`, `stepped` and `cancelled`."""
    run: Run | None = Field(default=None, exclude_if=is_none)
    """For `run_finished`."""

    # For `token` and `answer`.
    node_id: str | None = Field(default=None, exclude_if=is_none)
    calls: list[str] | None = Field(default=None, exclude_if=is_none)
    rounds: list[int] | None = Field(default=None, exclude_if=is_none)
    attempt: int | None = Field(default=None, exclude_if=is_none)
    offset: int | None = Field(default=None, exclude_if=is_none)
    """How many characters of the node's text come before this one. It replaces whatever followed them."""
    text: str | None = Field(default=None, exclude_if=is_none)


class Callback(Reply):
    id: UUID
    """Sent as `webhook-id`."""
    type: str
    attempts: int
    next_attempt_at: Timestamp | None
    delivered_at: Timestamp | None
    last_error: str | None


class SigningSecret(Reply):
    secret: str
    """For any Standard Webhooks library."""
