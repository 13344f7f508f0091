"""A pure node's meaning as statements and expressions, with its inputs in the place of their names."""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from edgewise_authoring.formats.python.expressions import Reading, held_in
from edgewise_authoring.formats.python.source import enclosed
from edgewise_core.language import tree as t
from edgewise_core.language.tree import Tree
from edgewise_core.nodes.catalog import TypedNode


class Prepared(NamedTuple):
    before: list[str]
    """The statements that must come first."""
    outputs: Tree
    for_outputs: Reading
    outcome: Tree
    for_outcome: Reading


def _first_reads(tree: Tree) -> Iterator[str | None]:
    """The names that it evaluates, in order, with None wherever something else might fail or choose."""
    if isinstance(tree, t.Name):
        yield tree.name
    elif not isinstance(tree, t.Literal):
        is_plain = isinstance(tree, t.ListOf) or (isinstance(tree, t.ObjectOf) and not tree.binds_names)
        for child in t.children(tree) if is_plain or isinstance(tree, t.Apply | t.Calculate) else ():
            yield from _first_reads(child)
        yield from [None] * (not is_plain)


def prepared(node: TypedNode, reading: Reading) -> Prepared | None:
    """None for a node without a meaning. Inputs stand where they are read, if they then fail in order."""
    trees = reading.variables.trees[node.id]
    if trees.outputs is None or trees.outcome is None:
        return None
    before: list[str] = []

    def seeing(outer: Reading, name: str, tree: Tree, code: str, *, is_in_place: bool = False) -> Reading:
        if not (is_in_place or _is_constant(tree, code)):
            before.append(f"{(held := reading.variables.local(f'{node.title[:20]} {name}'))} = {code}")
            code = held
        return outer.seeing(
            {name: held_in(enclosed(code))}, {name: tree} if isinstance(tree, t.Literal) else None
        )

    inputs = {name: reading.value(tree) for name, tree in trees.inputs.items()}
    fallible = [name for name, code in inputs.items() if not _is_constant(trees.inputs[name], code)]
    parts = (*t.parts_in(trees.outputs), *t.parts_in(trees.outcome))
    uses = Counter(part.name for part in parts if isinstance(part, t.Name))
    leading = takewhile(lambda name: name is not None, _first_reads(trees.outputs))
    in_place = [name for name in leading if name in fallible] == fallible and all(
        uses[name] == 1 for name in fallible
    )
    for_outcome = reading
    for name, code in inputs.items():
        for_outcome = seeing(for_outcome, name, trees.inputs[name], code, is_in_place=in_place)
    outputs, for_outputs = trees.outputs, for_outcome
    if isinstance(outputs, t.Let):
        for name, tree in outputs.names:
            for_outputs = seeing(for_outputs, name, tree, for_outputs.value(tree))
        outputs = outputs.body
    return Prepared(before, outputs, for_outputs, trees.outcome, for_outcome)


def _is_constant(tree: Tree, code: str) -> bool:
    return isinstance(tree, t.Literal) or code.isidentifier()


def branches_of(outcome: Tree) -> tuple[list[Tree], list[str]] | None:
    """For a choice among named outcomes: the tests, and the outcome of each and of none."""
    cases, otherwise = (outcome.branches, outcome.otherwise) if isinstance(outcome, t.If) else ((), outcome)
    names = [each.value for each in (*(then for _, then in cases), otherwise) if isinstance(each, t.Literal)]
    return ([test for test, _ in cases], names) if len(names) > len(cases) else None
