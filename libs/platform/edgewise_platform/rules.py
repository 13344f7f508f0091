"""Reads a rule without the solver: whether it fits a version, and when it applies."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from edgewise.models.proofs import Rule, tree_of
from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.sources import Sources
from edgewise_core.canvas import ERROR
from edgewise_core.canvas.context import FAILURE_SCHEMA
from edgewise_core.canvas.ports import may_fit, name_type
from edgewise_core.language import tree as t
from edgewise_core.language.checking import Fault, check
from edgewise_core.language.conditions import COMPARATORS, Comparison, Condition, compare
from edgewise_core.language.expressions import (
    ArrayExpression,
    Expression,
    PathExpression,
    Read,
    ValueExpression,
    parts_of,
)
from edgewise_core.language.feel.lowering import STARTED_AT
from edgewise_core.language.kinds import TEMPORAL_TYPES, as_json
from edgewise_core.language.operators.comparisons import in_lower_case
from edgewise_core.language.resolving import resolve
from edgewise_core.language.schema_types import type_from
from edgewise_core.language.types import Type
from edgewise_core.nodes.end import END
from edgewise_core.nodes.sub_workflow import output_of
from edgewise_core.values import Json, JsonObject, is_number, preview, type_name
from edgewise_core.values.paths import Part, Path
from edgewise_core.values.schemas import look_up

_ORDERED: JsonObject = {"type": ["number", "integer", "boolean"]}


def misfit(rule: Rule, flow: Flow) -> str | None:
    """What the rule names that this version does not have. A rule with a typing mistake guards nothing."""
    if reason := next(_unreadable(rule, flow), None):
        return reason
    if condition := rule.condition:
        formulas = (part for part in t.parts_in(resolved(rule.tree, flow)) if isinstance(part, t.Formula))
        found = chain(
            (each for formula in formulas for each in _formula_misfits(formula, flow)),
            (
                each
                for test in condition.tests()
                if isinstance(test, Comparison)
                for each in _misfits(test, flow)
            ),
        )
        return next(found, None)
    if not (rule.node_id and rule.requires):
        return None
    needed = rule.requires
    if absent := sorted({rule.node_id, needed.node_id} - flow.nodes.keys()):
        return f"This version has no node {absent[0]!r}."
    if needed.outcome not in (*(flow.nodes[needed.node_id].outcomes or ()), ERROR):
        return f"{needed.node_id} has no outcome {needed.outcome!r}."
    return None


def _unreadable(rule: Rule, flow: Flow) -> Iterator[str]:
    for path in (path for path in rule.paths if path.root == "nodes"):
        if path.head not in flow.nodes:
            yield f"This version has no node {path.head!r}."
        elif container := flow.level_of[path.head]:
            yield f"{path.head} runs in the rounds of {container}, which a rule cannot read."
    for path in () if rule.always else rule.paths:
        if (schema := _schema(_under_input(path), flow)) is None:
            yield _lacking(_under_input(path))
        elif rule.monotonic and not (may_fit(schema, _ORDERED) or type_from(schema).has_times):
            yield f"{path} is {name_type(schema)}, and monotonic needs a number, a date, a time or a boolean."


def _lacking(path: Path) -> str:
    return f"{'This version' if path.head == 'nodes' else 'The contract'} has no {as_written(path)}."


def resolved(tree: t.Tree, flow: Flow) -> t.Tree:
    """A rule's tree, or a part of it, with the types that this version's contract declares."""
    return resolve(tree, partial(_type_at, flow=flow))


def _type_at(path: Path, flow: Flow) -> Type:
    return type_from(schema_at(path, flow) or {})


def _under_input(path: Path) -> Path:
    return Path("input", (path.root, *path.parts))


def schema_at(path: Path, flow: Flow) -> JsonObject | None:
    """Of a path as a rule writes it. None if this version lacks it."""
    return _schema(_under_input(path), flow)


def _formula_misfits(formula: t.Formula, flow: Flow) -> Iterator[str]:
    for fault in formula_faults(formula, flow):
        place = f"In {preview(formula.source, 200)}, at character {fault.at + 1}"
        yield f"{place}: {fault.message} {fault.remedy}" if fault.remedy else fault.message


def formula_faults(formula: t.Formula, flow: Flow) -> Iterator[Fault]:
    """Of a rule's formula that has been resolved."""
    for read in _needed(formula):
        if read.path != STARTED_AT and schema_at(read.path, flow) is None:
            yield Fault("unknown_path", _lacking(_under_input(read.path)), "", read.at)
    yield from (mistyped := check(formula, partial(_type_at, flow=flow))[1])
    for part in () if mistyped else t.parts_in(formula):
        match part:
            case t.Apply("=" | "!=" | "(in)", (t.Read(path), sought) | (sought, t.Read(path))):
                for each in sought.items if isinstance(sought, t.ListOf) else [sought]:
                    if isinstance(each, t.Literal) and not isinstance(each.value, TEMPORAL_TYPES):
                        for message in _never(_under_input(path), as_json(each.value), flow):
                            yield Fault("type_mismatch", message, "", each.at)


def _needed(tree: t.Tree) -> Iterator[t.Read]:
    """As with `exists`, `is defined` may well ask for a field that is never given."""
    if isinstance(tree, t.Read):
        yield tree
    elif not isinstance(tree, t.Exists):
        for child in t.children(tree):
            yield from _needed(child)


def as_written(part: Condition | Path) -> str:
    """Without the `input.` that `Rule.condition` puts before each path."""
    return re.sub(r"\binput\.(input|output|outcome|nodes)\b", r"\1", str(part))


def _misfits(comparison: Comparison, flow: Flow) -> Iterator[str]:
    if comparison.op == "exists":  # a rule may well say that a field is never given
        return
    sides = [comparison.left, *([comparison.right] if comparison.right else [])]
    for path in (read.path for side in sides for read in _reads(side)):
        if _schema(path, flow) is None:
            yield _lacking(path)
    left, *right = (_type(side, flow) for side in sides)
    comparator = COMPARATORS[comparison.op]
    if not may_fit(left, {"type": comparator.left_types}):
        yield f"'{as_written(comparison)}' applies {comparison.op} to {name_type(left)}."
    if comparator.compares_alike and not may_fit(left, right[0]):
        yield f"'{as_written(comparison)}' compares {name_type(left)} with {name_type(right[0])}."
    for path, literal in _sought(comparison):
        yield from _never(path, literal, flow, ignore_case=comparison.ignore_case)


def _reads(side: Expression) -> Iterator[Read]:
    """Besides those of formulas."""
    return (read for part in parts_of(side) if isinstance(part, PathExpression) for read in part.reads())


def _never(path: Path, literal: Json, flow: Flow, *, ignore_case: bool = False) -> Iterator[str]:
    meant = (_schema(path, flow) or {}).get("enum")
    if not isinstance(meant, list):
        meant = [
            each for each in _literals_given(path, flow) if in_lower_case(each) == in_lower_case(literal)
        ]
    if meant and not compare("in", literal, meant, ignore_case=ignore_case):
        yield f"{as_written(path)} is never {preview(literal)}. It can be {_listing(meant)}."


def _schema(path: Path, flow: Flow) -> JsonObject | None:
    if path.head == "nodes":
        return _schema_of_a_result(path.parts[1:], flow)
    readable = {
        "input": flow.input_schema,
        "output": output_of(flow.canvas),
        "outcome": {"type": "string", "enum": flow.canvas.contract.outcomes},
    }
    found = look_up({"properties": readable}, path.parts)
    return found.schema if found else None


def _schema_of_a_result(parts: Sequence[Part], flow: Flow) -> JsonObject | None:
    if not parts or (node_id := str(parts[0])) not in flow.nodes:
        return None
    found = look_up(Sources(flow).outputs_of(node_id), parts[1:])
    if not found and flow.handles(node_id, ERROR):
        found = look_up({"properties": {ERROR: FAILURE_SCHEMA}}, parts[1:])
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


def exemptions(condition: Condition) -> Iterator[tuple[str, t.Tree]]:
    """The parts that say which runs a condition leaves alone, with their wording.

    "If A then B" is written as `any` of not A and B, or so in a formula, or as `if A then B else true`. Those
    that state something about the output are what the rule demands, and so is the last, unless the demand has
    come before it. If one of the others always holds, the rule never applies.
    """
    written = [(tree_of(test), as_written(test)) for test in condition.tests()]
    return ((_wording(part, written), part) for part in _exemptions(tree_of(condition)))


def _exemptions(tree: t.Tree) -> Iterator[t.Tree]:
    match _opened(tree):
        case t.And(parts):
            for part in parts:
                yield from _exemptions(part)
        case t.Or():
            *earlier, last = choices = list(_choices(tree))
            if len({frozenset(_paths(each)) for each in choices}) > 1:  # else it lists what one value may be
                yield from (each for each in earlier if _is_denial(each) or not _reads_output(each))
                if not _reads_output(last) and any(_reads_output(e) and not _is_denial(e) for e in earlier):
                    yield last


def _not(tree: t.Tree) -> t.Tree:
    return t.Apply("not", (tree,))


def _opened(tree: t.Tree) -> t.Tree:
    """With its outermost `and` or `or` in view, from within a formula or a `not`."""
    match tree:
        case t.Formula(body=t.If(((test, then),), t.Literal(True))):
            return t.Or((_not(replace(tree, body=test)), replace(tree, body=then)))
        case t.Formula(body=t.And() | t.Or() | t.Apply("not", (_,)) as body):
            return _opened(t.with_children(body, lambda part: replace(tree, body=part)))
        case t.Apply("not", (denied,)):
            match _opened(denied):
                case t.Apply("not", (inner,)):
                    return _opened(inner)
                case t.And(parts):
                    return t.Or(tuple(map(_not, parts)))
                case t.Or(parts):
                    return t.And(tuple(map(_not, parts)))
    return tree


def _choices(tree: t.Tree) -> Iterator[t.Tree]:
    if isinstance(plain := _opened(tree), t.Or):
        for part in plain.parts:
            yield from _choices(part)
    else:
        yield plain


def _wording(tree: t.Tree, written: Sequence[tuple[t.Tree, str]]) -> str:
    if text := next((text for test, text in written if test == tree), None):
        return text
    if isinstance(tree, t.Formula):
        start = min(part.at for part in t.parts_in(tree.body))
        return f"the test at character {start + 1} of {tree.source}"
    parts = [_wording(part, written) for part in t.children(tree)]
    if isinstance(tree, t.Apply):
        return f"not ({parts[0]})"
    return f"({(' and ' if isinstance(tree, t.And) else ' or ').join(parts)})"


def _paths(tree: t.Tree) -> set[Path]:
    return {part.path for part in t.parts_in(tree) if isinstance(part, t.Read)}


def _reads_output(tree: t.Tree) -> bool:
    return any(path.root in ("output", "nodes") for path in _paths(tree))


def _is_denial(tree: t.Tree) -> bool:
    test = tree.body if isinstance(tree, t.Formula) else tree
    return isinstance(test, t.Apply) and test.operator in ("not", "!=", "comparison:neq")
