"""Runs, and what they ask of people."""

from typing import Literal, Self, TypeAlias
from uuid import UUID

from pydantic import Field, model_validator

from edgewise.models.common import Body, Label, OfLine, Pins, Reply, Timestamp, VersionNumber, example
from edgewise.models.examples import TIME
from edgewise_core.running.stand_ins import StandIn
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.model import is_empty, is_none
from edgewise_core.values.urls import WebUrl

RunStatus: TypeAlias = Literal["queued", "running", "waiting", "paused", "succeeded", "failed", "cancelled"]
FINAL_STATUSES = ("succeeded", "failed", "cancelled")


class RunRequest(Body):
    model_config = example({"inputs": {"age": 30}, "reference": "application-1042"})

    inputs: JsonObject = Field(default_factory=dict)
    outputs: list[str] | None = Field(default=None, min_length=1)
    """Gives only these fields of the output, and leaves out the calculations that they do not need."""
    version: VersionNumber | None = None
    """Defaults to the published version, else the latest."""
    wait: bool = True
    """Whether to reply only once the run ends or waits for a person, or after 30 seconds."""
    reference: Label | None = None
    """Your own name for this run, to find it by."""
    conversation_id: Label | None = None
    """Nodes can read it as `context.conversation_id`."""
    callback_url: WebUrl | None = None
    """Gets a signed POST at each wait, and at the end."""
    dry_run: bool = False
    """Calls nothing and asks nobody: each effect gives a stand-in."""
    stand_ins: dict[str, StandIn] = Field(default_factory=dict)
    """For a dry run: by node id, what to give instead of a made-up result."""
    step: bool = False
    """Starts the run paused, to be taken through one node at a time."""

    @model_validator(mode="after")
    def _check_stand_ins(self) -> Self:
        if self.stand_ins and not self.dry_run:
            raise ValueError("stand_ins need dry_run")
        return self


class Proceed(Body):
    model_config = example({"wait": True})

    wait: bool = True
    """Whether to reply only once the run ends or comes to rest, or after 30 seconds."""


class WaitAnswer(Body):
    model_config = example(
        {
            "waiting_id": "019ca8a1-5c52-7a10-9c3e-0b6f1d2e4a77",
            "outcome": "approved",
            "values": {"comment": "Income verified."},
        }
    )

    waiting_id: UUID = Field(strict=False)
    outcome: Label | None = None
    """One of the wait's `outcomes`. It may be left out if there is only one."""
    values: JsonObject = Field(default_factory=dict)
    """They must fit the wait's `form`."""
    wait: bool = False
    """Whether to reply only once the run ends or waits again, or after 30 seconds."""


class RunError(Reply):
    code: str
    message: str
    node_id: str | None
    """The top-level node that failed; null if no node was at fault."""


class Place(Reply):
    node_id: str
    calls: list[str]
    """The sub-workflow nodes that lead to the node, outermost first."""
    rounds: list[int]
    """Its round in each container around it, outermost first."""


class Wait(OfLine, Place):
    id: UUID
    run_id: UUID
    reference: str | None
    prompt: str
    details: Json
    form: JsonObject
    """JSON Schema of the `values` of an answer."""
    outcomes: list[str]
    approvers: list[str]
    """Empty if any runner may answer."""
    starters: list[str] = Field(default_factory=list)
    """The users who may not approve, because they started or retried the run."""
    since: Timestamp
    deadline: Timestamp | None


class Run(OfLine):
    model_config = example(
        {
            "id": "019ca8a1-5c40-7c02-8f11-6d2a90b4e5c3",
            "workflow_id": "age-check",
            "version": 1,
            "pins": {"workflows": {}, "activities": {}},
            "reference": "application-1042",
            "trigger": "manual",
            "dry_run": False,
            "numbers": "decimal",
            "started_by": "key:billing-service",
            "started_at": TIME,
            "finished_at": TIME,
            "inputs": {"age": 30},
            "status": "succeeded",
            "outcome": "ok",
            "output": {"result": "admit"},
            "error": None,
            "path": ["start", "adult", "admit"],
            "usage": {},
            "waiting": [],
        }
    )

    id: UUID
    version: int
    pins: Pins
    reference: str | None
    conversation_id: str | None
    trigger: str
    """`manual`, `webhook` or `schedule`."""
    dry_run: bool
    numbers: str = "binary"
    """Its arithmetic: `decimal`, or `binary` if its canvas asks for that or 0.1.0 began it."""
    retry_of: UUID | None
    started_by: str
    started_at: Timestamp
    finished_at: Timestamp | None
    inputs: JsonObject
    status: str
    """`queued`, `running`, `waiting`, `paused`, or finally `succeeded`, `failed` or `cancelled`."""
    outcome: str | None
    output: JsonObject | None
    error: RunError | None
    path: list[str]
    """The top-level nodes that ran, in order. Like `usage`, it is as of the last time that the run rested."""
    usage: dict[str, int]
    """What its steps consumed, such as `total_tokens`."""
    waiting: list[Wait]
    masked: bool = Field(default=False, exclude_if=is_empty)
    """It has sensitive fields, and they and what is made from them show as `[masked]`."""
    erased_at: Timestamp | None = Field(default=None, exclude_if=is_none)
    """Since then, all that it has is its version, its times, its status and its outcome."""

    @property
    def is_final(self) -> bool:
        return self.status in FINAL_STATUSES


class Erasure(Reply):
    run_ids: list[UUID]
    """With their retries, and the runs that they retried."""
    files: int
    conversations: int
    backtests: int = 0
    """How many backtests were deleted, as their data set had a row with the reference."""


class Conversation(OfLine):
    conversation_id: str
    state: JsonObject
    updated_at: Timestamp
