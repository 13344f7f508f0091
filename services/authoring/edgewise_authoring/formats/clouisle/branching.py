"""Clouisle converts values as it compares them. Our conditions convert nothing, so it is done beforehand."""

from functools import cached_property

from pydantic import Field

from edgewise_authoring.formats.clouisle.literals import parsed, typed
from edgewise_authoring.formats.clouisle.patterns import imported
from edgewise_authoring.formats.clouisle.records import Record, Text, either
from edgewise_authoring.formats.clouisle.step import Settings, Step, Value, joined, output_of
from edgewise_core.values import Json, JsonObject, as_text, preview

_ORDERINGS = {
    "greater_than": "gt",
    "less_than": "lt",
    "greater_or_equal": "gte",
    "less_or_equal": "lte",
    ">": "gt",
    "<": "lt",
    ">=": "gte",
    "<=": "lte",
}
_TEXTUAL = {
    "contains": "contains",
    "starts_with": "starts_with",
    "ends_with": "ends_with",
    "regex_match": "matches",
}
_OPPOSITES = {
    "not_equals": "equals",
    "not_contains": "contains",
    "is_not_empty": "is_empty",
    "is_not_null": "is_null",
}
_NUMBER = {
    "name": "number",
    "type": "number",
    "pattern": r"^\s*([-+]?(?:\d{1,99}\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?)\s*$",
}
_NEVER = {"left": {"value": False}, "op": "is_true"}
_ELSE = "else"


class Test(Record):
    id: Text = ""
    variable: Text = ""
    operator: Text = "equals"
    value: Json = ""

    def translate(self, step: Step) -> JsonObject:
        holds = self._positive(step, _OPPOSITES.get(self.operator, self.operator))
        return {"not": holds} if self.operator in _OPPOSITES else holds

    def _positive(self, step: Step, operator: str) -> JsonObject:
        left = step.variable(self.variable)
        if operator in ("is_null", "is_true", "is_false"):
            return {"left": left.expression, "op": operator}
        if operator == "is_empty":
            zeros = [zero for zero in (0, False) if left.type in (None, Value.literal(zero).type)]
            return combined("any", [{"left": left.expression, "op": operator}, *_equal_to(left, zeros)])
        is_reference = isinstance(self.value, str) and self.value.lstrip().startswith("{{")
        right = step.value(self.value) if is_reference else Value.literal(self.value)
        if operator in _ORDERINGS:
            return _guarded(_ORDERINGS[operator], _as_number(step, left), _as_number(step, right))
        if operator in _TEXTUAL:
            if operator == "regex_match" and not is_reference:
                right = Value.literal(f"^(?:{imported(step, as_text(self.value))})")
            return _guarded(_TEXTUAL[operator], _as_text(left), _as_text(right))
        if operator != "equals":
            step.lose("unknown_operator", f"The operator {preview(operator)} is unknown. Choose another.")
        if is_reference or operator != "equals":  # validation rejects an operator that is unknown
            op = "eq" if operator == "equals" else f"{operator[:200]} (unknown)"
            return {"left": left.expression, "op": op, "right": right.expression}
        spelt = typed(self.value, left.type) if left.type else parsed(self.value)
        both = [self.value] if not left.type and spelt != self.value else []
        return combined("any", _equal_to(left, [*both, spelt])) if spelt is not None or both else _NEVER


def _equal_to(left: Value, literals: list[Json]) -> list[JsonObject]:
    return [{"left": left.expression, "op": "eq", "right": {"value": each}} for each in literals]


def _as_number(step: Step, value: Value) -> Value:
    if "value" in value.expression:
        return Value.literal(typed(value.expression["value"], "number"))
    if value.type == "number" or step.is_in_own_round:
        return value
    config = {"method": "regex", "parameters": [_NUMBER]}
    return Value(
        output_of(step.put_before("number", "parameter_extractor", config, source=value.expression), "number")
    )


def _as_text(value: Value) -> Value:
    return Value(joined([value]), "string", may_be_null=False)


def _guarded(operator: str, left: Value, right: Value) -> JsonObject:
    """False if either side is null."""
    if {"value": None} in (left.expression, right.expression):
        return _NEVER
    guards = [
        {"not": {"left": side.expression, "op": "is_null"}} for side in (left, right) if side.may_be_null
    ]
    return combined("all", [*guards, {"left": left.expression, "op": operator, "right": right.expression}])


def combined(how: str, conditions: list[JsonObject]) -> JsonObject:
    return conditions[0] if len(conditions) == 1 else {how: conditions}


class Branch(Record):
    id: Text = ""
    type: Text = ""
    is_default: bool = False
    logic: Text = either("logicOperator", "logicalOperator", default="and")
    conditions: list[Test | Text] = Field(default_factory=list)
    """A text is the id of one of the node's own."""

    @property
    def is_else(self) -> bool:
        return self.type == _ELSE or self.is_default


class Condition(Settings):
    branches: list[Branch] = Field(default_factory=list)
    conditions: list[Test] = Field(default_factory=list)

    def _holds(self, step: Step, test: Test | str) -> JsonObject:
        if isinstance(test, Test):
            return test.translate(step)
        if named := self._by_id.get(test):
            return named.translate(step)
        step.lose(
            "value_changed", f"No condition has the id {preview(test)}, so it never holds, as in Clouisle."
        )
        return _NEVER

    @cached_property
    def _by_id(self) -> dict[str, Test]:
        return {each.id: each for each in self.conditions}

    @property
    def _tested(self) -> list[Branch]:
        return [branch for branch in self.branches if branch.conditions and not branch.is_else]

    @property
    def _otherwise(self) -> str:
        return next((branch.id for branch in self.branches if branch.is_else and branch.id), _ELSE)

    def handles(self) -> list[str]:
        return [*(branch.id for branch in self._tested), self._otherwise]

    def translate(self, step: Step) -> JsonObject:
        branches = [
            {
                "outcome": branch.id,
                "when": combined(
                    "any" if branch.logic.lower() == "or" else "all",
                    [self._holds(step, test) for test in branch.conditions],
                ),
            }
            for branch in self._tested
        ] or [{"outcome": self._otherwise, "when": _NEVER}]
        return {
            "type": "condition",
            "config": {"branches": branches, "otherwise": self._otherwise, "may_end": True},
        }
