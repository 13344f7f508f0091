"""Trying one node by itself."""

from pydantic import Field

from edgewise.models.common import Body, Notice, Reply, example
from edgewise.models.conditions import Compared
from edgewise.models.tables import TableUse
from edgewise_core.canvas import Node
from edgewise_core.values import JsonObject
from edgewise_core.values.model import is_empty


class TrialRequest(Body):
    model_config = example(
        {
            "node": {
                "id": "fee",
                "type": "calculation",
                "config": {"operator": "multiply"},
                "inputs": {"operands": {"array": [{"path": "input.amount"}, {"value": 0.01}]}},
            },
            "values": {"input.amount": 5000},
        }
    )

    node: Node
    """Its `writes`, `retry` and place on a canvas are ignored."""
    values: JsonObject = Field(default_factory=dict)
    """By path, a literal for each of the `reads` that the workflow's outline lists for the node."""
    types: dict[str, JsonObject] = Field(default_factory=dict)
    """By path, the schemas of those values. A formula needs them to tell a date from a text."""
    state: JsonObject | None = None
    """The contract's state, for a node that assigns to it."""


class Trial(Reply):
    status: str
    """`succeeded` or `failed`."""
    inputs: JsonObject | None = None
    """What the node was given. A secret shows as its name."""
    outputs: JsonObject | None = None
    outcome: str | None = None
    error: Notice | None = None
    seconds: float = 0
    usage: dict[str, int] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)
    nulled: list[str] = Field(default_factory=list, exclude_if=is_empty)
    compared: list[Compared] = Field(default_factory=list, exclude_if=is_empty)
    tables: list[TableUse] = Field(default_factory=list, exclude_if=is_empty)
