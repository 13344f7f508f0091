"""Edits in the words of a flowchart: LEMON's fields, and beside them a node's own."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from edgewise.models.common import Body
from edgewise_core.canvas import Number
from edgewise_core.nodes.calculation import CALCULATIONS
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.model import Name, WorkflowId, one_of
from edgewise_platform.comparators import RANGE_COMPARATORS, TEXT_COMPARATORS

RESULT = "result"
"""The output of a flowchart."""

OutputType: TypeAlias = Literal["string", "number", "bool", "boolean", "json"]
VariableType: TypeAlias = Literal[
    "string", "number", "integer", "boolean", "bool", "enum", "date", "array", "object"
]

UNARY_COMPARATORS = ("is_true", "is_false")
_COMPARATORS = (
    *("eq", "neq", "lt", "lte", "gt", "gte", "date_eq", "date_before", "date_after"),
    *RANGE_COMPARATORS,
    *UNARY_COMPARATORS,
    *TEXT_COMPARATORS,
)


class Test(Body):
    input_id: str | None = None
    """A variable's name, or a path such as nodes.ID.result."""
    comparator: Annotated[str, one_of(_COMPARATORS)] | None = None
    value: Json = None
    value2: Json = None
    """The upper end of a range. Both ends count."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.input_id is None or self.comparator is None:
            raise ValueError("Give input_id and comparator")
        if self.value is None and self.comparator not in UNARY_COMPARATORS:
            raise ValueError(f"{self.comparator} needs a value")
        if self.value2 is None and self.comparator in RANGE_COMPARATORS:
            raise ValueError(f"{self.comparator} needs value2 as well")
        return self


class Condition(Test):
    """A `formula`, or one test, or `operator` and `conditions`."""

    formula: str | None = None
    """As in: input.debt / input.income < 0.4 and input.age >= 18"""
    operator: Literal["and", "or"] | None = None
    conditions: list[Test] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.formula is not None:
            if self.operator or self.conditions or self.input_id or self.comparator:
                raise ValueError("Give a formula by itself")
        elif not (self.operator or self.conditions):
            Test(input_id=self.input_id, comparator=self.comparator, value=self.value, value2=self.value2)
        elif not (self.operator and self.conditions) or self.input_id:
            raise ValueError("Give either operator with conditions, or input_id with comparator")
        return self


class Operand(Body):
    kind: Literal["literal", "variable"]
    value: Number | None = None
    ref: str | None = None
    """A variable's name, or a path."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.value if self.kind == "literal" else self.ref) is None:
            raise ValueError("A literal needs a value, and a variable needs a ref")
        return self


class Output(Body):
    name: Name
    description: str | None = None


class Calculation(Body):
    output: Output
    """The variable that it sets."""
    operator: Annotated[str, one_of(CALCULATIONS)]
    operands: list[Operand]


class NodeFields(Body):
    label: str | None = None
    x: Number | None = None
    y: Number | None = None
    condition: Condition | None = None
    """For a decision."""
    calculation: Calculation | None = None
    output_type: OutputType | None = None
    """For an end: what to convert its result to. By default, the workflow's type."""
    output_template: str | None = None
    """For an end: its result, as text with {Variable} in it."""
    output_formula: str | None = None
    """For an end: its result, as a formula."""
    output_value: Json = None
    """For an end: its result. By default, its label."""
    output_variable: str | None = None
    """For an end: the variable that is its result. For a subprocess: the variable that it sets."""
    subworkflow_id: WorkflowId | None = None
    input_mapping: dict[str, str] | None = None
    """For a subprocess: {variable here: input there}."""
    config: JsonObject | None = None
    """The settings of a catalog type."""
    inputs: JsonObject | None = None
    """By port: {"value": 1}, {"path": "input.age"}, {"formula": "input.n * 2"} or
    {"template": "Hi {{ nodes.ID.response }}"}."""
    writes: JsonObject | None = None
    """By state path, an expression as in inputs."""
    parent: Name | None = None
    """The iteration or loop that holds it."""


class NewNode(NodeFields):
    type: Name
    """start, process, decision, compute, calculation, subprocess, end, or any type in the catalog."""


class NodeChange(NodeFields):
    node_id: Name
    type: Name | None = None


class Connection(Body):
    source: Name = Field(alias="from")
    target: Name = Field(alias="to")
    label: str | None = None
    """The outcome that takes it: true or false after a decision, or error."""


class AddNode(NewNode):
    op: Literal["add_node"]
    id: Name | None = None
    """It keeps this id. The rest of the batch may use it, in paths too."""


class ModifyNode(NodeChange):
    op: Literal["modify_node"]


class DeleteNode(Body):
    op: Literal["delete_node"]
    node_id: Name


class AddConnection(Connection):
    op: Literal["add_connection"]


class DeleteConnection(Connection):
    op: Literal["delete_connection"]


Edit: TypeAlias = Annotated[
    AddNode | ModifyNode | DeleteNode | AddConnection | DeleteConnection, Field(discriminator="op")
]


class Constraints(Body):
    description: str | None = None
    enum_values: list[str] | None = Field(default=None, min_length=1)
    range_min: Number | None = None
    range_max: Number | None = None


class Variable(Constraints):
    name: Name
    type: VariableType
