from collections.abc import Collection, Iterator

from pydantic import Field

from edgewise_core.canvas import Node
from edgewise_core.canvas.diagnostics import Diagnostic
from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language import tree as t
from edgewise_core.nodes.declaration import Meaning, NodeType, PureConfig
from edgewise_core.nodes.dmn.boxed import FunctionBox, Logic
from edgewise_core.nodes.dmn.element import PORTS, VALUE, Element
from edgewise_core.values import preview
from edgewise_core.values.model import is_none


class Decision(PureConfig):
    dmn: Element
    logic: Logic | None = Field(default=None, exclude_if=is_none)
    """A formula, or a boxed expression."""

    def lowered(self, inputs: Collection[str]) -> t.Tree:
        lowering = self.dmn.lowering(inputs)
        if self.logic is None:
            return t.Formula("", t.Mistake("It has no logic."), is_lenient=True)
        return lowering.conformed(lowering.lowered(self.logic), self.dmn.type)

    def meaning(self, inputs: Collection[str]) -> Meaning:
        return self.dmn.meaning(inputs, self.lowered(inputs))

    def findings(self, node: Node) -> Iterator[Diagnostic]:
        return self.dmn.findings(node, self.lowered(node.inputs), self.logic)

    def summary(self) -> str:
        how = f" as {preview(self.logic, 200)}" if isinstance(self.logic, str) else ""
        return f"Decides {self.dmn.name}{how}."


class Knowledge(Decision):
    logic: FunctionBox

    def lowered(self, inputs: Collection[str]) -> t.Tree:
        name = self.dmn.bare(self.dmn.name)
        function = self.dmn.lowering(inputs).named(name, self.logic, None)
        return t.Member(t.ObjectOf(((name, function),), binds_names=True), name)

    def summary(self) -> str:
        return (
            f"Defines the function {self.dmn.name}({', '.join(each.name for each in self.logic.parameters)})."
        )


class InputData(PureConfig):
    dmn: Element

    def meaning(self, inputs: Collection[str]) -> Meaning:
        value = t.Name(VALUE)
        absent = t.Apply("=", (value, t.NULL)), t.Mistake(f"The input {self.dmn.name} has no value.")
        conformed = self.dmn.lowering(()).conformed(value, self.dmn.type, is_input=True)
        return self.dmn.meaning(inputs, t.If((absent,), conformed))

    def summary(self) -> str:
        return f"Takes the input {self.dmn.name}{f' as {self.dmn.type}' if self.dmn.type else ''}."


DMN_DECISION = NodeType(
    "dmn_decision",
    "DMN decision",
    "Evaluates a formula or a boxed expression as the DMN standard says: an error becomes null.",
    "step",
    Decision,
    PORTS,
    takes_any_input=True,
)
DMN_KNOWLEDGE = NodeType(
    "dmn_knowledge",
    "DMN knowledge model",
    "Defines a function that DMN decisions can call.",
    "step",
    Knowledge,
    PORTS,
    takes_any_input=True,
)
DMN_INPUT = NodeType(
    "dmn_input",
    "DMN input data",
    "Gives a value its DMN type. One that does not conform becomes null.",
    "step",
    InputData,
    Ports(inputs={VALUE: Port(required=True, description="As the run was given it")}, outputs=PORTS.outputs),
)
