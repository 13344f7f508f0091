from collections.abc import Collection, Iterator
from typing import Annotated

from edgewise_core.canvas import Node
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language import tree as t
from edgewise_core.language.expressions import ArrayExpression, ValueExpression
from edgewise_core.language.operators.calculations import arity_problem, calculation, operand_count
from edgewise_core.language.operators.table import OPERATORS
from edgewise_core.nodes.declaration import Meaning, NodeType, PureConfig
from edgewise_core.values.model import one_of


def _ports(operand_types: list[str], result_type: str) -> Ports:
    operands = {"type": "array", "items": {"type": operand_types}}
    return Ports(
        inputs={"operands": Port(type=operands, required=True, description="The numbers to work on")},
        outputs={"result": Port(type=result_type, description="The calculated number")},
    )


_PORTS = {
    (counts_booleans, gives_integer): _ports(
        ["number", "boolean"] if counts_booleans else ["number"], "integer" if gives_integer else "number"
    )
    for counts_booleans in (False, True)
    for gives_integer in (False, True)
}


CALCULATIONS = [name.removeprefix("calculation:") for name in OPERATORS if name.startswith("calculation:")]


class Calculation(PureConfig):
    operator: Annotated[str, one_of(CALCULATIONS)]
    count_booleans: bool = False
    """Take true as 1 and false as 0, as a score that adds up risk factors does."""

    def ports(self, _declared: Ports) -> Ports:
        return _PORTS[
            self.count_booleans, calculation(self.operator).function.__annotations__["return"] is int
        ]

    def findings(self, node: Node) -> Iterator[Diagnostic]:
        match node.inputs.get("operands"):
            case ArrayExpression(array=operands) | ValueExpression(value=list(operands)):
                if problem := arity_problem(operand_count(calculation(self.operator)), len(operands)):
                    yield Place(node.id, "inputs.operands").error(
                        "wrong_operand_count", f"{self.operator} {problem}.", "Add or remove operands."
                    )

    def summary(self) -> str:
        return f"Calculates t{calculation(self.operator).wording[1:].partition('.')[0].partition(',')[0]}."

    def meaning(self, _inputs: Collection[str]) -> Meaning:
        return Meaning({"result": t.Calculate(self.operator, t.Name("operands"), self.count_booleans)})


CALCULATION = NodeType(
    "calculation",
    "Calculation",
    "Applies one mathematical operator to numbers.",
    "step",
    Calculation,
    _PORTS[False, False],
)
