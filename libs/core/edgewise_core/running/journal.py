"""All that a run cannot compute again: what its effects gave, and what people did to it.

A run's inputs, its pinned program and these entries determine everything else about it. Entries are stored,
so their shapes may only grow.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from pydantic import UUID7, BaseModel, Field, TypeAdapter

from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.results import Failed, StepKey
from edgewise_core.values import Json
from edgewise_core.values.model import is_empty, is_none

Usage: TypeAlias = dict[str, int]
"""Counts of what was consumed, such as `total_tokens`."""


def add_usage(total: Usage, more: Mapping[str, int]) -> None:
    for name, count in more.items():
        total[name] = total.get(name, 0) + count


class _Entry(BaseModel, frozen=True):
    at: datetime


class Claimed(_Entry, frozen=True):
    """An executor takes up the run. Whichever had it before must let go."""

    kind: Literal["claimed"] = "claimed"
    driver: UUID7


class Command(_Entry, frozen=True):
    kind: Literal["paused", "resumed", "stepped", "cancelled"]
    by: str


class Waiting(_Entry, frozen=True):
    kind: Literal["waiting"] = "waiting"
    key: StepKey
    wait_id: UUID7


class Work(_Entry, frozen=True):
    key: StepKey
    usage: Usage = Field(default_factory=dict, exclude_if=is_empty)
    is_reused: bool = Field(default=False, exclude_if=is_empty)
    """It was done by the run that this one retries."""


class PartDone(Work, frozen=True):
    """One call of an effect that makes several, as an agent does."""

    kind: Literal["part_done"] = "part_done"
    name: str
    value: Json


class AttemptFailed(Work, frozen=True):
    kind: Literal["attempt_failed"] = "attempt_failed"
    attempt: int
    error: Failed
    retry_at: datetime


class Settled(Work, frozen=True):
    kind: Literal["settled"] = "settled"
    result: Failed | Finished = Field(union_mode="left_to_right")
    attempt: int = 1
    seconds: float | None = Field(default=None, exclude_if=is_none)
    notes: list[str] = Field(default_factory=list, exclude_if=is_empty)
    answered_by: str | None = Field(default=None, exclude_if=is_none)
    sealed: str | None = Field(default=None, exclude_if=is_none)
    """The result, encrypted, if it holds a secret. `result` then has no outputs until that is opened."""


WorkEntry: TypeAlias = PartDone | AttemptFailed | Settled
Entry: TypeAlias = Claimed | Command | Waiting | WorkEntry
ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])
