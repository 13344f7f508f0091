"""Entries, containers, calls, pauses and answers."""

from typing import ClassVar

from pydantic import Field

from edgewise.formats.building import given
from edgewise_authoring.formats.clouisle.branching import Test, combined
from edgewise_authoring.formats.clouisle.literals import json_type, schema_of, typed
from edgewise_authoring.formats.clouisle.names import Offer
from edgewise_authoring.formats.clouisle.records import Mapping, Record, Text, Variable, either
from edgewise_authoring.formats.clouisle.step import (
    Settings,
    Step,
    helper_id,
    joined,
    offering,
    output_of,
)
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.paths import Path

_MOST_ROUNDS = 1000
_USUAL_TIMEOUT = 300


class UserInput(Settings):
    variables: list[Variable] = Field(default_factory=list)
    parameters: list[Variable] = Field(default_factory=list)
    is_checked: ClassVar[bool] = True

    @property
    def declared(self) -> list[Variable]:
        return self.variables or self.parameters

    def offer(self, _node_id: str) -> Offer:
        return Offer({each.name: Path.of("input", each.name) for each in self.declared if each.name})

    def translate(self, _step: Step) -> JsonObject:
        return {"type": "start"}


class Trigger(UserInput):
    is_checked = False

    def offer(self, node_id: str) -> Offer:
        own = offering(node_id, renamed={"_trigger_type": ("trigger",), "_trigger_time": ("triggered_at",)})
        return Offer({**super().offer(node_id).outputs, **own.outputs})

    def translate(self, _step: Step) -> JsonObject:
        return {"type": "trigger"}


class Comment(Settings):
    text: Text = either("content", "text", "comment")

    def translate(self, _step: Step) -> JsonObject:
        return {"type": "comment", "config": {"text": self.text}}


class Exit(Settings):
    def translate(self, _step: Step) -> JsonObject:
        return {"type": "exit"}


class _Container(Settings):
    max_iterations: int = 100
    output_variable: Text = "results"

    @property
    def _most(self) -> int:
        return min(self.max_iterations, _MOST_ROUNDS) if self.max_iterations > 0 else 100

    def _variables(self) -> dict[str, tuple[str, Json]]:
        return {name: ("array", []) for name in ("results", self.output_variable) if name}

    def _start_afresh(self, step: Step) -> None:
        """Inside another container, this one is entered more than once."""
        names = step.work.names
        if any(names.around(step.id)):
            step.put_before("reset", "process", {})
            firsts = self._variables().items()
            step.before[-1]["writes"] = {
                str(names.kept(step.id, name)): {"value": v} for name, (_, v) in firsts
            }


def _in_round(node_id: str, **names: str) -> dict[str, Path]:
    return {theirs: Path.of("context", "rounds", node_id, ours) for ours, theirs in names.items()}


class Iteration(_Container):
    source: Text = either("iteratorVariable", "inputVariable")
    iterator_type: Text = "array"
    item_variable: Text = "item"
    index_variable: Text = "index"
    key_variable: Text = "key"
    value_variable: Text = "value"

    def offer(self, node_id: str) -> Offer:
        if self.iterator_type == "object":
            rounds = _in_round(
                node_id, index=self.index_variable, key=self.key_variable, item=self.value_variable
            )
            return Offer(rounds=rounds, variables=self._variables())
        rounds = _in_round(node_id, index=self.index_variable, item=self.item_variable)
        total = {"total": Path.of("nodes", helper_id(node_id, "items"), "count")}
        return Offer(total, rounds=rounds | total, variables=self._variables())

    def translate(self, step: Step) -> JsonObject:
        self._start_afresh(step)
        items = step.variable(self.source).expression
        if self.iterator_type == "object":
            either_one = {"array": [items, {"value": {}}]}
            listed = step.put_before("items", "variable_aggregator", {"mode": "first"}, values=either_one)
        else:
            listed = step.put_before(
                "items", "list_operator", {"wrap": True}, items=items, limit={"value": self._most}
            )
        return {"type": "iteration", "config": {"mode": "sequential"}, "inputs": {"items": output_of(listed)}}


class Loop(_Container):
    exit_conditions: list[Test] = Field(default_factory=list)
    exit_logic_operator: Text = "and"
    condition_variable: Text = ""
    condition_operator: Text = "is_not_empty"
    condition_value: Json = ""
    counter_variable: Text = either("counterVariable", "indexVariable", default="loopCount")
    loop_variables: list[Variable] = Field(default_factory=list)

    def _variables(self) -> dict[str, tuple[str, Json]]:
        kinds = ((each, json_type(each.type)) for each in self.loop_variables if each.name)
        return super()._variables() | {each.name: (kind, typed(each.default, kind)) for each, kind in kinds}

    def offer(self, node_id: str) -> Offer:
        after = offering(node_id, renamed={self.counter_variable: ("rounds",)}).outputs
        return Offer(
            after, rounds=_in_round(node_id, index=self.counter_variable), variables=self._variables()
        )

    def translate(self, step: Step) -> JsonObject:
        self._start_afresh(step)
        step.is_in_own_round, goes_on = True, None
        if self.exit_conditions:
            how = "all" if self.exit_logic_operator == "and" else "any"
            goes_on = {"not": combined(how, [test.translate(step) for test in self.exit_conditions])}
        elif self.condition_variable:
            test = Test(
                variable=self.condition_variable, operator=self.condition_operator, value=self.condition_value
            )
            goes_on = test.translate(step)
        return {
            "type": "loop",
            "config": {"max_rounds": self._most} | ({"while": goes_on} if goes_on else {}),
        }


class SubWorkflow(Settings):
    workflow_id: Text = ""
    workflow_name: Text = ""
    input_mappings: list[Mapping] = Field(default_factory=list)
    output_variable: Text = "result"
    output_mapping: dict[str, Text] = Field(default_factory=dict)
    fail_on_error: bool = True
    timeout: float = _USUAL_TIMEOUT

    def offer(self, node_id: str) -> Offer:
        mapped = {local: (theirs,) for local, theirs in self.output_mapping.items()}
        outputs = {self.output_variable: ()} if self.output_variable else mapped
        return offering(node_id, renamed={**outputs, "_error": ("error", "message")})

    def translate(self, step: Step) -> JsonObject:
        if self.timeout != _USUAL_TIMEOUT:
            step.lose("setting_ignored", "A sub-workflow has no timeout here; each of its nodes has its own.")
        config = {"workflow_id": self.workflow_id}
        return {"type": "sub_workflow", "config": config, "inputs": step.mapped(self.input_mappings)}


class Pause(Settings):
    mode: Text = "variables"
    title: Text = ""
    description: Text = ""
    input_variables: list[Variable] = Field(default_factory=list)
    approver_ids: list[Text] = Field(default_factory=list)
    require_all_approvals: bool = False

    def offer(self, node_id: str) -> Offer:
        offer = offering(node_id, *self._form()["properties"], renamed={"submitted_by": ("answered_by",)})
        approved = {"approved": Path.of("state", f"{node_id}.approved")} if self.mode == "approval" else {}
        return Offer({**offer.outputs, **approved})

    def _form(self) -> JsonObject:
        form = schema_of(self.input_variables)
        if self.mode == "approval" or not form["properties"]:
            form["properties"].setdefault("comment", {"type": "string", "default": ""})
        return form

    def translate(self, step: Step) -> JsonObject:
        if self.approver_ids:
            step.lose(
                "needs_mapping", "The approvers are Clouisle's user ids. Replace them with your users' names."
            )
        if self.require_all_approvals and self.approver_ids[1:]:
            step.lose(
                "setting_ignored", "One approval is enough here. To need all, add a pause for each approver."
            )
        prompt = step.text("\n\n".join(filter(None, (self.title, self.description))))
        config = given(mode=self.mode, form=self._form(), approvers=self.approver_ids)
        node = {"type": "pause", "config": config, "inputs": {"prompt": prompt}}
        if self.mode == "approval":  # a rejection fails the run, so whoever reads this finds it true
            step.work.names.state[f"{step.id}.approved"] = {"default": None}
            node["writes"] = {str(Path.of("state", f"{step.id}.approved")): {"value": True}}
        return node


class _Said(Record):
    source_variable: Text = ""


class Answer(Settings):
    outputs: list[_Said] = Field(default_factory=list)
    answer_template: Text = ""
    streaming: Json = None

    def offer(self, node_id: str) -> Offer:
        return offering(node_id, "answer")

    def translate(self, step: Step) -> JsonObject:
        values = [step.variable(each.source_variable) for each in self.outputs if each.source_variable]
        if values[1:]:
            blanks = {"op": "in", "value": {"value": [None, ""]}, "negate": True}
            listed = {"array": [value.expression for value in values]}
            present = output_of(
                step.put_before("values", "list_operator", {"filters": [blanks]}, items=listed)
            )
            config = {"mode": "concat", "separator": "\n"}
            text = output_of(step.put_before("text", "variable_aggregator", config, values=present))
        else:
            text = joined(values) if values else step.text(self.answer_template)
        return {"type": "answer", "inputs": {"text": text}}
