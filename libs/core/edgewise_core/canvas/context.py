"""What a node can read under `context.`."""

from collections.abc import Mapping

from typing_extensions import TypedDict

from edgewise_core.values import JsonObject, schemas


class RunContext(TypedDict):
    """The part that only the caller of the walk can know."""

    run_id: str
    user: str
    started_at: str
    trigger: str
    triggered_at: str
    conversation_id: str | None


def _described(kind: str | list[str], description: str) -> JsonObject:
    return {"type": kind, "description": description}


def _record(fields: JsonObject) -> JsonObject:
    return {"type": "object", "properties": fields, "required": list(fields)}


_EVERYWHERE = {
    "run_id": _described("string", "The id of this run; in a retry, that of the first run"),
    "user": _described("string", "Who started the run"),
    "started_at": _described("string", "When the run started, in RFC 3339"),
    "trigger": _described("string", "What started the run: manual, webhook or schedule"),
    "triggered_at": _described(
        "string", "When the run was due, which for a schedule may be before it started"
    ),
    "conversation_id": _described(["string", "null"], "The conversation that the caller named"),
    "scope_id": _described("string", "Names this call of this workflow, within the run"),
    "lineage_id": _described("string", "Names this round, or outside a container this scope"),
    "parent_lineage_id": _described(["string", "null"], "The lineage that opened this one; null at the top"),
    "workflow_id": _described("string", "The workflow that this node is in"),
    "version": _described("integer", "The version of that workflow"),
    "prior_outcome": _described(["string", "null"], "The outcome that led here; null at an entry"),
    "incoming_edge": _described(["string", "null"], "The id of the edge that led here; null at an entry"),
}
FAILURE_SCHEMA = _record({"code": {"type": "string"}, "message": {"type": "string"}}) | {
    "description": "Why the node failed"
}
"""What `nodes.<id>.error` holds along an error edge."""


def round_fields(items: JsonObject | None) -> JsonObject:
    """For an iteration over items of this type, or (None) for a loop."""
    fields = {"index": _described("integer", "The number of this round, from 0")}
    if items is not None:
        types = schemas.json_types(items)
        item = schemas.items(items) if types == {"array"} else {}
        fields["item"] = {"description": "The item of this round"} | item
        key_types = [
            key for kind, key in (("object", "string"), ("array", "integer")) if kind in (types or {kind})
        ]
        fields["key"] = _described(key_types, "The item's key in an object, or its index in a list")
    return fields


def context_schema(rounds: Mapping[str, JsonObject]) -> JsonObject:
    """`rounds` has the fields of each round around the reader, by container and innermost first."""
    if not rounds:
        return _record(_EVERYWHERE)
    by_container = _record({container: _record(fields) for container, fields in rounds.items()})
    return _record(_EVERYWHERE | next(iter(rounds.values())) | {"rounds": by_container})
