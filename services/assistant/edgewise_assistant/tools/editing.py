"""The tools that change nodes and edges."""

import asyncio
import re
from collections.abc import Sequence

from pydantic import Field

from edgewise import Refused
from edgewise.models.common import VersionNumber
from edgewise.models.editing import Edited
from edgewise.models.workflows import Saved
from edgewise_assistant.tools import flowchart
from edgewise_assistant.tools.bench import Bench
from edgewise_assistant.tools.tool import Editing, Tool
from edgewise_assistant.tools.translation import at_edit, translate
from edgewise_core.canvas import Canvas
from edgewise_core.values import JsonObject
from edgewise_core.values.model import Name

_MOST_EDITS = 500
_IN_OPERATION = re.compile(r"/operations/(\d+)(?:/(?:node|edge))?/?(.*)")


class Forcing(Editing):
    force: bool = False
    """Remove it even if other nodes still read it."""


class NewNode(flowchart.NewNode, Editing):
    pass


class NodeChange(flowchart.NodeChange, Editing):
    pass


class NodeRemoval(Forcing):
    node_id: Name


class Connection(Editing):
    from_node_id: Name
    to_node_id: Name
    label: str | None = None
    """The outcome that takes it: true or false after a decision, or error."""

    def as_edit(self, op: str) -> JsonObject:
        return {"op": op, "from": self.from_node_id, "to": self.to_node_id, "label": self.label}


class Disconnection(Connection, Forcing):
    pass


class Batch(Forcing):
    operations: list[flowchart.Edit] = Field(min_length=1, max_length=_MOST_EDITS)


class Operations(Forcing):
    operations: list[JsonObject]


class Restoration(Editing):
    version: VersionNumber


async def _apply(bench: Bench, given: Editing, edits: Sequence[flowchart.Edit]) -> Edited:
    origins: Sequence[int] = ()

    async def plan(canvas: Canvas) -> Sequence[JsonObject]:
        nonlocal origins
        origins = ()  # a refusal to translate already points at an edit
        translated = await asyncio.to_thread(translate, canvas, edits)
        origins = [origin for origin, _ in translated]
        return [operation for _, operation in translated]

    force = isinstance(given, Forcing) and given.force
    try:
        edited = await bench.edit_as_read(given.workflow_id, given.base_version, plan, force=force)
    except Refused as refusal:
        # The API counts its own operations, and the caller knows only the edits that they came from.
        for error in refusal.problem.errors or ():
            if origins and (place := _IN_OPERATION.fullmatch(error.pointer or "")):
                detail = f"{place[2]}: {error.detail}." if place[2] else error.detail
                raise at_edit(edits, origins[int(place[1])], "invalid_edit", detail) from None
        raise
    edited.ids.nodes |= {
        edit.id: edit.id for edit in edits if isinstance(edit, flowchart.AddNode) and edit.id
    }
    return edited


def _own_fields(given: Editing) -> JsonObject:
    return {name: value for name, value in given if name not in Editing.model_fields}


async def add_node(bench: Bench, given: NewNode) -> Edited:
    """Adds a node. Its id is `ids.nodes.new` in the reply. For several, use batch_edit_workflow."""
    return await _apply(bench, given, [flowchart.AddNode(op="add_node", **_own_fields(given))])


async def modify_node(bench: Bench, given: NodeChange) -> Edited:
    """Changes a node's given fields. In config, inputs and writes other keys stay, and null removes one."""
    return await _apply(bench, given, [flowchart.ModifyNode(op="modify_node", **_own_fields(given))])


async def delete_node(bench: Bench, given: NodeRemoval) -> Edited:
    """Removes a node and its connections."""
    return await _apply(bench, given, [flowchart.DeleteNode(op="delete_node", node_id=given.node_id)])


async def add_connection(bench: Bench, given: Connection) -> Edited:
    """Connects two nodes. After a decision, a missing label becomes its first unconnected outcome."""
    return await _apply(bench, given, [flowchart.AddConnection(**given.as_edit("add_connection"))])


async def delete_connection(bench: Bench, given: Disconnection) -> Edited:
    """Removes the connections from one node to another, or only the one with this label."""
    return await _apply(bench, given, [flowchart.DeleteConnection(**given.as_edit("delete_connection"))])


async def batch_edit_workflow(bench: Bench, given: Batch) -> Edited:
    """Applies several edits in order, as one version, or none if any fails.

    A new node keeps the id that it is given.
    """
    return await _apply(bench, given, given.operations)


async def apply_operations(bench: Bench, given: Operations) -> Edited:
    """Applies the API's own operations, for what the other tools cannot do.

    Each has `op` and its fields: update_node or update_edge {id, set}, as for retry, join and
    timeout_seconds; rename_node {id, new_id}; rename_output {node_id, name, new_name}, for a compute node;
    add_variable or update_variable {scope: input, state or output, name, schema, required}; remove_variable
    {scope, name}; set_outcomes {outcomes}; set_entry {entry}; set_output_bindings {output_bindings}.
    """
    return await bench.edit(given.workflow_id, given.base_version, given.operations, force=given.force)


async def restore_version(bench: Bench, given: Restoration) -> Saved:
    """Makes an earlier version the latest again. No version is lost."""
    return await bench.restore(given.workflow_id, given.base_version, given.version)


TOOLS = [
    Tool(action)
    for action in (
        add_node,
        modify_node,
        delete_node,
        add_connection,
        delete_connection,
        batch_edit_workflow,
        apply_operations,
        restore_version,
    )
]
