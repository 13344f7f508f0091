"""Webhooks and schedules."""

from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import Field, model_validator

from edgewise.models.common import Body, Label, Reply, Timestamp, example
from edgewise.models.secrets import SecretName
from edgewise_core.values import JsonObject
from edgewise_core.values.model import matching
from edgewise_core.values.urls import WebUrl

HeaderName = Annotated[
    str,
    matching(
        r"^[A-Za-z0-9_-]{1,100}$",
        "A header's name has up to 100 letters (a to z), digits, hyphens and underscores",
    ),
]


class Signature(Body):
    secret: SecretName
    """The name of the secret that the sender signs with."""
    header: HeaderName | None = None
    """Holds the HMAC-SHA256 of the body, in hex or Base64. Without it, the scheme is Standard Webhooks."""


class TriggerRequest(Body):
    model_config = example(
        {"kind": "schedule", "cron": "30 6 * * mon-fri", "time_zone": "Europe/Berlin", "inputs": {"age": 30}}
    )

    kind: Literal["webhook", "schedule"]
    cron: Label | None = None
    """For a schedule: five fields, six with the seconds first, or a word such as @daily."""
    time_zone: Label | None = None
    """For a schedule: an IANA name. By default, UTC."""
    inputs: JsonObject = Field(default_factory=dict)
    """For a webhook, these override what its caller sends."""
    wait: bool = False
    """For a webhook: whether its caller gets the run's result."""
    callback_url: WebUrl | None = None
    signature: Signature | None = None
    """For a webhook: it refuses a call that is not signed so."""
    id_header: HeaderName | None = None
    """For a webhook: calls with the same value in this header start one run. By default, webhook-id."""

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if self.kind == "schedule" and (self.cron is None or self.wait):
            raise ValueError("A schedule needs cron, and cannot wait")
        if self.kind == "schedule" and (self.signature or self.id_header):
            raise ValueError("A schedule has no signature or id_header")
        if self.id_header and self.signature and not self.signature.header:
            raise ValueError("Standard Webhooks tells repeats by webhook-id, so leave out id_header")
        if self.kind == "webhook" and (self.cron or self.time_zone):
            raise ValueError("A webhook has no cron or time_zone")
        return self


class MissedTimes(Reply):
    """Times in a row at which a schedule was due, and started no run."""

    first: Timestamp
    last: Timestamp
    count: int
    reason: str


class Trigger(Reply):
    id: UUID
    workflow_id: str
    kind: str
    cron: str | None
    time_zone: str | None
    inputs: JsonObject
    wait: bool
    callback_url: str | None
    signature: Signature | None = None
    id_header: str | None = None
    created_by: str
    created_at: Timestamp
    next_run_at: Timestamp | None
    last_error: str | None
    """Why the schedule could not start a run the last time that it was due."""
    missed_count: int = 0
    """How many of its times have ever started no run."""
    missed: list[MissedTimes] = Field(default_factory=list)
    """The latest 100 stretches of those times, oldest first."""


class CreatedTrigger(Trigger):
    path: str | None = None
    """Where to POST to a webhook. It is its own credential, and is shown only now."""


class HookReply(Reply):
    """All that the caller of a webhook may know of its run."""

    id: UUID
    status: str
    outcome: str | None = None
    output: JsonObject | None = None
    error_code: str | None = None
