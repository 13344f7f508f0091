"""Node types."""

from edgewise.models.common import Reply, example
from edgewise.models.workflows import Loss
from edgewise_core.nodes.tenant_activity import ActivityDeclaration, ActivityEndpoint
from edgewise_core.ports import Port
from edgewise_core.values import JsonObject


class CatalogEntry(Reply):
    type: str
    """What a node's `type` says."""
    name: str
    description: str
    kind: str
    """`entry`, `step`, `end`, `call`, `container`, `exit`, `activity` or `note`."""
    node_class: str
    """By its ports: `generator`, `processor`, `sink` or `bypass`."""
    inputs: dict[str, Port]
    outputs: dict[str, Port]
    takes_any_input: bool
    gives_any_output: bool
    outcomes: list[str] | None
    """Null where they depend on the node's config. Any node may also fail with `error`."""
    config_schema: JsonObject
    is_effect: bool
    version: int | None = None
    """For one of the tenant's own activities."""
    endpoint: ActivityEndpoint | None = None
    """Where such an activity is called."""


class ActivityRequest(ActivityDeclaration):
    model_config = example(
        {
            "name": "CountLinesActivity",
            "description": "Counts the lines of each source file.",
            "inputs": {"path": {"type": "string", "required": True}},
            "outputs": {"lines": {"type": "object"}},
            "endpoint": {"url": "https://tools.example.com/count-lines", "secret": "TOOLS_KEY"},
        }
    )


class Registered(Reply):
    items: list[CatalogEntry]
    losses: list[Loss]
