"""Each kind of LEMON step as the type, config and inputs of a node.

A step with a mistake in it is carried over with the mistake, so that validation can point at it.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from edgewise.models.workflows import Loss
from edgewise_authoring.formats.lemon.links import FALSE, TRUE
from edgewise_authoring.formats.lemon.records import Condition, Operand, Step
from edgewise_authoring.formats.lemon.variables import NUMBER_TYPES, RESULT, Variables
from edgewise_core.language.templates import FORMAT_SPEC, Piece, Placeholder, write_template
from edgewise_core.values import Json, JsonObject, NodeFailure, cast_value
from edgewise_platform.comparators import RANGE_COMPARATORS, TEXT_COMPARATORS

_CASTS = {"number": "number", "int": "number", "float": "number", "bool": "boolean", "json": "json"}

_PYTHON_FIELD = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")


@dataclass(frozen=True, slots=True)
class StepTranslator:
    variables: Variables
    output_type: str
    losses: list[Loss]

    def translate(self, step: Step) -> JsonObject:
        match step.type:
            case "start" | "process":
                return {"type": step.type}
            case "decision":
                return self._decision(step)
            case "calculation":
                return self._calculation(step)
            case "subprocess":
                inputs = {theirs: self._read(ours, step) for ours, theirs in step.input_mapping.items()}
                return {
                    "type": "sub_workflow",
                    "config": {"workflow_id": step.subworkflow_id},
                    "inputs": inputs,
                }
            case "end":
                return self._end(step)
        self._lose(step, "unknown_node_type", f"LEMON has no type {step.type!r}, so this node is external.")
        return {"type": step.type, "ports": {}, "config": step.model_dump(exclude_unset=True)}

    def _read(self, name_or_id: str, step: Step) -> JsonObject:
        return {"path": str(self.variables.resolve(name_or_id, step.id).path)}

    def _lose(self, step: Step, code: str, message: str) -> None:
        self.losses.append(Loss(node_id=step.id, code=code, message=message))

    def _decision(self, step: Step) -> JsonObject:
        branches = []
        if step.condition and (step.condition.input_id or step.condition.conditions):
            branches.append({"outcome": TRUE, "when": self._condition(step.condition, step)})
        else:
            self._lose(step, "missing_condition", "This decision has no condition, so it cannot run.")
        return {"type": "condition", "config": {"branches": branches, "otherwise": FALSE}}

    def _condition(self, condition: Condition, step: Step) -> JsonObject:
        if condition.conditions:
            combiner = {"and": "all", "or": "any"}.get(condition.operator.lower(), condition.operator)
            return {combiner: [self._condition(part, step) for part in condition.conditions]}
        op = condition.comparator
        variable = self.variables.resolve(condition.input_id, step.id, _type_compared_by(op))
        left: JsonObject = {"path": str(variable.path)}
        if op in ("is_true", "is_false"):
            return {"left": left, "op": op}
        if op in RANGE_COMPARATORS:
            return {
                "left": left,
                "op": RANGE_COMPARATORS[op],
                "right": {"value": [condition.value, condition.value2]},
            }
        if op not in TEXT_COMPARATORS:
            return {"left": left, "op": op, "right": {"value": _typed(condition.value, variable.type)}}
        if variable.path.root != "input" or variable.type not in ("string", "enum", "date"):
            left = {"template": str(Placeholder(variable.path, spec=""))}
        return {
            "left": left,
            "op": TEXT_COMPARATORS[op],
            "right": {"value": str(condition.value)},
            "ignore_case": True,
        }

    def _calculation(self, step: Step) -> JsonObject:
        calculation = step.calculation
        config: JsonObject = {"operator": calculation.operator}
        operands = []
        for operand in calculation.operands:
            if operand.kind == "literal" or not operand.ref:
                operands.append({"value": _number(operand)})
            else:
                variable = self.variables.resolve(operand.ref, step.id, "number")
                operands.append({"path": str(variable.path)})
                if variable.type not in NUMBER_TYPES:
                    config["count_booleans"] = True
        return {"type": "calculation", "config": config, "inputs": {"operands": {"array": operands}}}

    def _end(self, step: Step) -> JsonObject:
        if step.output_variable:
            result = self._read(step.output_variable, step)
        elif "output_value" in step.model_fields_set:
            result = {"value": step.output_value}
        elif step.output_template:
            match list(self._pieces(step.output_template, step)):
                case [Placeholder(path=path, spec="")]:
                    result = {"path": str(path)}
                case pieces:
                    result = _text(pieces)
        else:
            is_template = "{" in step.label and "}" in step.label
            result = _text(list(self._pieces(step.label, step)) if is_template else [step.label])
            return {"type": "end", "inputs": {RESULT: result}}
        cast = _CASTS.get(self.output_type, "python_string")
        is_text = "template" in result or isinstance(result.get("value"), str)
        config = {} if is_text and cast == "python_string" else {"cast": {RESULT: cast}}
        return {"type": "end", "config": config, "inputs": {RESULT: result}}

    def _pieces(self, template: str, step: Step) -> Iterator[Piece]:
        """Reads Python's format syntax without running it: `{a.b}` names a variable, never an attribute."""
        position = 0
        for match in _PYTHON_FIELD.finditer(template):
            if text := template[position : match.start()]:
                yield text
            position = match.end()
            if match[1] is None:
                yield match[0][0]
                continue
            name, spec = match[1], ""
            if not self.variables.is_known(name):
                name, spec = name.rsplit(":", 1) if ":" in name else (name.removesuffix("!s"), "")
            if self.variables.is_known(name) and FORMAT_SPEC.fullmatch(spec):
                yield Placeholder(self.variables.resolve(name, step.id).path, spec)
            else:
                self._lose(
                    step,
                    "unknown_placeholder",
                    f"{match[0]} is no variable with a known format, so it stays as it is.",
                )
                yield match[0]
        if rest := template[position:]:
            yield rest


def _text(pieces: list[Piece]) -> JsonObject:
    if any(isinstance(piece, Placeholder) for piece in pieces):
        return {"template": write_template(pieces)}
    return {"value": "".join(map(str, pieces))}


def _number(operand: Operand) -> Json:
    if isinstance(operand.value, str | bool):
        with suppress(NodeFailure):
            return cast_value(operand.value, "number")
    return operand.value


def _typed(literal: Json, variable_type: str) -> Json:
    """To LEMON, as to Python, true equals 1."""
    if variable_type == "bool" and literal in (0, 1):
        return bool(literal)
    return literal


def _type_compared_by(comparator: str) -> str:
    if comparator in ("is_true", "is_false"):
        return "bool"
    if comparator in ("lt", "lte", "gt", "gte", "within_range"):
        return "number"
    return "date" if comparator.startswith("date_") else "string" if comparator in TEXT_COMPARATORS else ""
