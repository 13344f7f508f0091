"""A batch of flowchart edits as the API's operations."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple, assert_never

from edgewise import Refused
from edgewise.models.common import FieldError
from edgewise_assistant.tools import flowchart
from edgewise_assistant.tools.flowchart import AddNode, Connection, Edit, ModifyNode
from edgewise_assistant.tools.mistakes import mistake
from edgewise_assistant.tools.nodes import FALSE, TRUE, NodeWriter, derived_by, node_type
from edgewise_assistant.tools.variables import Variables
from edgewise_core.canvas import ERROR, Canvas
from edgewise_core.language.checking import did_you_mean
from edgewise_core.values import JsonObject

_ANSWERS = dict.fromkeys(("true", "yes", "y", "t", "1"), TRUE) | dict.fromkeys(
    ("false", "no", "n", "f", "0"), FALSE
)
_WITHOUT_OUTCOMES = ("start", "process", "compute", "calculation")


class Translated(NamedTuple):
    origin: int
    """The index of the edit that it comes from."""
    operation: JsonObject


def at_edit(edits: Sequence[Edit], index: int, code: str, detail: str) -> Refused:
    if len(edits) == 1:
        return mistake(code, detail)
    said = f"Operation {index} ({edits[index].op}) failed, so nothing was changed: {detail}"
    return mistake(code, said, errors=[FieldError(pointer=f"/operations/{index}", detail=detail)])


def translate(canvas: Canvas, edits: Sequence[Edit]) -> list[Translated]:
    translator = _Translator(canvas, edits)
    translated: list[Translated] = []
    # Variables come first, so that a node may read one that a later edit derives.
    for stage in (translator.declarations, translator.operations):
        for index, edit in enumerate(edits):
            try:
                translated += (Translated(index, operation) for operation in stage(edit))
            except Refused as refusal:
                raise at_edit(edits, index, refusal.code, refusal.problem.detail) from None
    return translated


class _Translator:
    """Follows the nodes and edges through the batch, as an edit may build on those before it."""

    def __init__(self, canvas: Canvas, edits: Sequence[Edit]) -> None:
        self._variables = Variables(canvas.contract)
        self._writer = NodeWriter(canvas.contract, self._variables)
        self._nodes = {node.id: node.model_dump() for node in canvas.nodes}
        self._edges = {str(edge.id): edge.route for edge in canvas.edges}
        taken = {*self._nodes, *self._edges, *(edit.id for edit in edits if isinstance(edit, AddNode))}
        self._node_ids, self._edge_ids = (_free_ids(stem, taken) for stem in ("new", "edge"))

    def declarations(self, edit: Edit) -> list[JsonObject]:
        if isinstance(edit, AddNode | ModifyNode):
            stored = self._nodes.get(edit.node_id, {}) if isinstance(edit, ModifyNode) else {}
            if derived := derived_by(node_type(edit.type or stored.get("type", ""), edit), edit):
                return self._variables.derive(*derived)
        return []

    def operations(self, edit: Edit) -> list[JsonObject]:
        match edit:
            case AddNode():
                node_id = edit.id or next(self._node_ids)
                node = self._writer.changed({"id": node_id}, node_type(edit.type, edit), edit)
                self._nodes[node_id] = node
                if edit.id:
                    return [{"op": "add_node", "node": node}]
                fields = {key: value for key, value in node.items() if key != "id"}
                return [{"op": "add_node", "temp_id": node_id, "node": fields}]
            case ModifyNode():
                return [self._modification(edit)]
            case flowchart.DeleteNode(node_id=node_id):
                self._node(node_id)
                del self._nodes[node_id]
                self._edges = {
                    key: way for key, way in self._edges.items() if node_id not in (way[0], way[2])
                }
                return [{"op": "remove_node", "id": node_id}]
            case flowchart.AddConnection():
                return [self._connection(edit)]
            case flowchart.DeleteConnection():
                return self._disconnections(edit)
            case _:
                assert_never(edit)

    def _node(self, node_id: str) -> JsonObject:
        if node_id not in self._nodes:
            hint = did_you_mean(node_id, self._nodes)
            raise mistake(
                "invalid_edit", f"There is no node {node_id!r}. {hint}get_current_workflow has their ids."
            )
        return self._nodes[node_id]

    def _modification(self, edit: ModifyNode) -> JsonObject:
        before = self._node(edit.node_id)
        is_same = edit.type in (None, before["type"]) and not (edit.type == "decision" and edit.condition)
        is_same |= (edit.type, before["type"]) == ("decision", "condition") and not edit.config
        kind = before["type"] if is_same else node_type(edit.type or "", edit)
        self._nodes[edit.node_id] = node = self._writer.changed(before, kind, edit)
        changes = {key: node.get(key) for key in before | node if node.get(key) != before.get(key)}
        return {"op": "update_node", "id": edit.node_id, "set": changes}

    def _connection(self, edit: Connection) -> JsonObject:
        self._node(edit.target)
        outcome = self._outcome(edit)
        if (route := (edit.source, outcome, edit.target)) in self._edges.values():
            raise mistake("invalid_edit", f"{edit.source} already leads to {edit.target}.")
        self._edges[temp_id := next(self._edge_ids)] = route
        edge = {"source": edit.source, "outcome": outcome, "target": edit.target}
        return {
            "op": "add_edge",
            "temp_id": temp_id,
            "edge": edge | {"label": None if outcome else edit.label or None},
        }

    def _disconnections(self, edit: Connection) -> list[JsonObject]:
        outcome = self._outcome(edit) if edit.label else None
        doomed = [
            key
            for key, (source, its_outcome, target) in self._edges.items()
            if (source, target) == (edit.source, edit.target) and outcome in (None, its_outcome)
        ]
        if not doomed:
            onward = ", ".join(target for source, _, target in self._edges.values() if source == edit.source)
            detail = f"There is no such connection. {edit.source} leads to: {onward or 'nothing'}."
            raise mistake("invalid_edit", detail)
        for key in doomed:
            del self._edges[key]
        return [{"op": "remove_edge", "id": key} for key in doomed]

    def _outcome(self, edit: Connection) -> str | None:
        source, label = self._node(edit.source), (edit.label or "").strip()
        outcomes = _branches_of(source)
        if label == ERROR or label in outcomes:
            return label
        if not outcomes:
            return None if source["type"] in _WITHOUT_OUTCOMES else label or None
        used = {outcome for start, outcome, _ in self._edges.values() if start == edit.source}
        meant = _ANSWERS.get(label.lower()) if label else next((o for o in outcomes if o not in used), None)
        if meant not in outcomes:
            raise mistake(
                "invalid_edit", f"Label the connection from {edit.source} with one of: {', '.join(outcomes)}."
            )
        return meant


def _branches_of(node: JsonObject) -> list[str]:
    config = node.get("config", {})
    if node["type"] != "condition" or not isinstance(branches := config.get("branches"), list):
        return []
    named = [branch.get("outcome") for branch in branches if isinstance(branch, dict)]
    return [outcome for outcome in (*named, config.get("otherwise", "otherwise")) if isinstance(outcome, str)]


def _free_ids(stem: str, taken: set[str | None]) -> Iterator[str]:
    return (name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}") not in taken)
