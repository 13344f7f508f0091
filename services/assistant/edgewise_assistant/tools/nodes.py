"""A flowchart's node as a node of the canvas."""

from collections.abc import Mapping
from copy import deepcopy

from edgewise_assistant.tools.flowchart import (
    RESULT,
    UNARY_COMPARATORS,
    Condition,
    NodeFields,
    Test,
)
from edgewise_assistant.tools.mistakes import mistake
from edgewise_assistant.tools.variables import Variables, schema_for
from edgewise_core.canvas import Contract
from edgewise_core.values import JsonObject, schemas, type_name
from edgewise_core.values.paths import Path
from edgewise_platform.comparators import RANGE_COMPARATORS, TEXT_COMPARATORS

TRUE, FALSE = "true", "false"

_TAKEN_BY = {
    "condition": ("condition",),
    "calculation": ("calculation",),
    "subworkflow_id": ("sub_workflow",),
    "input_mapping": ("sub_workflow",),
    "output_variable": ("end", "sub_workflow"),
    "output_value": ("end",),
    "output_template": ("end",),
    "output_formula": ("end",),
}
_NEEDS = {"condition": "condition", "calculation": "calculation", "sub_workflow": "subworkflow_id"}
_CALLED = {"condition": "decision", "sub_workflow": "subprocess"}


def node_type(name: str, fields: NodeFields) -> str:
    """A flowchart's decision is our `condition`. Our `decision`, a model's choice, is known by its config."""
    if name == "decision" and (fields.condition or not fields.config or "branches" in fields.config):
        return "condition"
    return "sub_workflow" if name == "subprocess" else name


def derived_by(kind: str, fields: NodeFields) -> tuple[str, JsonObject] | None:
    """The name and schema of the variable that a node sets."""
    if fields.calculation:
        output = fields.calculation.output
        return output.name, {"type": "number"} | (
            {"description": output.description} if output.description else {}
        )
    return (fields.output_variable, {}) if kind == "sub_workflow" and fields.output_variable else None


class NodeWriter:
    def __init__(self, contract: Contract, variables: Variables) -> None:
        self._variables = variables
        self._result = schemas.properties(contract.output or {}).get(RESULT)

    def changed(self, before: JsonObject, kind: str, fields: NodeFields) -> JsonObject:
        """The whole node. One of another type keeps only its place and its name."""
        is_new = kind != before.get("type")
        dropped = ("config", "inputs", "writes", "ports") if is_new else ()
        node: JsonObject = {key: deepcopy(value) for key, value in before.items() if key not in dropped} | {
            "type": kind
        }
        _check_fields(kind, fields, is_new=is_new)
        node |= fields.model_dump(include={"label", "parent"}, exclude_none=True)
        if place := fields.model_dump(include={"x", "y"}, exclude_none=True):
            node["position"] = {"x": 0, "y": 0} | node.get("position", {}) | place
        for group in ("config", "inputs", "writes"):
            node.setdefault(group, {})
        if kind == "end":
            self._end(node, before, fields, is_new=is_new)
        else:
            self._step(node, fields)
        for group in ("config", "inputs", "writes"):
            node[group] = _merged(node[group], getattr(fields, group) or {})
        return {key: value for key, value in node.items() if value != {}}

    def _step(self, node: JsonObject, fields: NodeFields) -> None:
        if fields.condition:
            node["config"] |= _branching(node["config"], self._condition(fields.condition))
        if calculation := fields.calculation:
            node["config"]["operator"] = calculation.operator
            operands = [
                {"value": each.value} if each.kind == "literal" else self._read(each.ref or "")
                for each in calculation.operands
            ]
            node["inputs"]["operands"] = {"array": operands}
        if fields.subworkflow_id:
            node["config"]["workflow_id"] = fields.subworkflow_id
        if fields.input_mapping is not None:
            node["inputs"] = {theirs: self._read(ours) for ours, theirs in fields.input_mapping.items()}
        if derived := derived_by(node["type"], fields):
            own = {"path": str(Path.of("nodes", node["id"], RESULT))}
            others = {target: source for target, source in node["writes"].items() if source != own}
            node["writes"] = others | {str(Path.of("state", derived[0])): own}

    def _end(self, node: JsonObject, before: JsonObject, fields: NodeFields, *, is_new: bool) -> None:
        gives_label = is_new or node["inputs"].get(RESULT) == {"value": before.get("label")}
        given_types = {"string"}
        if fields.output_variable:
            path, schema = self._variables.resolve(fields.output_variable)
            result, given_types = {"path": str(path)}, schemas.json_types(schema)
        elif fields.output_value is not None:
            result, given_types = {"value": fields.output_value}, {type_name(fields.output_value)}
        elif fields.output_formula is not None:
            # Converted only if that is asked for: validation shows a result of the wrong type.
            result = {"formula": fields.output_formula}
            given_types = set() if fields.output_type else {str((self._result or {}).get("type"))}
        elif fields.output_template:
            result = self._variables.text(fields.output_template)
        elif fields.label and gives_label and not fields.inputs and self._result is not None:
            # A label is never converted: "Done" as a number is a mistake for validation to show.
            node["inputs"][RESULT] = self._variables.text(fields.label)
            return
        elif fields.output_type and RESULT in node["inputs"]:
            result, given_types = node["inputs"][RESULT], set()
        else:
            return
        node["inputs"][RESULT] = result
        wanted = (schema_for(fields.output_type) if fields.output_type else self._result or {}).get("type")
        fitting = {wanted, "integer"} if wanted == "number" else {str(wanted)}
        needs_cast = wanted in ("string", "number", "boolean") and not (
            given_types and given_types <= fitting
        )
        stored = node["config"].get("cast")  # an invalid config is saved too, so it may be anything
        casts = _merged(stored if isinstance(stored, dict) else {}, {RESULT: wanted if needs_cast else None})
        node["config"] = _merged(node["config"], {"cast": casts or None})

    def _read(self, reference: str) -> JsonObject:
        return {"path": str(self._variables.resolve(reference)[0])}

    def _condition(self, condition: Condition) -> JsonObject:
        if condition.formula is not None:
            return {"formula": condition.formula}
        if condition.conditions:
            return {"all" if condition.operator == "and" else "any": [*map(self._test, condition.conditions)]}
        return self._test(condition)

    def _test(self, test: Test) -> JsonObject:
        left, op = self._read(test.input_id or ""), test.comparator
        if op in UNARY_COMPARATORS:
            return {"left": left, "op": op}
        if op in RANGE_COMPARATORS:
            return {"left": left, "op": RANGE_COMPARATORS[op], "right": {"value": [test.value, test.value2]}}
        if op in TEXT_COMPARATORS:
            return {
                "left": left,
                "op": TEXT_COMPARATORS[op],
                "right": {"value": test.value},
                "ignore_case": True,
            }
        return {"left": left, "op": op, "right": {"value": test.value}}


def _check_fields(kind: str, fields: NodeFields, *, is_new: bool) -> None:
    for field, kinds in _TAKEN_BY.items():
        if getattr(fields, field) is not None and kind not in kinds:
            takers = " or ".join(_CALLED.get(each, each) for each in kinds)
            raise mistake(
                "invalid_arguments", f"{field} is for the type {takers}, and this node's is {kind}."
            )
    if is_new and kind in _NEEDS and not (getattr(fields, _NEEDS[kind]) or fields.config):
        raise mistake("invalid_arguments", f"A {_CALLED.get(kind, kind)} needs its {_NEEDS[kind]}.")


def _branching(config: JsonObject, when: JsonObject) -> JsonObject:
    """A decision that is there keeps its outcomes, which its edges name."""
    match config.get("branches"):
        case [dict() as branch]:
            return {"branches": [branch | {"when": when}]}
        case [_, _, *_]:
            raise mistake(
                "invalid_arguments", "This decision has several branches. Change them in its config."
            )
    return {"branches": [{"outcome": TRUE, "when": when}], "otherwise": FALSE}


def _merged(fields: JsonObject, changes: Mapping[str, object]) -> JsonObject:
    """Null removes a key."""
    return {
        key: value
        for key, value in (fields | dict(changes)).items()
        if key not in changes or value is not None
    }
