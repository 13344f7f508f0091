"""An activity that a tenant declares for itself."""

from typing import Annotated, Self, TypeAlias

from pydantic import Field, StringConstraints, model_validator

from edgewise_core.canvas import ERROR, OK
from edgewise_core.model import Model, Name
from edgewise_core.nodes.declaration import NodeType
from edgewise_core.ports import Port, Ports
from edgewise_core.schemas import Checker, SchemaError

ActivityType: TypeAlias = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_.-]{0,99}$")]


class ActivityDeclaration(Model):
    name: Name | None = None
    """What people call it. By default, its type."""
    description: str = ""
    inputs: dict[str, Port] = Field(default_factory=dict)
    outputs: dict[str, Port] = Field(default_factory=dict)
    outcomes: list[Name] = Field(default_factory=lambda: [OK], min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if ERROR in self.outcomes or ERROR in self.outputs:
            raise ValueError(f"The name {ERROR!r} is reserved for failures")
        for name, port in (*self.inputs.items(), *self.outputs.items()):
            try:
                Checker(port.json_schema)
            except SchemaError as error:
                raise ValueError(f"The type of {name!r} is not a valid JSON Schema: {error}") from None
        return self

    def as_type(self, type_name: str) -> NodeType:
        return NodeType(
            type_name,
            self.name or type_name,
            self.description,
            "activity",
            ports=Ports(inputs=self.inputs, outputs=self.outputs),
            fixed_outcomes=tuple(self.outcomes),
        )
