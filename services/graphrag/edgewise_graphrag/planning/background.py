"""What a question may refer to."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple


class Term(NamedTuple):
    kind: str
    attribute: str
    value: str


class KnownWorkflow(NamedTuple):
    id: str
    latest_version: int
    node_keys: Collection[str] = ()
    """Of the titles, types and ids that its nodes have had in any version."""


class Input(NamedTuple):
    workflow_id: str
    workflow_name: str
    path: str
    is_number: bool = False
    is_truth: bool = False
    decides: bool = False
    """A node with several outcomes reads it."""
    values: Sequence[str] = ()
    """Those that its schema lists, or else those that it is compared with."""


@dataclass(frozen=True, slots=True)
class Background:
    now: datetime
    terms: Mapping[str, Sequence[Term]] = field(default_factory=dict)
    """By the key of each phrase of the question that is one."""
    workflows: Mapping[str, Sequence[KnownWorkflow]] = field(default_factory=dict)
    """Likewise."""
    here: KnownWorkflow | None = None
    """The one workflow that is asked."""
    authors: Collection[str] = ()
    lacking: Collection[str] = ()
    """What the question says that a step does, and no type in the library does."""
    asker: str = ""
    inputs: Sequence[Input] = ()
