"""Runs."""

from uuid import UUID

from pydantic import Field

from edgewise.models.common import Body, Label, Pins, Reply, Timestamp, VersionNumber, example
from edgewise.models.examples import TIME
from edgewise_core.values import JsonObject


class RunRequest(Body):
    model_config = example({"inputs": {"age": 30}, "reference": "application-1042"})

    inputs: JsonObject = Field(default_factory=dict)
    version: VersionNumber | None = None
    """Defaults to the published version, else the latest."""
    wait: bool = True
    """Whether to wait for effects. A run without any has ended by the time of the reply either way."""
    reference: Label | None = None
    """Your own name for this run, to find it by."""


class RunError(Reply):
    code: str
    message: str
    node_id: str | None
    """The top-level node that failed; null if the output was at fault."""


class Wait(Reply):
    id: str
    node_id: str
    prompt: str
    form: JsonObject | None
    outcomes: list[str]
    deadline: Timestamp | None


class Run(Reply):
    model_config = example(
        {
            "id": "019ca8a1-5c40-7c02-8f11-6d2a90b4e5c3",
            "workflow_id": "age-check",
            "version": 1,
            "pins": {"workflows": {}, "activities": {}},
            "reference": "application-1042",
            "started_by": "key:billing-service",
            "started_at": TIME,
            "finished_at": TIME,
            "inputs": {"age": 30},
            "status": "succeeded",
            "outcome": "ok",
            "output": {"result": "admit"},
            "error": None,
            "path": ["start", "adult", "admit"],
            "waiting": [],
        }
    )

    id: UUID
    workflow_id: str
    version: int
    pins: Pins
    reference: str | None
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
    """The top-level nodes that ran, in order."""
    waiting: list[Wait] = Field(default_factory=list)
