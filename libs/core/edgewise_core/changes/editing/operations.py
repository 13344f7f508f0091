"""The operations of a batch."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from edgewise_core.canvas import Edge, Node
from edgewise_core.language.expressions import Expression
from edgewise_core.values import JsonObject
from edgewise_core.values.model import Model, Name

VariableScope: TypeAlias = Literal["input", "state", "output"]


class NewNode(Node):
    id: Name = Field(default="", exclude_if=lambda node_id: not node_id)
    """Leave it out to have one made."""


class AddNode(Model):
    op: Literal["add_node"]
    node: NewNode
    temp_id: Name | None = None
    """For a node without an id: what the rest of the batch calls it, in paths too."""


class UpdateNode(Model):
    op: Literal["update_node"]
    id: Name
    set: JsonObject
    """Each of these fields is replaced whole. Null removes one."""


class RenameNode(Model):
    op: Literal["rename_node"]
    id: Name
    new_id: Name


class RenameOutput(Model):
    """Of a `compute` node, together with the input that gives it."""

    op: Literal["rename_output"]
    node_id: Name
    name: str
    new_name: Name


class RemoveNode(Model):
    """Also removes its edges, and the nodes inside it."""

    op: Literal["remove_node"]
    id: Name


class SetInput(Model):
    op: Literal["set_input"]
    node_id: Name
    name: str
    expression: Expression | None
    """Null unbinds it."""


class SetWrite(Model):
    op: Literal["set_write"]
    node_id: Name
    target: str
    expression: Expression | None
    """Null removes the write."""


class RenameOutcome(Model):
    op: Literal["rename_outcome"]
    node_id: Name | None = None
    """The node whose branch this is. Without it, an outcome of the workflow."""
    outcome: Name
    new_outcome: Name


class AddEdge(Model):
    op: Literal["add_edge"]
    edge: Edge
    temp_id: Name | None = None


class UpdateEdge(Model):
    op: Literal["update_edge"]
    id: Name
    set: JsonObject
    """Each of these fields is replaced whole. Null removes one, or has it derived again."""


class RemoveEdge(Model):
    op: Literal["remove_edge"]
    id: Name


class AddVariable(Model):
    op: Literal["add_variable"]
    scope: VariableScope = "input"
    name: str
    json_schema: JsonObject = Field(default_factory=dict, alias="schema")
    """It may have a `default`, and in the state a `reducer`."""
    required: bool | None = None
    """By default, true for an input or output that has no default."""


class UpdateVariable(Model):
    op: Literal["update_variable"]
    scope: VariableScope = "input"
    name: str
    json_schema: JsonObject | None = Field(default=None, alias="schema")
    required: bool | None = None


class RenameVariable(Model):
    op: Literal["rename_variable"]
    scope: VariableScope = "input"
    name: str
    new_name: str


class RemoveVariable(Model):
    op: Literal["remove_variable"]
    scope: VariableScope = "input"
    name: str


class SetContract(Model):
    """A schema that is left out is kept. Null removes one."""

    op: Literal["set_contract"]
    input: JsonObject | None = None
    state: JsonObject | None = None
    output: JsonObject | None = None


class SetEntry(Model):
    op: Literal["set_entry"]
    entry: Name | None


class SetOutcomes(Model):
    op: Literal["set_outcomes"]
    outcomes: list[Name] = Field(min_length=1)


class SetOutputBindings(Model):
    op: Literal["set_output_bindings"]
    output_bindings: dict[str, Expression]


class SetDetails(Model):
    """A field that is left out is kept."""

    op: Literal["set_details"]
    name: str = ""
    description: str = ""
    domain: str = ""
    tags: list[str] = Field(default_factory=list)
    numbers: Literal["decimal", "binary"] | None = None


Operation: TypeAlias = Annotated[
    AddNode
    | UpdateNode
    | RenameNode
    | RenameOutput
    | RemoveNode
    | SetInput
    | SetWrite
    | RenameOutcome
    | AddEdge
    | UpdateEdge
    | RemoveEdge
    | AddVariable
    | UpdateVariable
    | RenameVariable
    | RemoveVariable
    | SetContract
    | SetEntry
    | SetOutcomes
    | SetOutputBindings
    | SetDetails,
    Field(discriminator="op"),
]
