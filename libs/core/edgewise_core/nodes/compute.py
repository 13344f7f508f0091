from collections.abc import Collection

from edgewise_core.language import tree as t
from edgewise_core.nodes.declaration import Meaning, NodeType, PureConfig


class Computation(PureConfig):
    def passes_on_inputs(self) -> bool:
        return True

    def meaning(self, inputs: Collection[str]) -> Meaning:
        return Meaning({name: t.Name(name) for name in inputs})


COMPUTE = NodeType(
    "compute",
    "Compute",
    "Gives each of its inputs as an output, so that the result of a formula has a name.",
    "step",
    Computation,
    takes_any_input=True,
)
