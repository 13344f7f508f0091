"""A tool's reply, shortened: for a model to read, and in one line for a person."""

from pydantic import BaseModel
from pydantic_core import to_json

from edgewise.models.assistant import Draft
from edgewise.models.editing import Edited, Validation
from edgewise.models.history import Diff
from edgewise.models.runs import Run
from edgewise.models.workflows import Saved, Workflow
from edgewise_core.canvas import Canvas
from edgewise_core.canvas.diagnostics import errors_in
from edgewise_core.values import Json, JsonObject, preview

_NODE_FIELDS = {
    "id",
    "type",
    "label",
    "description",
    "parent",
    "config",
    "inputs",
    "writes",
    "join",
    "retry",
    "timeout_seconds",
    "ports",
}
_EDGE_FIELDS = {"id", "source", "outcome", "target"}


def compact(value: Json) -> str:
    return to_json(value).decode()


def outline(canvas: Canvas) -> JsonObject:
    """Without its layout and wording."""
    return canvas.model_dump(exclude={"schema_version", "nodes", "edges"}) | {
        "nodes": [node.model_dump(include=_NODE_FIELDS) for node in canvas.nodes],
        "edges": [edge.model_dump(include=_EDGE_FIELDS) for edge in canvas.edges],
    }


def brief(reply: BaseModel) -> JsonObject:
    """An edit's reply repeats the whole canvas, which would soon fill a model's context."""
    match reply:
        case Edited():
            return reply.model_dump(
                include={
                    "workflow_id": True,
                    "version": True,
                    "changed": True,
                    "diagnostics": True,
                    "ids": {"nodes"},
                }
            )
        case Saved() | Workflow():
            kept = {"workflow_id", "version", "latest_version", "published_version", "diagnostics"}
            return reply.model_dump(include=kept) | {"canvas": outline(reply.canvas)}
        case Draft():
            kept = {"doubts", "valid", "diagnostics"}
            return {"session_id": reply.id, **reply.model_dump(include=kept), "canvas": outline(reply.canvas)}
    return reply.model_dump()


def summary(reply: BaseModel) -> str:
    match reply:
        case Saved():
            errors = len(errors_in(reply.diagnostics))
            state = f"is now at version {reply.version}" if reply.changed else "is unchanged"
            line = f"{reply.workflow_id} {state}" + (f", with {_counted(errors, 'error')}" if errors else "")
        case Workflow():
            line = f"Read version {reply.version} of {reply.workflow_id}"
        case Validation():
            line = "Valid" if reply.valid else _counted(len(errors_in(reply.diagnostics)), "error")
        case Run():
            outcome = reply.error.message if reply.error else preview(reply.output, 200)
            line = f"{'Dry run' if reply.dry_run else 'Run'} {reply.id} {reply.status}" + (
                f": {outcome}" if reply.finished_at else ""
            )
        case Draft():
            nodes, doubts = _counted(len(reply.canvas.nodes), "node"), _counted(len(reply.doubts), "doubt")
            line = f"Draft {reply.id} has {nodes} and {doubts}"
        case Diff():
            line = reply.summary
        case _:
            line = "Done"
    return line


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
