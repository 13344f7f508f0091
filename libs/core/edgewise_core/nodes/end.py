from collections.abc import Collection, Iterator

from pydantic import Field

from edgewise_core.canvas import OK, Node
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.language import tree as t
from edgewise_core.nodes.declaration import Meaning, NodeType, PureConfig
from edgewise_core.values import Cast, JsonObject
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
                "invalid_config",
                f"There is no input {name!r} to cast.",
                "Add that input, or remove the cast.",
            )

    @classmethod
    def with_outcome_renamed(cls, config: JsonObject, old: str, new: str) -> JsonObject | None:
        return config | {"outcome": new} if config.get("outcome", OK) == old else None

    def meaning(self, inputs: Collection[str]) -> Meaning:
        casts = tuple(
            (name, t.Apply("form:cast", (t.Name(name),), {"to": to})) for name, to in self.cast.items()
        )
        outputs = t.ObjectOf(tuple((name, t.Name(name)) for name in inputs))
        return Meaning(t.Let(casts, outputs) if casts else outputs, t.Literal(self.outcome))


END = NodeType(
    "end",
    "End",
    "Ends a route, and adds its inputs to the run's output.",
    "end",
    End,
    takes_any_input=True,
    fixed_outcomes=None,
)
