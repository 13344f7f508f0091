from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from edgewise_core.canvas import Node
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language.scope import Scope
from edgewise_core.nodes.declaration import Finished, NodeType, PureConfig
from edgewise_core.values import JsonObject

if TYPE_CHECKING:
    from edgewise_core.language.jinja.rendering import Compiled


class Template(PureConfig):
    source: str = Field(max_length=200_000)
    """Jinja2. It reads the node's inputs by their names."""
    trim_blocks: bool = False
    """A line that holds only a tag such as `{% for %}` leaves no white space behind."""
    on_missing: Literal["fail", "empty"] = "fail"
    """What comes of printing, or going through, a field or an item that is not there."""

    @model_validator(mode="after")
    def _check_syntax(self) -> Self:
        self._compile()
        return self

    def _compile(self) -> "Compiled":
        from edgewise_core.language.jinja.rendering import compile_template  # noqa: PLC0415 - Jinja is slow to load

        return compile_template(self.source, trim_blocks=self.trim_blocks)

    def findings(self, node: Node) -> Iterator[Diagnostic]:
        if unbound := sorted(self._compile().needed - node.inputs.keys()):
            yield Place(node.id, "config.source").error(
                "unbound_variable",
                f"The template of {node.title} reads {', '.join(unbound[:10])}, which no input gives.",
                "Correct the name, or add an input of that name.",
            )

    def run(self, inputs: JsonObject, scope: Scope) -> Finished:
        meter = scope.meter
        is_strict = self.on_missing == "fail" and scope.revision > 0
        text = self._compile().render(
            inputs, meter.max_value_bytes, meter.budget, is_binary=scope.is_binary, is_strict=is_strict
        )
        return Finished({"output": text})


TEMPLATE = NodeType(
    "template",
    "Template",
    "Renders a Jinja2 template with its inputs.",
    "step",
    Template,
    Ports(outputs={"output": Port(type="string", description="The rendered text")}),
    takes_any_input=True,
)
