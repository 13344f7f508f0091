"""Dify's conditions. It converts a literal to the variable's type in each run; here that is done once."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from pydantic import Field

from edgewise.formats.building import given, nowhere, path_of
from edgewise_authoring.formats.dify.records import Id, Record, Selector, Text
from edgewise_authoring.formats.dify.step import Settings, Step
from edgewise_authoring.formats.dify.values import Value, typed
from edgewise_core.values import Json, JsonObject, as_text, schemas

_OPERATORS = {
    "is": "eq",
    "is not": "neq",
    "contains": "contains",
    "in": "in",
    "start with": "starts_with",
    "end with": "ends_with",
    "empty": "is_empty",
    "null": "is_null",
    "is null": "is_null",
    "not exists": "is_null",
}
_OF_NUMBERS = {
    "=": "eq",
    "≠": "neq",
    "!=": "neq",
    ">": "gt",
    "<": "lt",
    "≥": "gte",
    ">=": "gte",
    "≤": "lte",
    "<=": "lte",
}
_OPPOSITES = {
    "not contains": "contains",
    "not in": "in",
    "not empty": "empty",
    "not null": "null",
    "is not null": "null",
    "exists": "null",
}
_TAKE_NOTHING = ("is_empty", "is_null")
_MEDIA_TYPES = {"image": "image/", "audio": "audio/", "video": "video/", "document": "text/|application/"}


class Test(NamedTuple):
    op: str
    right: JsonObject | None
    is_negated: bool = False


def _always(*, holds: bool) -> JsonObject:
    return {"left": {"value": holds}, "op": "is_true"}


def _combined(kind: str, conditions: list[JsonObject]) -> JsonObject:
    if not conditions:
        return _always(holds=kind == "all")
    return conditions[0] if len(conditions) == 1 else {kind: conditions}


class Clause(Record):
    comparison_operator: Text = "is"
    value: Json = None
    key: Text = ""
    """In a test of a file, the attribute."""

    def test(self, step: Step, kind: str | None) -> Test:
        """For a variable of this JSON type."""
        name = _OPPOSITES.get(self.comparison_operator, self.comparison_operator)
        op = _OPERATORS.get(name) or _OF_NUMBERS.get(name, name)  # validation refuses one that is not known
        right = step.value(typed(self.value, kind or ("number" if name in _OF_NUMBERS else "string")))
        expression = step.joined([right]) if kind == "string" and right.kind != "array" else right.expression
        return Test(op, None if op in _TAKE_NOTHING else expression, name != self.comparison_operator)

    def file_test(self, step: Step, attribute: str) -> tuple[str, Test]:
        """The field of our files to test instead, and how."""
        test = self.test(step, "number" if attribute == "size" else "string")
        if attribute == "type" and test.op in ("in", "eq", "neq"):
            names = self.value if isinstance(self.value, list) else [self.value]
            pattern = "|".join(_MEDIA_TYPES.get(as_text(name), "font/|model/") for name in names)
            return "media_type", Test(
                "matches", {"value": f"^({pattern})"}, test.is_negated or test.op == "neq"
            )
        if attribute == "extension" and test.op in ("eq", "neq"):
            ending = step.text("." + as_text(self.value).removeprefix("."))
            return "name", Test("ends_with", ending, test.op == "neq")
        if attribute not in ("name", "size", "mime_type"):
            step.lose("unknown_reference", f"A file has no {attribute} here. Test something else.")
            return "name", Test("eq", {"path": str(nowhere(f"a file's {attribute}"))}, test.is_negated)
        return {"mime_type": "media_type", "size": "size"}.get(attribute, "name"), test

    def item_test(self, step: Step, items: Value) -> JsonObject:
        """As a filter of a list operator."""
        kind = Value({}, schemas.items(items.schema)).kind
        key, test = self.file_test(step, self.key) if items.holds_files else ("", self.test(step, kind))
        return given(key=key, op=test.op, value=test.right, negate=test.is_negated or None)


class FileClauses(Record):
    logical_operator: Text = "and"
    conditions: list[Clause] = Field(default_factory=list)


class VariableClause(Clause):
    variable_selector: Selector = Field(default_factory=list)
    declared_type: Text = Field(default="", alias="varType")
    sub_variable_condition: FileClauses | None = None

    def condition(self, step: Step) -> JsonObject:
        *file, attribute = self.variable_selector or [""]
        if file[1:] and attribute in ("type", "extension") and step.file_at(file):
            key, test = self.file_test(step, attribute)
            return _comparison(step.read([*file, key]), test)
        left = step.read(self.variable_selector)
        if self.sub_variable_condition and self.comparison_operator in ("contains", "not contains", "all of"):
            return _of_files(step, left, self.sub_variable_condition)
        if self.comparison_operator == "all of" and isinstance(self.value, list):
            return _combined("all", [_comparison(left, Test("contains", {"value": v})) for v in self.value])
        kind = left.kind or self.declared_type.partition("[")[0] or None
        if kind == "array" and self.comparison_operator.endswith("contains"):
            kind = self.declared_type.partition("[")[2].rstrip("]") or "string"
        return _comparison(left, self.test(step, kind))


def _comparison(left: Value, test: Test) -> JsonObject:
    """In Dify 0 and false are empty, and null passes no test that has a right side."""
    holds: JsonObject = {"left": left.expression, "op": test.op} | given(right=test.right)
    if test.op == "is_empty" and left.kind in ("number", "boolean"):
        nothing = {"value": 0 if left.kind == "number" else False}
        holds = {"any": [holds, holds | {"op": "eq", "right": nothing}]}
    elif left.may_be_null and test.op not in (*_TAKE_NOTHING, "eq"):
        holds = {"all": [{"not": {"left": left.expression, "op": "is_null"}}, holds]}
    return {"not": holds} if test.is_negated else holds


def _of_files(step: Step, files: Value, clauses: FileClauses) -> JsonObject:
    """A test holds if any file passes it. One with a `not` holds if there are files, and all do."""
    items, conditions = files.or_else([]), []
    for clause in clauses.conditions:
        key, test = clause.file_test(step, clause.key)
        filters = [given(key=key, op=test.op, value=test.right)]
        counted = step.put_before("files", "list_operator", {"filters": filters}, {"items": items})
        op = "eq" if test.is_negated else "gt"
        conditions.append({"left": path_of("nodes", counted, "count"), "op": op, "right": {"value": 0}})
    some = {"not": {"left": items, "op": "is_empty"}}
    return {"all": [some, _combined("any" if clauses.logical_operator == "or" else "all", conditions)]}


def condition_of(step: Step, clauses: Sequence[VariableClause], logical_operator: str) -> JsonObject:
    return _combined("any" if logical_operator == "or" else "all", [each.condition(step) for each in clauses])


class Case(Record):
    case_id: Id = "true"
    logical_operator: Text = "and"
    conditions: list[VariableClause] = Field(default_factory=list)


class IfElse(Settings):
    cases: list[Case] = Field(default_factory=list)
    # An older file has one case, beside the node's other settings.
    logical_operator: Text = "and"
    conditions: list[VariableClause] = Field(default_factory=list)

    otherwise: ClassVar[str] = "false"

    def _cases(self) -> list[Case]:
        return self.cases or [Case(logical_operator=self.logical_operator, conditions=self.conditions)]

    def handles(self) -> list[str]:
        return [*(case.case_id for case in self._cases()), self.otherwise]

    def translate(self, step: Step) -> JsonObject:
        branches = [
            {"outcome": case.case_id, "when": condition_of(step, case.conditions, case.logical_operator)}
            for case in self._cases()
        ]
        return {"type": "condition", "config": {"branches": branches, "otherwise": self.otherwise}}
