from collections.abc import Iterator

from pydantic import Field

from edgewise_core.canvas import OK, Node
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.language.expressions import Scope
from edgewise_core.nodes.declaration import Finished, NodeType, PureConfig
from edgewise_core.values import Cast, JsonObject, cast_value
from edgewise_core.values.model import Name


class End(PureConfig):
    outcome: Name = OK
    """The run's outcome: one of the contract's."""
    cast: dict[str, Cast] = Field(default_factory=dict)
    """By input, the type to convert it to."""

    def outcomes(self) -> tuple[str, ...]:
        return (self.outcome,)

    def findings(self, node: Node) -> Iterator[Diagnostic]:
        for name in sorted(self.cast.keys() - node.inputs.keys()):
            yield Place(node.id, "config.cast").error(
                "invalid_config", f"There is no input {name!r} to cast.", "Bind it, or remove the cast."
            )

    @classmethod
    def with_outcome_renamed(cls, config: JsonObject, old: str, new: str) -> JsonObject | None:
        return config | {"outcome": new} if config.get("outcome", OK) == old else None

    def run(self, inputs: JsonObject, _scope: Scope) -> Finished:
        converted = {name: cast_value(inputs[name], to) for name, to in self.cast.items()}
        return Finished(inputs | converted, self.outcome)


END = NodeType(
    "end",
    "End",
    "Ends a route, and adds its inputs to the run's output.",
    "end",
    End,
    takes_any_input=True,
    fixed_outcomes=None,
)
