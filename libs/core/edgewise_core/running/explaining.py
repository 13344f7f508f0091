"""What a condition compared. It is worked out again beside a replay, so a run itself pays nothing for it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from edgewise_core.analysis.flow import Flow
from edgewise_core.language import tree as t
from edgewise_core.language.closures import Closure, compile_tree
from edgewise_core.language.conditions import COMPARATORS
from edgewise_core.language.expressions import reads_in
from edgewise_core.language.kinds import Value, quoted
from edgewise_core.language.scope import Scope
from edgewise_core.language.tree import Tree
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.running.blinding import Blinder, Seen
from edgewise_core.running.program import Program
from edgewise_core.running.results import StepKey
from edgewise_core.values import Json, MissingValue, NodeFailure, schemas
from edgewise_core.values.meter import Meter
from edgewise_core.values.paths import MISSING, Path

_SIGNS = {"eq": "=", "neq": "!=", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
_ARITHMETIC = {"+": 1, "-": 1, "*": 2, "/": 2, "**": 3}
"""By how tightly they bind."""
_GENERAL_OUTPUTS = (("result",), ("output",), ("text",))
_MOST_OPERANDS = 8
_MOST_TESTS = 100

UNKNOWN = object()
"""The value of an operand that failed, or that would give a secret away."""


class Operand(NamedTuple):
    name: str | None
    """None for a constant."""
    reads: list[Path]
    value: Value
    """May be MISSING or UNKNOWN."""


class Test(NamedTuple):
    outcome: str
    operator: str
    """Stands between two operands or after one. `with` heads those that a larger formula read."""
    operands: list[Operand]
    holds: bool | None
    """None if it failed."""
    wording: str = ""
    """The larger formula."""


class Written(NamedTuple):
    target: Path
    reducer: str
    value: Json


@dataclass(frozen=True, slots=True)
class _Leaf:
    operator: str
    operands: list[tuple[str | None, list[Path], Closure]]
    holds: Closure
    wording: str


@dataclass(frozen=True, slots=True)
class _Junction:
    parts: list["_Junction | _Leaf"]
    decisive: bool | None
    """The answer that ends it: true for `or`, false for `and`. None for `not`."""


class Examiner:
    """An observer that also wants to know what each condition compared, and what each node wrote."""

    def __init__(self) -> None:
        self._plans: dict[tuple[Program, str], list[tuple[str, _Junction | _Leaf]]] = {}

    def compared(self, key: StepKey, tests: list[Test]) -> None:
        """Just after the step has begun: its tests in the order in which they are made."""
        raise NotImplementedError

    def wrote(self, key: StepKey, writes: list[Written]) -> None:
        """Just before the step ends: its own writes to the state, without those of its rounds."""

    def examine(
        self,
        key: StepKey,
        program: Program,
        node: TypedNode,
        scope: Scope,
        blind: Blinder | None,
        meter: Meter,
    ) -> None:
        if (program, node.id) not in self._plans:
            self._plans[program, node.id] = list(_branches(program, node))
        apart = Seen(scope, lambda value: value, meter)

        def value_of(closure: Closure) -> Value:
            try:
                return (blind.closure(closure) if blind else closure)(apart, {})
            except MissingValue:
                return MISSING
            except NodeFailure:
                return UNKNOWN

        tests: list[Test] = []
        for outcome, plan in self._plans[program, node.id]:
            if _follow(plan, outcome, value_of, tests) is not False:
                break
        self.compared(key, tests[-_MOST_TESTS:])


def _follow(
    plan: _Junction | _Leaf, outcome: str, value_of: Callable[[Closure], Value], tests: list[Test]
) -> bool | None:
    if isinstance(plan, _Leaf):
        operands = [Operand(name, reads, value_of(closure)) for name, reads, closure in plan.operands]
        holds = found if isinstance(found := value_of(plan.holds), bool) else None
        tests.append(Test(outcome, plan.operator, operands, holds, plan.wording))
        return holds
    for part in plan.parts:
        if (holds := _follow(part, outcome, value_of, tests)) is None or holds is plan.decisive:
            return holds
    return not holds if plan.decisive is None else holds


def _branches(program: Program, node: TypedNode) -> Iterator[tuple[str, _Junction | _Leaf]]:
    choice = program.trees(node).outcome
    for test, outcome in choice.branches if isinstance(choice, t.If) else ():
        if isinstance(outcome, t.Literal):
            yield outcome.value, _Planner(program.flow).plan(test)


@dataclass(frozen=True, slots=True)
class _Planner:
    flow: Flow
    formula: t.Formula | None = None

    def plan(self, tree: Tree) -> _Junction | _Leaf:
        match tree:
            case t.Formula():
                return replace(self, formula=tree).plan(tree.body)
            case t.And(parts) | t.Or(parts):
                return _Junction(list(map(self.plan, parts)), isinstance(tree, t.Or))
            case t.Apply("not", (part,)):
                return _Junction([self.plan(part)], None)
            case t.Let(((name, value),), body):  # the subject of `between` and `in`
                return self.plan(_substituted(body, name, value))
        operator, sides = _as_comparison(tree)
        wording = ""
        if not sides:
            is_whole = self.formula is not None and tree is self.formula.body
            wording = self.formula.source if self.formula and is_whole else self._name(tree)
            sides = tuple(dict.fromkeys(_variables(tree)))[:_MOST_OPERANDS]
        return _Leaf(operator, list(map(self._operand, sides)), self._closure(tree), wording)

    def _closure(self, tree: Tree) -> Closure:
        formula = self.formula and replace(self.formula, body=tree, is_condition=False, gives_json=False)
        return compile_tree(formula or tree)

    def _operand(self, tree: Tree) -> tuple[str | None, list[Path], Closure]:
        reads = list(dict.fromkeys(_paths(tree)))
        return self._name(tree) if reads else None, reads, self._closure(tree)

    def _name(self, tree: Tree, binding: int = 0) -> str:  # noqa: PLR0911 - one for each construct
        match tree:
            case t.Literal(value):
                return quoted(value)
            case t.Name(name):
                return name
            case t.Read() | t.Member() if path := _path_of(tree):
                return _label(path, self.flow)
            case t.Member(whole, name):
                return f"{self._name(whole)} {name}"
            case t.Typed(inner) | t.First((inner, *_)) | t.Formula(source="", body=inner):
                return self._name(inner, binding)
            case t.Formula(source):
                return source
            case t.Apply(sign, (left, right)) if own := _ARITHMETIC.get(sign):
                spelt = f"{self._name(left, own)} {sign} {self._name(right, own + 1)}"
                return f"({spelt})" if own < binding else spelt
            case t.Apply(function, arguments) if function.replace(" ", "").isalpha():
                return f"{function}({', '.join(map(self._name, arguments))})"
            case t.Quantified(is_every, ((name, items), *_)):
                return f"{'every' if is_every else 'some'} {name} in {self._name(items)} satisfies its test"
        labels = dict.fromkeys(_label(path, self.flow) for path in _paths(tree))
        return f"a value from {' and '.join(labels)}" if labels else "a value"


def _as_comparison(tree: Tree) -> tuple[str, tuple[Tree, ...]]:  # noqa: PLR0911 - one for each notation
    match tree:
        case t.Apply(operator, sides, settings) if operator.startswith(("comparison:", "form:instants")):
            op = settings.get("op") or operator.removeprefix("comparison:")
            as_given = tuple(map(_before_lowering, sides))
            case_note = " (in any case)" if as_given != sides or settings.get("ignore_case") else ""
            return _SIGNS.get(op, COMPARATORS[op].wording) + case_note, as_given
        case t.Apply(sign, (_, _) as sides) if sign in _SIGNS.values():
            return sign, sides
        case t.Apply("(in)", sides):
            return "is in", sides
        case t.Apply("contains" | "list contains" | "starts with" | "ends with" | "matches" as name, (a, b)):
            return name.removeprefix("list "), (a, b)
        case t.Exists(value):
            return COMPARATORS["exists"].wording, (value,)
        case t.Read() | t.Member() | t.Literal():
            return COMPARATORS["is_true"].wording, (tree,)
    return "with", ()


def _before_lowering(side: Tree) -> Tree:
    return side.arguments[0] if isinstance(side, t.Apply) and side.operator == "form:lower case" else side


def _substituted(tree: Tree, name: str, value: Tree) -> Tree:
    return (
        value if tree == t.Name(name) else t.with_children(tree, lambda part: _substituted(part, name, value))
    )


def _path_of(tree: Tree) -> Path | None:
    match tree:
        case t.Read(path):
            return path
        case t.Typed(inner):
            return _path_of(inner)
        case t.Member(whole, name) if outer := _path_of(whole):
            return Path(outer.root, (*outer.parts, name))
    return None


def _paths(tree: Tree) -> Iterator[Path]:
    """As far into each value as the formula goes."""
    if path := _path_of(tree):
        yield path
    else:
        for child in t.children(tree):
            yield from _paths(child)


def _variables(tree: Tree) -> Iterator[Tree]:
    return (t.Read(read.path) for read in reads_in(tree))


def _label(path: Path, flow: Flow) -> str:
    parts, words = path.parts, []
    if path.root == "nodes" and (node := flow.nodes.get(path.head)):
        parts = parts[1:]
        if not node.config.passes_on_inputs():
            words, parts = [node.title], () if parts in _GENERAL_OUTPUTS else parts
    elif schema := {"input": flow.input_schema, "state": flow.state_schema}.get(path.root):
        found = schemas.look_up(schema, parts)
        if found and isinstance(title := found.schema.get("title"), str):
            return title
    words += (part.replace("_", " ") if isinstance(part, str) else f"[{part}]" for part in parts)
    return " ".join(words) or path.root
