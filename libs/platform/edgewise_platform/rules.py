"""Reads a rule without the solver: whether it fits a version, and when it applies."""

import re
from collections.abc import Iterator, Sequence

from edgewise.models.proofs import Rule
from edgewise_core.analysis.flow import Flow
from edgewise_core.canvas import ERROR
from edgewise_core.canvas.ports import may_fit, name_type
from edgewise_core.language.conditions import COMPARATORS, AllOf, AnyOf, Comparison, Condition, Not, compare
from edgewise_core.language.expressions import ArrayExpression, Expression, PathExpression, ValueExpression
from edgewise_core.language.operators.comparisons import in_lower_case
from edgewise_core.nodes.end import END
from edgewise_core.nodes.sub_workflow import output_of
from edgewise_core.values import Json, JsonObject, is_number, preview, type_name
from edgewise_core.values.paths import Path
from edgewise_core.values.schemas import look_up


def misfit(rule: Rule, flow: Flow) -> str | None:
    """What the rule names that this version does not have. A rule with a typing mistake guards nothing."""
    if condition := rule.condition:
        return next((found for each in condition.tests() for found in _misfits(each, flow)), None)
    assert rule.node_id and rule.requires  # noqa: S101, PT018 - a rule is of one kind or the other
    needed = rule.requires
    if absent := sorted({rule.node_id, needed.node_id} - flow.nodes.keys()):
        return f"This version has no node {absent[0]!r}."
    if needed.outcome not in (*(flow.nodes[needed.node_id].outcomes or ()), ERROR):
        return f"{needed.node_id} has no outcome {needed.outcome!r}."
    return None


def as_written(part: Condition | Path) -> str:
    """Without the `input.` that `Rule.condition` puts before each path."""
    return re.sub(r"\binput\.(input|output|outcome)\b", r"\1", str(part))


def _misfits(comparison: Comparison, flow: Flow) -> Iterator[str]:
    if comparison.op == "exists":  # a rule may well say that a field is never given
        return
    sides = [comparison.left, *([comparison.right] if comparison.right else [])]
    for path in (read.path for side in sides for read in side.reads()):
        if _schema(path, flow) is None:
            yield f"The contract has no {as_written(path)}."
    left, *right = (_type(side, flow) for side in sides)
    comparator = COMPARATORS[comparison.op]
    if not may_fit(left, {"type": comparator.left_types}):
        yield f"'{as_written(comparison)}' applies {comparison.op} to {name_type(left)}."
    if comparator.compares_alike and not may_fit(left, right[0]):
        yield f"'{as_written(comparison)}' compares {name_type(left)} with {name_type(right[0])}."
    for path, literal in _sought(comparison):
        allowed, given = (_schema(path, flow) or {}).get("enum"), _literals_given(path, flow)
        if isinstance(allowed, list):
            meant = allowed
        else:
            meant = [each for each in given if in_lower_case(each) == in_lower_case(literal)]
        if meant and not compare("in", literal, meant, ignore_case=comparison.ignore_case):
            yield f"{as_written(path)} is never {preview(literal)}. It can be {_listing(meant)}."


def _schema(path: Path, flow: Flow) -> JsonObject | None:
    readable = {
        "input": flow.input_schema,
        "output": output_of(flow.canvas),
        "outcome": {"type": "string", "enum": flow.canvas.contract.outcomes},
    }
    found = look_up({"properties": readable}, path.parts)
    return found.schema if found else None


def _type(side: Expression, flow: Flow) -> JsonObject:
    if isinstance(side, ValueExpression) and side.value is not None:
        return {"type": "number" if is_number(side.value) else type_name(side.value)}
    return (_schema(side.parsed, flow) or {}) if type(side) is PathExpression else {}


def _sought(comparison: Comparison) -> Iterator[tuple[Path, Json]]:
    """Each literal that a path is tested for being."""
    left, right = comparison.left, comparison.right
    if comparison.op == "contains" or (comparison.op != "in" and isinstance(left, ValueExpression)):
        if right is None:
            return
        left, right = right, left
    if type(left) is not PathExpression:
        return
    match comparison.op, right:
        case "eq" | "neq", ValueExpression(value=literal):
            yield left.parsed, literal
        case "in" | "contains", ValueExpression(value=list(literals)):
            yield from ((left.parsed, literal) for literal in literals)
        case "in" | "contains", ArrayExpression(array=items):
            yield from ((left.parsed, item.value) for item in items if isinstance(item, ValueExpression))


def _literals_given(path: Path, flow: Flow) -> list[Json]:
    """The values that the end nodes spell out for an output."""
    if path.head != "output" or len(path.parts) != len(("output", "field")):
        return []
    bound = (node.inputs.get(str(path.parts[1])) for node in flow.canvas.nodes if node.type == END.name)
    return [each.value for each in bound if isinstance(each, ValueExpression)]


def _listing(values: Sequence[Json]) -> str:
    return " or ".join(list(dict.fromkeys(map(preview, values)))[:10])


def exemptions(condition: Condition) -> Iterator[Condition]:
    """The parts that say which runs a condition leaves alone. If one always holds, it never applies.

    "If A then B" is written as `any` of not A and B. Those that state something about the output are what
    the rule demands, and so is the last, unless the demand has come before it.
    """
    match _with_not_inside(condition):
        case AllOf(all=parts):
            for part in parts:
                yield from exemptions(part)
        case AnyOf():
            *earlier, last = choices = list(_choices(condition))
            if len({frozenset(_paths(each)) for each in choices}) > 1:  # else it lists what one value may be
                yield from (each for each in earlier if _is_denial(each) or not _reads_output(each))
                if not _reads_output(last) and any(_reads_output(e) and not _is_denial(e) for e in earlier):
                    yield last


def _with_not_inside(condition: Condition) -> Condition:
    match condition:
        case Not(not_=Not(not_=inner)):
            return _with_not_inside(inner)
        case Not(not_=AllOf(all=parts)):
            return AnyOf(any=[Not.model_validate({"not": part}) for part in parts])
        case Not(not_=AnyOf(any=parts)):
            return AllOf(all=[Not.model_validate({"not": part}) for part in parts])
    return condition


def _choices(condition: Condition) -> Iterator[Condition]:
    if isinstance(plain := _with_not_inside(condition), AnyOf):
        for part in plain.any:
            yield from _choices(part)
    else:
        yield plain


def _paths(condition: Condition) -> set[Path]:
    sides = (side for comparison in condition.tests() for side in comparison.expressions())
    return {read.path for side in sides for read in side.reads()}


def _reads_output(condition: Condition) -> bool:
    return any(path.head == "output" for path in _paths(condition))


def _is_denial(condition: Condition) -> bool:
    return isinstance(condition, Not) or (isinstance(condition, Comparison) and condition.op == "neq")
