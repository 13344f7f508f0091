"""Starts, ends, answers, containers and notes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import ClassVar

from pydantic import Field

from edgewise.formats.building import given
from edgewise_authoring.formats.dify.branching import VariableClause, condition_of
from edgewise_authoring.formats.dify.records import Binding, Id, Record, Selector, Text
from edgewise_authoring.formats.dify.step import Output, Settings, Step, output_at
from edgewise_authoring.formats.dify.values import Value, empty_value, or_null, schema_of, typed
from edgewise_authoring.formats.dify.variables import Variables
from edgewise_core.values import Json, JsonObject, NodeFailure, as_text, cast_value
from edgewise_core.values.paths import Path

_BULLETS = "{% for item in value %}- {{ item }}{% if not loop.last %}\n{% endif %}{% endfor %}"
_FORM_TYPES = {
    "number": "number",
    "checkbox": "boolean",
    "file": "file",
    "file-list": "array[file]",
    "json_object": "object",
}


class FormField(Record):
    variable: Id
    label: Text = ""
    type: Text = "text-input"
    required: bool = False
    max_length: int = 0
    options: list[Text] = Field(default_factory=list)
    default: Json = None

    def as_property(self) -> JsonObject:
        dify_type = _FORM_TYPES.get(self.type, "string")
        schema, default = schema_of(dify_type), typed(self.default, dify_type)
        if self.type in ("text-input", "paragraph") and self.max_length > 0:
            schema |= {"maxLength": self.max_length}
        if self.type == "select" and self.options:
            schema |= {"enum": list(dict.fromkeys([*self.options, *(() if self.required else ("", None))]))}
        if self.type == "file-list":
            schema |= {} if self.required else {"default": []}
        elif not self.required:
            schema = or_null(schema) | {"default": None}
        if default is not None and "file" not in dify_type:
            schema |= {"default": as_text(default) if dify_type == "string" else default}
        return schema | given(title=self.label if self.label != self.variable else "")


class Start(Settings):
    variables: list[FormField] = Field(default_factory=list)

    def declare(self, _node_id: str, variables: Variables) -> None:
        variables.inputs |= {each.variable: each.as_property() for each in self.variables}
        required = (each.variable for each in self.variables if each.required)
        variables.required = list(dict.fromkeys([*variables.required, *required]))

    def locate(self, _node_id: str, parts: Sequence[str], _reader: Step) -> Output:
        return Output(Path.of("input", *parts))

    def translate(self, _step: Step) -> JsonObject:
        return {"type": "start"}


class Trigger(Settings):
    """A schedule, a webhook or a plugin's event. What other nodes read of it becomes an input."""

    def unread(self) -> list[str]:
        return []

    def locate(self, _node_id: str, parts: Sequence[str], reader: Step) -> Output:
        reader.work.variables.inputs.setdefault(parts[0], {})
        return Output(Path.of("input", *parts))

    def translate(self, step: Step) -> JsonObject:
        step.lose("trigger_not_created", "An import sets up no trigger. Add a schedule or a webhook.")
        return {"type": "start"}


class End(Settings):
    outputs: list[Binding] = Field(default_factory=list)

    def translate(self, step: Step) -> JsonObject:
        return {"type": "end", "inputs": step.bound(self.outputs)}


class Answer(Settings):
    answer: Text = ""

    renamed: ClassVar[dict[str, str]] = {"answer": "answer"}

    def translate(self, step: Step) -> JsonObject:
        text = step.text(self.answer, lambda selector: _as_said(step, step.read(selector)))
        return {"type": "answer", "inputs": {"text": text}}


def _as_said(step: Step, value: Value) -> Value:
    """An answer has a link for each file, and a bullet for each item of any other list."""
    if not value.holds_files:
        return step.printed(value, _BULLETS)
    said = step.links(value)
    if value.may_be_null:
        said = step.aggregated("list", {"array": [said]}, mode="array", flatten=True)
    if value.kind == "array" or value.may_be_null:
        said = step.aggregated("lines", said, mode="concat", separator="\n")
    return Value(said, {"type": "string"}, may_be_null=False, path=Path.parse(said["path"]))


class Note(Settings):
    text: Text = ""
    """The state of a rich-text editor, as JSON."""

    unimportant = ("author", "showAuthor", "theme")

    def translate(self, _step: Step) -> JsonObject:
        text = self.text
        with suppress(NodeFailure, RecursionError):
            if isinstance(document := cast_value(text, "json"), dict):
                text = "".join(_words(document.get("root"))).strip()
        return {"type": "comment", "config": {"text": text}}


def _words(part: Json) -> Iterator[str]:
    if isinstance(part, dict):
        yield as_text(part.get("text") or "")
        for child in children if isinstance(children := part.get("children"), list) else ():
            yield from _words(child)
        if part.get("type") in ("paragraph", "listitem", "linebreak"):
            yield "\n"


class Container(Settings):
    start_node_id: Text = ""
    error_handle_mode: Text = "terminated"

    unimportant = ("startNodeType",)


class Iteration(Container):
    iterator_selector: Selector = Field(default_factory=list)
    iterator_input_type: Text = ""
    output_selector: Selector = Field(default_factory=list)
    output_type: Text = ""
    flatten_output: bool = True
    is_parallel: bool = False
    parallel_nums: int = 10

    def locate(self, node_id: str, parts: Sequence[str], _reader: Step) -> Output | None:
        if parts[0] == "output":
            return output_at(node_id, "results", dify_type=self.output_type)
        item_type = self.iterator_input_type.partition("[")[2].removesuffix("]") if parts == ["item"] else ""
        return Output(Path.of("context", "rounds", node_id, *parts), item_type)

    def translate(self, step: Step) -> JsonObject:
        if self.error_handle_mode == "continue-on-error":
            step.lose("value_changed", "A round that fails gives no result, where in Dify it gives null.")
        config = given(
            collect=step.at("round_end").read(self.output_selector).expression,
            flatten=self.flatten_output,
            mode="isolated" if self.is_parallel else "sequential",
            concurrency=max(self.parallel_nums, 1) if self.is_parallel else None,
            on_error=None if self.error_handle_mode == "terminated" else "skip",
        )
        items = step.read(self.iterator_selector).or_else([])
        return {"type": "iteration", "config": config, "inputs": {"items": items}}


class LoopVariable(Record):
    label: Id
    var_type: Text = "string"
    value_type: Text = "constant"
    value: Json = None

    def first_value(self, step: Step) -> JsonObject:
        empty = empty_value(self.var_type)
        if self.value_type == "variable" and isinstance(self.value, list):
            return step.read(list(map(as_text, self.value))).or_else(empty)
        return {"value": empty if self.value is None else typed(self.value, self.var_type)}


class Loop(Container):
    loop_count: int = 10
    break_conditions: list[VariableClause] = Field(default_factory=list)
    logical_operator: Text = "and"
    loop_variables: list[LoopVariable] = Field(default_factory=list)

    def declare(self, node_id: str, variables: Variables) -> None:
        for each in self.loop_variables:
            variables.declare(node_id, each.label, schema_of(each.var_type))

    def locate(self, node_id: str, parts: Sequence[str], _reader: Step) -> Output | None:
        if parts[0] == "index":
            return Output(Path.of("context", "rounds", node_id, "index"))
        return output_at(node_id, "rounds") if parts[0] == "loop_round" else None

    def translate(self, step: Step) -> JsonObject:
        fields = step.work.variables.fields
        if assignments := [
            {"target": {"path": str(fields[step.id, each.label])}, "value": each.first_value(step)}
            for each in self.loop_variables
        ]:
            step.put_before("variables", "variable_assignment", {"assignments": assignments}, {})
        return {"type": "loop", "config": {"max_rounds": max(self.loop_count, 1)} | self._stop(step)}

    def _stop(self, step: Step) -> JsonObject:
        """Dify also tests before the first round, unless the test needs a node of the round."""
        if not self.break_conditions:
            return {}
        owners = {owner for each in self.break_conditions for owner in each.variable_selector[:1]}
        if any(step.work.parents.get(owner) == step.id for owner in owners):
            return {"until": condition_of(step.at("round_end"), self.break_conditions, self.logical_operator)}
        condition = condition_of(step.at("round_start"), self.break_conditions, self.logical_operator)
        return {"while": {"not": condition}}


class LoopEnd(Settings):
    def translate(self, _step: Step) -> JsonObject:
        return {"type": "exit"}
