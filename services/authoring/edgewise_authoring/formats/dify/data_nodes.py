"""Code, templates, variables, lists and documents."""

import re
from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from edgewise.formats.building import given, path_of
from edgewise_authoring.formats.dify.branching import Clause
from edgewise_authoring.formats.dify.records import Binding, Record, Selector, Text
from edgewise_authoring.formats.dify.step import Output, Settings, Step, output_at
from edgewise_authoring.formats.dify.values import Value, schema_of, typed, with_nulls
from edgewise_core.canvas import ERROR
from edgewise_core.nodes.data.code_checks import doubts_about
from edgewise_core.values import Json, JsonObject, as_text

_OPERATIONS = {
    "over-write": "set",
    "+=": "add",
    "-=": "subtract",
    "*=": "multiply",
    "/=": "divide",
    "remove-first": "remove_first",
    "remove-last": "remove_last",
}
_SORT_KEYS = {"mime_type": "media_type", "type": "media_type", "size": "size"}


class Declared(Record):
    type: Text = ""


class Code(Settings):
    code: Text = ""
    code_language: Text = "python3"
    variables: list[Binding] = Field(default_factory=list)
    outputs: dict[str, Declared] = Field(default_factory=dict)

    def locate(self, node_id: str, parts: Sequence[str], _reader: Step) -> Output | None:
        if parts[0] not in self.outputs:
            return None
        return output_at(node_id, *parts, dify_type="" if parts[1:] else self.outputs[parts[0]].type)

    def translate(self, step: Step) -> JsonObject:
        config: JsonObject = (
            {"language": "javascript", "source": self.code}
            if self.code_language == "javascript"
            else self._python()
        )
        if ERROR in self.outputs:
            step.lose("setting_ignored", f"One output is named {ERROR}, so the types of none are checked.")
        else:
            config["outputs"] = {
                name: with_nulls(schema_of(each.type)) for name, each in sorted(self.outputs.items())
            }
        return {"type": "code", "config": config, "inputs": step.bound(self.variables)}

    def _python(self) -> JsonObject:
        source = self.code
        # Dify's runner imports json beside the code, and some code relies on that.
        if re.search(r"\bjson\.(loads|dumps)\(", source) and not re.search(
            r"(?m)^\s*import\b.*\bjson\b", source
        ):
            source = f"import json\n{source}"
        needs_more = doubts_about(source, "python", "sandbox") != doubts_about(source, "python", "cpython")
        return {"source": source, "arguments": "keywords"} | ({"runtime": "cpython"} if needs_more else {})


class Template(Settings):
    template: Text = ""
    variables: list[Binding] = Field(default_factory=list)

    renamed: ClassVar[dict[str, str]] = {"output": "output"}

    def translate(self, step: Step) -> JsonObject:
        config = {"source": self.template, "on_missing": "empty"}
        return {"type": "template", "config": config, "inputs": step.bound(self.variables)}


class Group(Record):
    group_name: Text = ""
    output_type: Text = ""
    variables: list[Selector] = Field(default_factory=list)

    def first(self, step: Step) -> JsonObject:
        values = [step.read(selector) for selector in self.variables]
        present = ({"path": str(each.path)} if each.path else each.expression for each in values)
        return {"first": [*(each for each in present if each != {"value": None}), {"value": None}]}


class Grouping(Record):
    group_enabled: bool = False
    groups: list[Group] = Field(default_factory=list)


class Aggregator(Settings):
    output_type: Text = ""
    variables: list[Selector] = Field(default_factory=list)
    advanced_settings: Grouping = Grouping()

    def locate(self, node_id: str, parts: Sequence[str], _reader: Step) -> Output | None:
        if not self.advanced_settings.group_enabled:
            return output_at(node_id, "result", *parts[1:], dify_type="" if parts[1:] else self.output_type)
        for group in self.advanced_settings.groups:
            if group.group_name == parts[0]:
                dify_type = "" if parts[2:] else group.output_type
                return output_at(node_id, "result", parts[0], *parts[2:], dify_type=dify_type)
        return None

    def translate(self, step: Step) -> JsonObject:
        if self.advanced_settings.group_enabled:
            groups = {group.group_name: group.first(step) for group in self.advanced_settings.groups}
            return {
                "type": "variable_aggregator",
                "config": {"mode": "object"},
                "inputs": {"values": {"object": groups}},
            }
        values = [step.read(selector).expression for selector in self.variables]
        return {"type": "variable_aggregator", "inputs": {"values": {"array": values}}}


class Change(Record):
    variable_selector: Selector = Field(default_factory=list)
    operation: Text = "over-write"
    input_type: Text = "variable"
    value: Json = None

    def assignment(self, step: Step) -> JsonObject:
        variables, owner_and_name = step.work.variables, (*self.variable_selector, "", "")
        if not (target := variables.fields.get((owner_and_name[0], owner_and_name[1]))):
            name = ".".join(self.variable_selector) or "An assignment's target"
            step.lose("unknown_reference", f"{name} names no variable. Choose another.")
            return {"target": path_of("state", f"{name[:200]} (not found)"), "operation": "clear"}
        held, operation = {"path": str(target)}, _OPERATIONS.get(self.operation, self.operation)
        if operation in ("clear", "remove_first", "remove_last"):
            return {"target": held, "operation": operation}
        if self.input_type == "variable" and isinstance(self.value, list):
            value = step.read(list(map(as_text, self.value)))
        else:
            kind = variables.state[target.head].get("type", "")
            value = Value.literal(self.value if operation == "append" else typed(self.value, kind))
        expression = value.expression
        if operation == "set" and value.may_be_null:  # Dify then leaves the variable as it is
            expression = step.aggregated("value", {"array": [expression, held]})
        return {"target": held, "operation": operation, "value": expression}


class Assigner(Settings):
    items: list[Change] = Field(default_factory=list)
    # The first version of the node makes one change.
    assigned_variable_selector: Selector = Field(default_factory=list)
    input_variable_selector: Selector = Field(default_factory=list)
    write_mode: Text = "over-write"

    def translate(self, step: Step) -> JsonObject:
        only = Change(
            variable_selector=self.assigned_variable_selector,
            operation=self.write_mode,
            value=self.input_variable_selector,
        )
        changes = self.items or ([only] if self.assigned_variable_selector else [])
        assignments = [change.assignment(step) for change in changes]
        return (
            {"type": "variable_assignment", "config": {"assignments": assignments}}
            if assignments
            else {"type": "process"}
        )


class Stage(Record):
    """Any one of the things that a list operator does."""

    enabled: bool = False
    conditions: list[Clause] = Field(default_factory=list)
    serial: Text = "1"
    key: Text = ""
    value: Text | None = "asc"
    size: int = -1


class ListOperator(Settings):
    variable: Selector = Field(default_factory=list)
    var_type: Text = ""
    item_var_type: Text = ""
    filter_by: Stage = Stage()
    extract_by: Stage = Stage()
    order_by: Stage = Stage()
    limit: Stage = Stage()

    def locate(self, node_id: str, parts: Sequence[str], _reader: Step) -> Output | None:
        if parts[0] == "result":
            return output_at(node_id, "result", dify_type=self.var_type)
        if parts[0] not in ("first_record", "last_record"):
            return None
        dify_type = "" if parts[1:] else self.item_var_type
        return output_at(node_id, parts[0].removesuffix("_record"), *parts[1:], dify_type=dify_type)

    def translate(self, step: Step) -> JsonObject:
        found = step.read(self.variable)
        items = Value(found.or_else([]), schema_of(self.var_type) or found.schema)
        config: JsonObject = {}
        inputs = {"items": items.expression}
        if self.filter_by.enabled:
            config["filters"] = [clause.item_test(step, items) for clause in self.filter_by.conditions]
        if self.extract_by.enabled:
            inputs |= {"offset": self._offset(step), "limit": {"value": 1}}
        else:
            if self.order_by.enabled:
                key = _SORT_KEYS.get(self.order_by.key, "name") if items.holds_files else ""
                config["sort"] = [given(key=key, descending=self.order_by.value == "desc")]
            if self.limit.enabled and self.limit.size >= 0:
                inputs["limit"] = {"value": self.limit.size}
        return {"type": "list_operator", "config": config, "inputs": inputs}

    def _offset(self, step: Step) -> JsonObject:
        """Dify counts from 1."""
        serial = step.value(typed(self.extract_by.serial, "number"))
        if serial.is_literal and serial.kind == "number":
            return {"value": serial.expression["value"] - 1}
        operands = {"operands": {"array": [serial.expression, {"value": 1}]}}
        return path_of(
            "nodes", step.put_before("offset", "calculation", {"operator": "subtract"}, operands), "result"
        )


class DocumentExtractor(Settings):
    variable_selector: Selector = Field(default_factory=list)
    is_array_file: bool = False

    def locate(self, node_id: str, parts: Sequence[str], _reader: Step) -> Output | None:
        return output_at(node_id, "texts" if self.is_array_file else "text") if parts == ["text"] else None

    def translate(self, step: Step) -> JsonObject:
        return {
            "type": "document_extractor",
            "inputs": {"file": step.read(self.variable_selector).or_else([])},
        }
