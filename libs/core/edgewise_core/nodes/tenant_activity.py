"""An activity that a tenant declares for itself."""

from dataclasses import dataclass
from typing import Annotated, Self, TypeAlias

from pydantic import Field, model_validator

from edgewise_core.canvas import ERROR, OK
from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.nodes.api_operation import BODY, Operation, OperationCall, PagedCall
from edgewise_core.nodes.declaration import Config, NodeType
from edgewise_core.values.model import Model, Name, is_none, matching
from edgewise_core.values.schemas import Checker, SchemaError, json_types
from edgewise_core.values.urls import WebUrl

ActivityType: TypeAlias = Annotated[
    str,
    matching(
        r"^[A-Za-z][A-Za-z0-9_.-]{0,99}$",
        "A type has up to 100 letters (a to z), digits, underscores, dots and hyphens, a letter first",
    ),
]

OUTCOME_FIELD = "outcome"
"""Where the reply of an activity with several outcomes names one."""
_LONGEST_LISTED = 120


class ActivityEndpoint(Model):
    url: WebUrl
    """Gets the inputs as a JSON object in a POST, and replies with an object of the outputs."""
    secret: Name | None = Field(default=None, exclude_if=is_none)
    """The name of a stored secret, which is sent as a bearer token."""
    secret_header: (
        Annotated[
            str,
            matching(
                r"^[A-Za-z0-9-]{1,100}$", "A header's name has up to 100 letters (a to z), digits and hyphens"
            ),
        ]
        | None
    ) = Field(default=None, exclude_if=is_none)
    """A header to send the secret in instead, as it is."""
    operation: Operation | None = Field(default=None, exclude_if=is_none)
    """Makes it an operation of an OpenAPI document, whose server is `url`."""


@dataclass(frozen=True, slots=True)
class TenantActivity(NodeType):
    endpoint: ActivityEndpoint | None = None


def operation_of(node_type: NodeType) -> Operation | None:
    endpoint = node_type.endpoint if isinstance(node_type, TenantActivity) else None
    return endpoint.operation if endpoint else None


class ActivityDeclaration(Model):
    name: Name | None = None
    """What people call it. By default, its type."""
    description: str = ""
    inputs: dict[str, Port] = Field(default_factory=dict)
    outputs: dict[str, Port] = Field(default_factory=dict)
    outcomes: list[Name] = Field(default_factory=lambda: [OK], min_length=1)
    endpoint: ActivityEndpoint | None = Field(default=None, exclude_if=is_none)
    """Without one, the activity can be drawn, suggested and searched, but fails if a run reaches it."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if ERROR in self.outcomes or ERROR in self.outputs:
            raise ValueError(f"The name {ERROR!r} is reserved for failures")
        for name, port in (*self.inputs.items(), *self.outputs.items()):
            try:
                if isinstance(port.type, dict):
                    Checker(port.type)
            except SchemaError as error:
                raise ValueError(f"The type of {name!r} is not a valid JSON Schema: {error}") from None
        return self

    def as_type(self, type_name: str) -> NodeType:
        operation = self.endpoint.operation if self.endpoint else None
        takes_file = operation and operation.body and operation.body.format == "file"
        return TenantActivity(
            type_name,
            self.name or type_name,
            self.description,
            "activity",
            (PagedCall if operation.paging else OperationCall) if operation else Config,
            ports=Ports(inputs=self.inputs, outputs=self.outputs),
            fixed_outcomes=tuple(self.outcomes),
            setbacks=tuple(each for each in self.outcomes if each != OK) if operation else (),
            file_inputs=(BODY,) if takes_file else (),
            endpoint=self.endpoint,
        )

    def abridged(self) -> "ActivityDeclaration | None":
        """What a list has of an operation. An API has too many for each to be listed whole."""
        if not (self.endpoint and (operation := self.endpoint.operation)):
            return None
        bare = operation.model_copy(update={"parameters": {}})
        return self.model_copy(
            update={
                "description": self.description[:_LONGEST_LISTED],
                "inputs": {name: _bare(port) for name, port in self.inputs.items()},
                "outputs": {name: _bare(port) for name, port in self.outputs.items()},
                "endpoint": self.endpoint.model_copy(update={"operation": bare}),
            }
        )


def _bare(port: Port) -> Port:
    types = json_types(port.json_schema)
    return Port(type=types.pop() if len(types) == 1 else "any", required=port.required)
