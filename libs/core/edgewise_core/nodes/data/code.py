from collections.abc import Iterator
from typing import Literal, Self

from pydantic import Field, model_validator

from edgewise_core.canvas import ERROR, Node
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.canvas.ports import Port, Ports, PortType
from edgewise_core.nodes.data.code_checks import doubts_about
from edgewise_core.nodes.declaration import Config, NodeType
from edgewise_core.values.schemas import Checker, SchemaError

LONGEST_SOURCE = 200_000


class Code(Config):
    language: Literal["python", "javascript"] = "python"
    """JavaScript runs in QuickJS, and Python in the runtime below."""
    source: str = Field(max_length=LONGEST_SOURCE)
    """Defines `main`, which returns an object of outputs. Any other value becomes the output `result`."""
    runtime: Literal["sandbox", "cpython"] = "sandbox"
    """`cpython` is all of Python and its standard library. It is slower to start, and needs bubblewrap."""
    arguments: Literal["object", "keywords"] = "object"
    """Whether Python's `main` takes one dict of the inputs, or each input by its name."""
    outputs: dict[str, PortType] = Field(default_factory=dict)
    """The type of each output, checked on save and in each run. With none, any output may be read."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.language == "javascript" and (self.runtime, self.arguments) != ("sandbox", "object"):
            raise ValueError("The settings runtime and arguments are for Python alone")
        if ERROR in self.outputs:
            raise ValueError(f"The output {ERROR!r} is reserved for failures")
        for name, port in self.output_ports.items():
            try:
                Checker(port.json_schema)
            except SchemaError as error:
                raise ValueError(f"The type of {name!r} is not a valid JSON Schema: {error}") from None
        return self

    @property
    def output_ports(self) -> dict[str, Port]:
        return {name: Port(type=port_type) for name, port_type in self.outputs.items()}

    def ports(self, _declared: Ports) -> Ports:
        return Ports(outputs=self.output_ports)

    def findings(self, node: Node) -> Iterator[Diagnostic]:
        for code, problem, remedy in doubts_about(self.source, self.language, self.runtime):
            yield Place(node.id, "config.source").warning(
                code, f"The code of {node.title} {problem}.", remedy
            )

    def summary(self) -> str:
        return f"Runs {'Python' if self.language == 'python' else 'JavaScript'} code."


CODE = NodeType(
    "code",
    "Code",
    "Runs Python or JavaScript on its inputs, with no files, network or environment.",
    "step",
    Code,
    takes_any_input=True,
    gives_any_output=True,
)
