"""The operations of a batch."""

from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, Field

from edgewise_core.canvas import Edge, Node
from edgewise_core.language.expressions import Expression
from edgewise_core.language.tables.grid import Rule
from edgewise_core.language.tree import Aggregation, HitPolicy
from edgewise_core.values import JsonObject
from edgewise_core.values.model import Model, Name, is_empty, trimmed

VariableScope: TypeAlias = Literal["input", "state", "output"]
Side: TypeAlias = Literal["inputs", "outputs"]


class NewNode(Node):
    id: Name = Field(default="", exclude_if=lambda node_id: not node_id)
    """Leave it out to have one made."""


class AddNode(Model):
    op: Literal["add_node"]
    node: NewNode
    temp_id: Name | None = None
    """For a node without an id: what the rest of the batch calls it, in paths too."""


class AddCopies(Model):
    """Adds nodes and the edges between them, taken from any canvas."""

    op: Literal["add_copies"]
    nodes: list[Node]
    edges: list[Edge] = Field(default_factory=list)
    new_ids: dict[Name, Name] = Field(default_factory=dict)
    """By the id that a node had. Every reference within the copies follows."""
    parent: Name | None = None
    """The container for those that have none."""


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
    name: Annotated[str, AfterValidator(trimmed)] = ""
    description: str = ""
    domain: str = ""
    tags: list[str] = Field(default_factory=list)
    numbers: Literal["decimal", "binary"] | None = None


class NewRule(Rule):
    id: Name = Field(default="", exclude_if=is_empty)
    """Leave it out to have one made."""


class AddRule(Model):
    op: Literal["add_rule"]
    node_id: Name
    rule: NewRule
    before: Name | None = None
    """The id of a rule. Without it, the new one comes last."""


class UpdateRule(Model):
    op: Literal["update_rule"]
    node_id: Name
    id: Name
    set: JsonObject
    """Each of `when`, `then` and `note` is replaced whole. Null removes the note."""


class MoveRule(Model):
    op: Literal["move_rule"]
    node_id: Name
    id: Name
    before: Name | None
    """The id of a rule. With null, it comes last."""


class RemoveRule(Model):
    op: Literal["remove_rule"]
    node_id: Name
    id: Name


class ColumnOperation(Model):
    node_id: Name
    column: Name
    side: Side | None = None
    """Needed only if an input and an output have this name."""


class SetCell(ColumnOperation):
    op: Literal["set_cell"]
    rule_id: Name
    cell: str


class AddColumn(Model):
    op: Literal["add_column"]
    node_id: Name
    side: Side
    column: JsonObject
    """Its settings, as under the table's `inputs` or `outputs`."""
    before: Name | None = None
    """The name of a column. Without it, the new one comes last."""
    cell: str | None = None
    """For every rule. By default `-` in an input, and `null` in an output."""


class UpdateColumn(ColumnOperation):
    """What reads an output follows it to its new name."""

    op: Literal["update_column"]
    set: JsonObject
    """Each of these settings is replaced. Null removes one."""


class MoveColumn(ColumnOperation):
    op: Literal["move_column"]
    before: Name | None
    """The name of a column. With null, it comes last."""


class RemoveColumn(ColumnOperation):
    op: Literal["remove_column"]


class SetHitPolicy(Model):
    op: Literal["set_hit_policy"]
    node_id: Name
    hit_policy: HitPolicy
    aggregation: Aggregation | None = None


TableOperation: TypeAlias = (
    AddRule
    | UpdateRule
    | MoveRule
    | RemoveRule
    | SetCell
    | AddColumn
    | UpdateColumn
    | MoveColumn
    | RemoveColumn
    | SetHitPolicy
)
Operation: TypeAlias = Annotated[
    AddNode
    | AddCopies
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
    | SetDetails
    | TableOperation,
    Field(discriminator="op"),
]
