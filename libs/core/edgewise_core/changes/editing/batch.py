"""Applies a batch: all of it, or none."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count
from typing import assert_never, get_args

from edgewise_core.canvas import Canvas, Edge, Node
from edgewise_core.changes.editing import nodes, variables
from edgewise_core.changes.editing import operations as op
from edgewise_core.changes.editing.draft import Draft, EditError
from edgewise_core.changes.editing.tables import TableDraft
from edgewise_core.changes.fields import without
from edgewise_core.changes.renames import with_nodes_renamed

_REMOVALS = (
    op.RemoveNode,
    op.RemoveEdge,
    op.RemoveVariable,
    op.SetContract,
    op.UpdateEdge,
    op.UpdateVariable,
    op.RemoveColumn,
)
"""Those that can take away what a binding reads."""
_LONGEST_STEM = 160


class BatchError(Exception):
    def __init__(self, index: int, message: str) -> None:
        super().__init__(message.strip())
        self.index = index


@dataclass
class Batch:
    draft: Draft
    has_removals: bool = False
    node_ids: dict[str, str] = field(default_factory=dict)
    """By temporary id."""
    unnamed: list[str] = field(default_factory=list)
    """The nodes that still go by a temporary id."""
    tables: dict[str, TableDraft] = field(default_factory=dict)

    def edge_ids(self, saved: Canvas) -> dict[str, str]:
        """By temporary id. An edge gets its id when the canvas is completed, which keeps their order."""
        pairs = zip(self.draft.edges.items(), saved.edges, strict=True)
        return {key: str(edge.id) for (key, sent), edge in pairs if isinstance(key, str) and "id" not in sent}


def apply_batch(canvas: Canvas, operations: Sequence[op.Operation], version: int | str) -> Batch:
    """Raises BatchError. New ids carry the `version` being made, so that none was ever another node's."""
    batch = Batch(
        Draft(canvas), has_removals=any(isinstance(operation, _REMOVALS) for operation in operations)
    )
    for index, operation in enumerate(operations):
        try:
            _apply(batch, operation, index, version)
        except EditError as error:
            raise BatchError(index, str(error)) from None
    for temp_id in batch.unnamed:
        batch.node_ids[temp_id] = _new_id(batch.draft, batch.draft.nodes[temp_id]["type"], version)
        nodes.rename_node(batch.draft, temp_id, batch.node_ids[temp_id])
    return batch


def _new_id(draft: Draft, node_type: str, version: int | str) -> str:
    return draft.free_node_id(f"{node_type[:_LONGEST_STEM]}_v{version}")


def _apply(batch: Batch, operation: op.Operation, index: int, version: int | str) -> None:  # noqa: C901, PLR0912, PLR0915
    draft = batch.draft
    if isinstance(operation, op.TableOperation):
        table = batch.tables.get(operation.node_id)
        if not table or table.config is not draft.node(operation.node_id).get("config"):
            table = batch.tables[operation.node_id] = TableDraft(draft, operation.node_id, version)
        table.apply(operation)
        return
    match operation:
        case op.AddNode():
            _add_node(batch, operation, version)
        case op.AddCopies():
            _add_copies(draft, operation)
        case op.UpdateNode(id=node_id, set=changes):
            draft.nodes[node_id] = nodes.updated(Node, draft.node(node_id), changes)
            for name in changes:
                draft.note_set(node_id, name)
        case op.RenameNode(id=node_id, new_id=new_id):
            nodes.rename_node(draft, node_id, new_id)
            batch.node_ids |= {node_id: new_id} if node_id in batch.unnamed else {}
            batch.unnamed = [temp_id for temp_id in batch.unnamed if temp_id != node_id]
        case op.RenameOutput():
            nodes.rename_output(draft, operation.node_id, operation.name, operation.new_name)
        case op.RemoveNode(id=node_id):
            nodes.remove_node(draft, node_id)
            batch.unnamed = [temp_id for temp_id in batch.unnamed if temp_id in draft.nodes]
        case op.SetInput():
            nodes.set_expression(draft, operation.node_id, "inputs", operation.name, operation.expression)
        case op.SetWrite():
            nodes.set_expression(draft, operation.node_id, "writes", operation.target, operation.expression)
        case op.RenameOutcome(node_id=str(node_id)):
            nodes.rename_branch(draft, node_id, operation.outcome, operation.new_outcome)
        case op.RenameOutcome():
            nodes.rename_workflow_outcome(draft, operation.outcome, operation.new_outcome)
        case op.AddEdge():
            _add_edge(draft, operation, index)
        case op.UpdateEdge(id=edge_id, set=changes):
            draft.put_edge(edge_id, nodes.updated(Edge, draft.edge(edge_id), changes))
            nodes.refuse_loose_ends(draft, draft.edges[edge_id])
        case op.RemoveEdge(id=edge_id):
            draft.edge(edge_id)
            del draft.edges[edge_id]
        case op.AddVariable(scope=scope, name=name):
            variables.add(draft, scope, name, operation.json_schema, required=operation.required)
        case op.UpdateVariable(scope=scope, name=name):
            variables.update(draft, scope, name, operation.json_schema, required=operation.required)
        case op.RenameVariable(scope=scope, name=name):
            variables.rename(draft, scope, name, operation.new_name)
        case op.RemoveVariable(scope=scope, name=name):
            variables.remove(draft, scope, name)
        case op.SetContract():
            for scope in (each for each in get_args(op.VariableScope) if each in operation.model_fields_set):
                variables.replace_schema(draft, scope, deepcopy(getattr(operation, scope)))
        case op.SetEntry() | op.SetOutcomes() | op.SetOutputBindings():
            for name, value in operation.model_dump(
                exclude={"op"}, include=operation.model_fields_set
            ).items():
                draft.contract.pop(name, None)
                draft.contract |= {} if value is None else {name: value}
                draft.set_fields.add((None, f"contract.{name}"))
        case op.SetDetails():
            draft.document |= operation.model_dump(exclude={"op"}, exclude_unset=True)
        case _:
            assert_never(operation)


def _add_node(batch: Batch, operation: op.AddNode, version: int | str) -> None:
    node, temp_id = operation.node, operation.temp_id
    if node.id and temp_id:
        raise EditError("Give the node an id or a temp_id, not both.")
    node_id = node.id or temp_id or _new_id(batch.draft, node.type, version)
    batch.draft.add_node(nodes.checked(Node, node.model_dump() | {"id": node_id}))
    batch.unnamed += [temp_id] if temp_id else []


def _add_copies(draft: Draft, operation: op.AddCopies) -> None:
    parts = operation.model_dump(include={"nodes", "edges"})
    copies = with_nodes_renamed({**parts, "contract": {}}, operation.new_ids)
    for node in copies["nodes"]:
        draft.add_node(nodes.checked(Node, {"parent": operation.parent} | node))
    free_keys = (
        key for key in count(-1 - len(draft.edges), -1) if key not in draft.edges
    )  # no operation's index
    for edge, key in zip(copies["edges"], free_keys, strict=False):
        draft.put_edge(key, without(edge, "id"))
        nodes.refuse_loose_ends(draft, edge)


def _add_edge(draft: Draft, operation: op.AddEdge, index: int) -> None:
    if operation.edge.id and operation.temp_id:
        raise EditError("Give the edge an id or a temp_id, not both.")
    key = operation.edge.id or operation.temp_id or index
    if key in draft.edges:
        raise EditError(f"There is already an edge {key!r}.")
    draft.put_edge(key, nodes.checked(Edge, operation.edge.model_dump()))
    nodes.refuse_loose_ends(draft, draft.edges[key])
