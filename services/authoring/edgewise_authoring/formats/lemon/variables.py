"""LEMON's variables are names that any step may set; ours are paths to where a value comes from."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from edgewise.models.workflows import Loss
from edgewise_authoring.formats.lemon.records import Step, Variable
from edgewise_core.analysis.graph import Graph, NodeSet
from edgewise_core.values import JsonObject
from edgewise_core.values.paths import Path

RESULT = "result"

NUMBER_TYPES = ("number", "int", "float")
_SUBFLOW_TYPES = ("bool", "number", "string", "json")
_DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}(T.+)?$"


class Reference(NamedTuple):
    path: Path
    type: str
    """LEMON's name for it; empty if it is not known."""


@dataclass
class _Setters:
    """Everything that gives a value to one name or id."""

    name: str
    input: Variable | None = None
    steps: NodeSet = 0
    state_path: Path | None = None


def _slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")


class Variables:
    def __init__(self, declared: list[Variable], steps: list[Step], graph: Graph, losses: list[Loss]) -> None:
        self._graph = graph
        self._losses = losses
        self._start = next((step.id for step in steps if step.type == "start"), next(iter(graph.order), None))
        self._types = {variable.name: variable.type for variable in declared}
        self._names_by_id = {variable.id: variable.name for variable in declared}
        self._setters: dict[str, _Setters] = {}
        self._required: JsonObject = {}
        self._undeclared: JsonObject = {}
        self.state: JsonObject = {}
        self.writes: dict[str, dict[str, Path]] = defaultdict(dict)
        """By step: the state that it must write, for variables that have several setters."""

        for variable in declared:
            if variable.source == "input":
                self._add_input(variable)
        for step in steps:
            if step.type == "calculation" and (name := step.calculation.output.name):
                self._types.setdefault(name, "number")
                self._add_step(step, name, [f"var_calc_{_slug(name)}_number"])
            elif step.type == "subprocess" and (name := step.output_variable):
                # The id ends in the type of the value at run time, so any may be meant that is not another's.
                ids = (f"var_sub_{_slug(name)}_{kind}" for kind in _SUBFLOW_TYPES)
                self._add_step(step, name, [key for key in ids if self._names_by_id.get(key, name) == name])

    @property
    def input_schema(self) -> JsonObject:
        return {
            "type": "object",
            "properties": self._required | self._undeclared,
            "required": list(self._required),
        }

    def is_known(self, name_or_id: str) -> bool:
        return name_or_id in self._setters

    def resolve(self, name_or_id: str, reader: str, likely_type: str = "") -> Reference:
        setters = self._setters.get(name_or_id) or _Setters(name_or_id)
        earlier = setters.steps & self._graph.ancestors[reader]
        if self._start and (reached := self._graph.onward[self._start]) & self._graph.bit(reader):
            earlier &= reached
        kind = self._types.get(setters.name, "")
        if not earlier and setters.input:
            return Reference(Path.of("input", setters.name), setters.input.type)
        if not earlier:
            return self._expect_from_caller(name_or_id, reader, likely_type)
        if earlier.bit_count() == 1 and not setters.input:
            return Reference(Path.of("nodes", next(self._graph.members(earlier)), RESULT), kind)
        return Reference(setters.state_path or self._move_to_state(setters), kind)

    def _add_input(self, variable: Variable) -> None:
        name = variable.name
        if name in self._required:
            name = next(spare for n in count(2) if (spare := f"{variable.name} ({n})") not in self._required)
            message = f"Two inputs are named {variable.name!r}, so {variable.id!r} is now {name!r}."
            self._losses.append(Loss(code="input_renamed", message=message))
        self._required[name] = schema = _schema(variable)
        if "type" not in schema and variable.type not in ("", "json"):
            message = (
                f"The input {name!r} has the type {variable.type!r}, which is unknown. It takes any value."
            )
            self._losses.append(Loss(code="unknown_type", message=message))
        for key in filter(None, (variable.id, variable.name)):
            self._setters[key] = _Setters(name, variable)

    def _add_step(self, step: Step, name: str, ids: list[str]) -> None:
        for key in (name, *ids):
            self._setters.setdefault(key, _Setters(name)).steps |= self._graph.bit(step.id)

    def _move_to_state(self, setters: _Setters) -> Path:
        """The latest setter on the route taken decides, which is just what a state field does."""
        for other in self._setters.values():
            if other.state_path and (other.input, other.steps) == (setters.input, setters.steps):
                return other.state_path
        names = (setters.name if n == 1 else f"{setters.name} ({n})" for n in count(1))
        field = next(name for name in names if name not in self.state)
        self.state[field] = {}
        setters.state_path = path = Path.of("state", field)
        if setters.input and self._start:
            self.writes[self._start][str(path)] = Path.of("input", setters.name)
        for step_id in self._graph.members(setters.steps):
            self.writes[step_id][str(path)] = Path.of("nodes", step_id, RESULT)
        return path

    def _expect_from_caller(self, name: str, reader: str, likely_type: str) -> Reference:
        """As in LEMON, a route that reads it fails unless the caller passed it, and the other routes work."""
        if name not in self._undeclared and name not in self._required:
            self._undeclared[name] = _schema(Variable(name=name, type=likely_type))
            message = (
                f"{name!r} is read, but nothing declares or sets it before. It is now an optional input."
            )
            self._losses.append(Loss(node_id=reader, code="undeclared_variable", message=message))
        return Reference(Path.of("input", name), likely_type)


def _schema(variable: Variable) -> JsonObject:
    schema: JsonObject = {}
    if variable.type in NUMBER_TYPES:
        bounds = {"minimum": variable.range.min, "maximum": variable.range.max}
        schema = {"type": "number"} | {
            keyword: bound for keyword, bound in bounds.items() if bound is not None
        }
    elif variable.type in ("bool", "boolean"):
        schema = {"type": "boolean"}
    elif variable.type == "date":
        schema = {"type": "string", "pattern": _DATE}
    elif variable.type in ("string", "enum"):
        has_choices = variable.type == "enum" and variable.enum_values
        schema = {"type": "string"} | ({"enum": variable.enum_values} if has_choices else {})
    return schema | ({"description": variable.description} if variable.description else {})
