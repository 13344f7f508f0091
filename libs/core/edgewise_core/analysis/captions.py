"""A node's rule, short enough for its card, and by the names that its author gave."""

import re

from edgewise_core.analysis.flow import Flow
from edgewise_core.language.conditions import (
    COMPARATORS,
    AllOf,
    AnyOf,
    Comparison,
    Condition,
    FormulaCondition,
    Not,
)
from edgewise_core.language.expressions import ArrayExpression, FormulaExpression, describe
from edgewise_core.language.feel.rewriting import spelt_path
from edgewise_core.nodes.calculation import Calculation
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.condition import Choice
from edgewise_core.values.paths import Path

_COMPARING = {"eq": "=", "neq": "≠", "lt": "<", "lte": "≤", "gt": ">", "gte": "≥"}
_CALCULATING = {"add": "+", "subtract": "-", "multiply": "\N{MULTIPLICATION SIGN}", "divide": "÷"}
_TEXT = r'"(?:[^"\\]|\\.)*"'


def captions(flow: Flow, node: TypedNode) -> tuple[str, dict[str, str]]:
    """For the node as a whole, and for each outcome that has a test of its own."""
    names = _names(flow, node)
    spellings = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    paths = re.compile(rf"(?<![\w.])(?:{spellings})(?!\w)|{_TEXT}")

    def named(text: str) -> str:
        return paths.sub(lambda found: names.get(found[0], found[0]), text)

    match node.config, node.node.inputs.get("operands"):
        case Choice(branches=branches), _:
            tests: dict[str, list[str]] = {}
            for branch in branches:
                tests.setdefault(branch.outcome, []).append(named(_test(branch.when)))
            return "", {outcome: ", or ".join(each) for outcome, each in tests.items()}
        case Calculation(operator=operator), ArrayExpression(array=[_, *_] as operands):
            parts = [
                f"({describe(each)})" if isinstance(each, FormulaExpression) else describe(each)
                for each in operands
            ]
            if operator in _CALCULATING:
                return named(f" {_CALCULATING[operator]} ".join(parts)), {}
            return named(f"{operator.replace('_', ' ')}({', '.join(parts)})"), {}
        case _:
            return named(node.summary), {}


def _names(flow: Flow, node: TypedNode) -> dict[str, str]:
    """By each spelling of the start of a path that the node reads."""
    names = {}
    for path in (read.path for _, read in node.reads if read.path.parts):
        name, depth = path.head, 1
        if source := flow.nodes.get(path.head) if path.root == "nodes" else None:
            is_sole_output = [*source.ports.outputs] == [
                *path.parts[1:2]
            ] and not source.config.passes_on_inputs()
            name, depth = source.title, 2 if is_sole_output else 1
        elif path.root == "state":  # which may have an input's name
            continue
        start = Path(path.root, path.parts[:depth])
        names[str(start)] = names[spelt_path(start)] = name
    return names


def _test(condition: Condition, *, is_part: bool = False) -> str:
    match condition:
        case Comparison(left=left, op=op, right=right):
            sign = _COMPARING.get(op, COMPARATORS[op].wording)
            case_note = ", in any case" * condition.ignore_case
            return f"{describe(left)} {sign} {describe(right) if right else ''}".rstrip() + case_note
        case Not():
            return f"not ({_test(condition.not_)})"
        case FormulaCondition(formula=text):
            pass
        case AllOf(all=parts):
            text = " and ".join(_test(part, is_part=True) for part in parts)
        case AnyOf(any=parts):
            text = " or ".join(_test(part, is_part=True) for part in parts)
    return f"({text})" if is_part else text
