"""The parts of a LEMON file, as LEMON writes them."""

from typing import Annotated, TypeAlias

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from edgewise_core.canvas import Number
from edgewise_core.values import Json, as_text
from edgewise_core.values.model import Name

# In a file that went through YAML, the label "true" may have become a boolean.
Text: TypeAlias = Annotated[str, BeforeValidator(lambda v: as_text(v) if isinstance(v, bool) else v)]
Keyword: TypeAlias = Annotated[str, AfterValidator(lambda word: word.strip().lower())]
"""One of LEMON's own words, such as the name of a type."""


class Record(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, fields: Json) -> Json:
        if not isinstance(fields, dict):
            return fields
        return {key: value for key, value in fields.items() if value is not None or key == "output_value"}


class Range(Record):
    min: Number | None = None
    max: Number | None = None


class Variable(Record):
    id: str = ""
    name: str
    type: Keyword = ""
    source: Keyword = "input"
    description: str = ""
    range: Range = Range()
    enum_values: list[Text] = []
    source_node_id: Json = None
    subworkflow_id: Json = None


class Output(Record):
    name: str = ""
    type: Keyword = ""
    description: str = ""


class Condition(Record):
    input_id: str = ""
    comparator: Keyword = ""
    value: Json = None
    value2: Json = None
    operator: Keyword = ""
    conditions: list["Condition"] = []


class Operand(Record):
    kind: Keyword = ""
    value: Json = None
    ref: str = ""


class Calculation(Record):
    output: Output = Output()
    operator: Keyword = ""
    operands: list[Operand] = []


class Step(Record):
    id: Name
    type: Annotated[Name, AfterValidator(lambda word: word.strip().lower())]
    label: Text = ""
    description: str = ""
    x: Number | None = None
    y: Number | None = None
    color: str = ""
    condition: Condition | None = None
    calculation: Calculation = Calculation()
    subworkflow_id: str = ""
    input_mapping: dict[str, str] = {}
    output_variable: str = ""
    output_value: Json = None
    output_template: str = ""
    # These two only repeat what the condition and the workflow say.
    input_ids: Json = None
    output_type: Json = None


class Branch(Step):
    """A step in the tree shape."""

    edge_label: Text = ""
    children: list["Branch"] = []


class Link(Record):
    id: Name | None = None
    source: Name = Field(validation_alias=AliasChoices("from", "source"))
    target: Name = Field(validation_alias=AliasChoices("to", "target"))
    label: Text = ""


class Drawing(Record):
    nodes: list[Step] = []
    edges: list[Link] = []


class Tree(Record):
    start: Branch | None = None


class Details(Record):
    name: Text = Field(default="", validation_alias=AliasChoices("name", "title"))
    description: str = Field(default="", validation_alias=AliasChoices("description", "_comment"))
    domain: str = ""
    tags: list[Text] = []


class File(Drawing, Details):
    """The fields of all three shapes."""

    id: str = ""
    output_type: Keyword = "string"
    variables: list[Variable] = []
    inputs: list[Variable] = []
    outputs: list[Output] = []
    doubts: list[Json] = []
    flowchart: Drawing | None = None
    metadata: Details = Field(default=Details(), validation_alias=AliasChoices("metadata", "_meta"))
    tree: Tree = Tree()
