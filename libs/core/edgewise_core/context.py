"""What a node can read under `context.`."""

from typing import TypedDict

from edgewise_core.values import JsonObject


class RunContext(TypedDict):
    """The part that only the caller of the walk can know."""

    run_id: str
    user: str
    started_at: str


_FIELDS = {
    "run_id": ("string", "The id of this run"),
    "user": ("string", "Who started the run"),
    "started_at": ("string", "When the run started, in RFC 3339"),
    "workflow_id": ("string", "The workflow that this node is in"),
    "version": ("integer", "The version of that workflow"),
    "prior_outcome": (["string", "null"], "The outcome that led here; null at the entry"),
    "incoming_edge": (["string", "null"], "The id of the edge that led here; null at the entry"),
}
CONTEXT_SCHEMA: JsonObject = {
    "type": "object",
    "properties": {name: {"type": kind, "description": text} for name, (kind, text) in _FIELDS.items()},
    "required": list(_FIELDS),
}
FAILURE_SCHEMA: JsonObject = {
    "type": "object",
    "description": "Why the node failed",
    "properties": {"code": {"type": "string"}, "message": {"type": "string"}},
    "required": ["code", "message"],
}
"""What `nodes.<id>.error` holds along an error edge."""
