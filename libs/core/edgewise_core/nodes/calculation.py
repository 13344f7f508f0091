from collections.abc import Iterator
from typing import Annotated

from edgewise_core.canvas import Node
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language.calculations import OPERATORS, calculate
from edgewise_core.language.expressions import ArrayExpression, Scope, ValueExpression
from edgewise_core.nodes.declaration import Finished, NodeType, PureConfig
from edgewise_core.values import JsonObject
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


_RESULTS = {
    "negate": "negative",
    "abs": "absolute value",
    "sqrt": "square root",
    "ceil": "ceiling",
    "round": "nearest whole number",
    "subtract": "difference",
    "divide": "quotient",
    "floor_divide": "whole quotient",
    "modulo": "remainder",
    "add": "sum",
    "multiply": "product",
    "min": "minimum",
    "max": "maximum",
    "hypot": "hypotenuse",
    "std_dev": "standard deviation",
}
"""For the operators whose name does not say what they give."""


class Calculation(PureConfig):
    operator: Annotated[str, one_of(OPERATORS)]
    count_booleans: bool = False
    """Take true as 1 and false as 0, as a score that adds up risk factors does."""

    def ports(self, _declared: Ports) -> Ports:
        return _PORTS[self.count_booleans, OPERATORS[self.operator].gives_integer]

    def findings(self, node: Node) -> Iterator[Diagnostic]:
        match node.inputs.get("operands"):
            case ArrayExpression(array=operands) | ValueExpression(value=list(operands)):
                if problem := OPERATORS[self.operator].arity_problem(len(operands)):
                    yield Place(node.id, "inputs.operands").error(
                        "wrong_operand_count", f"{self.operator} {problem}.", "Add or remove operands."
                    )

    def summary(self) -> str:
        return f"Calculates the {_RESULTS.get(self.operator, self.operator.replace('_', ' '))}."

    def run(self, inputs: JsonObject, _scope: Scope) -> Finished:
        operands = inputs["operands"]
        if self.count_booleans and isinstance(operands, list):
            operands = [int(operand) if isinstance(operand, bool) else operand for operand in operands]
        return Finished({"result": calculate(self.operator, operands)})


CALCULATION = NodeType(
    "calculation",
    "Calculation",
    "Applies one mathematical operator to numbers.",
    "step",
    Calculation,
    _PORTS[False, False],
)
