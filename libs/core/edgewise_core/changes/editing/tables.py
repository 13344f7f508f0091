"""The operations on a decision table's rules, cells and columns."""

from itertools import count
from typing import assert_never

from edgewise_core.changes.editing import operations as op
from edgewise_core.changes.editing.draft import Draft, EditError
from edgewise_core.changes.editing.nodes import checked
from edgewise_core.language.checking import did_you_mean
from edgewise_core.language.tables.grid import InputColumn, OutputColumn, Rule, size_problem
from edgewise_core.nodes.decision_table import DECISION_TABLE, DecisionTable
from edgewise_core.values import JsonObject
from edgewise_core.values.model import Model
from edgewise_core.values.paths import Path

_CELLS = {"inputs": "when", "outputs": "then"}
_COLUMNS: dict[str, type[Model]] = {"inputs": InputColumn, "outputs": OutputColumn}


def _with(part: JsonObject, changes: JsonObject) -> JsonObject:
    return {name: value for name, value in (part | changes).items() if value is not None}


class TableDraft:
    """Serves all the operations of a batch on one table, so that none has to go through the whole of it."""

    def __init__(self, draft: Draft, node_id: str, version: int | str) -> None:
        node = draft.node(node_id)
        if node["type"] != DECISION_TABLE.name or "ports" in node:
            raise EditError(f"{node_id} is not a decision table.")
        try:
            checked(DecisionTable, node.get("config", {}))
        except EditError as error:
            raise EditError(f"The table {node_id} must first be mended with update_node: {error}") from None
        self.config: JsonObject = node["config"]
        self._draft = draft
        self._node_id = node_id
        self._ids: list[str] = [rule["id"] for rule in self.config["rules"]]
        self._rules: dict[str, JsonObject] = dict(zip(self._ids, self.config["rules"], strict=True))
        self._new_ids = (f"v{version}_{number}" for number in count(1))

    def apply(self, operation: op.TableOperation) -> None:  # noqa: C901, PLR0912 - one case for each
        self._draft.note_set(self._node_id, "config")
        match operation:
            case op.AddRule(rule=rule):
                rule_id = rule.id or next(each for each in self._new_ids if each not in self._rules)
                self._insert_rule(self._checked_rule({"id": rule_id} | rule.model_dump()), operation.before)
            case op.UpdateRule(id=rule_id, set=changes):
                if changes.get("id", rule_id) != rule_id:
                    raise EditError("A rule keeps its id. Remove it, and add another.")
                updated = self._checked_rule(_with(self._rule(rule_id), changes))
                self._rules[rule_id].clear()
                self._rules[rule_id].update(updated)
            case op.MoveRule(id=rule_id, before=before):
                if self._rule(rule_id)["id"] != before:
                    self._insert_rule(self._remove_rule(rule_id), before)
            case op.RemoveRule(id=rule_id):
                self._remove_rule(rule_id)
            case op.SetCell():
                side, at = self._column(operation.column, operation.side)
                self._rule(operation.rule_id)[_CELLS[side]][at] = operation.cell
            case op.AddColumn(side=side, cell=cell):
                cells = [cell or ("-" if side == "inputs" else "null")] * len(self._ids)
                self._insert_column(side, checked(_COLUMNS[side], operation.column), cells, operation.before)
            case op.UpdateColumn():
                self._update_column(*self._column(operation.column, operation.side), operation.set)
            case op.MoveColumn():
                side, at = self._column(operation.column, operation.side)
                if operation.column != operation.before:
                    self._insert_column(side, *self._remove_column(side, at), operation.before)
            case op.RemoveColumn():
                side, at = self._column(operation.column, operation.side)
                if side == "outputs" and len(self.config[side]) == 1:
                    raise EditError("A table needs an output column. Add another first.")
                self._remove_column(side, at)
            case op.SetHitPolicy():
                if operation.aggregation and operation.hit_policy != "collect":
                    raise EditError("An aggregation needs the hit policy collect.")
                self.config.pop("aggregation", None)
                self.config |= operation.model_dump(include={"hit_policy", "aggregation"}, exclude_none=True)
            case _:
                assert_never(operation)

    def _rule(self, rule_id: str) -> JsonObject:
        if rule_id not in self._rules:
            raise EditError(f"{self._node_id} has no rule {rule_id!r}. {did_you_mean(rule_id, self._rules)}")
        return self._rules[rule_id]

    def _checked_rule(self, fields: JsonObject) -> JsonObject:
        rule = checked(Rule, fields)
        for side, key in _CELLS.items():
            if len(rule[key]) != len(names := self._names(side)):
                raise EditError(f"{key} needs a cell for each column, in this order: {', '.join(names)}.")
        return rule

    def _insert_rule(self, rule: JsonObject, before: str | None) -> None:
        if rule["id"] in self._rules:
            raise EditError(f"{self._node_id} already has a rule {rule['id']!r}.")
        at = self._ids.index(self._rule(before)["id"]) if before else len(self._ids)
        self._ids.insert(at, rule["id"])
        self.config["rules"].insert(at, rule)
        self._rules[rule["id"]] = rule
        self._refuse_too_large()

    def _remove_rule(self, rule_id: str) -> JsonObject:
        at = self._ids.index(self._rule(rule_id)["id"])
        del self._ids[at], self.config["rules"][at]
        return self._rules.pop(rule_id)

    def _refuse_too_large(self) -> None:
        if problem := size_problem(len(self._ids), len(self.config["inputs"]) + len(self.config["outputs"])):
            raise EditError(f"{problem}.")

    def _names(self, side: str) -> list[str]:
        return [column["name"] for column in self.config[side]]

    def _column(self, name: str, side: str | None) -> tuple[str, int]:
        sides = [side] if side else list(_CELLS)
        found = [(each, self._names(each).index(name)) for each in sides if name in self._names(each)]
        if not found:
            known = ", ".join(name for each in sides for name in self._names(each))
            raise EditError(f"{self._node_id} has no column {name!r}. It has: {known}.")
        if found[1:]:
            raise EditError(f"An input and an output are called {name!r}. Say which with side.")
        return found[0]

    def _refuse_taken(self, side: str, name: str) -> None:
        if name in self._names(side):
            raise EditError(f"{self._node_id} already has a column {name!r} among its {side}.")

    def _insert_column(self, side: str, column: JsonObject, cells: list[str], before: str | None) -> None:
        self._refuse_taken(side, column["name"])
        at = self._column(before, side)[1] if before else len(self.config[side])
        self.config[side].insert(at, column)
        self._refuse_too_large()
        for rule, cell in zip(self.config["rules"], cells, strict=True):
            rule[_CELLS[side]].insert(at, cell)

    def _remove_column(self, side: str, at: int) -> tuple[JsonObject, list[str]]:
        return self.config[side].pop(at), [rule[_CELLS[side]].pop(at) for rule in self.config["rules"]]

    def _update_column(self, side: str, at: int, changes: JsonObject) -> None:
        old = self.config[side][at]
        new = checked(_COLUMNS[side], _with(old, changes))
        if is_renamed := new["name"] != old["name"]:
            self._refuse_taken(side, new["name"])
        self.config[side][at] = new
        if is_renamed and side == "outputs" and self.config.get("dmn"):
            self._refuse_if_read(old["name"])
        elif is_renamed and side == "outputs":
            self._draft.rename_in_paths(Path.of("nodes", self._node_id, old["name"]), new["name"])

    def _refuse_if_read(self, column: str) -> None:
        """Other decisions read a DMN table's column as a field, by names that no path shows."""
        for node_id, node in self._draft.nodes.items() if self.config["outputs"][1:] else ():
            if node_id != self._node_id and column in str([node.get("config"), node.get("inputs")]):
                raise EditError(f"{node_id} may read {column!r}. Change both nodes with update_node.")
