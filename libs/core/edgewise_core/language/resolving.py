"""Fits a tree to the declared types of what it reads. Only a resolved tree is run, proved or exported."""

from collections.abc import Callable
from typing import TypeAlias

from edgewise_core.language import tree as t
from edgewise_core.language.tree import Tree
from edgewise_core.language.types import ANY, Type
from edgewise_core.values.paths import Path

TypeAt: TypeAlias = Callable[[Path], Type]
"""Is asked of fields of the input, state and context, and of nodes' outputs."""

_BY_INSTANT = {f"comparison:{op}": op for op in ("eq", "neq", "lt", "lte", "gt", "gte", "between")}


def resolve(tree: Tree, type_at: TypeAt) -> Tree:
    match tree:
        case t.Formula():
            return _in_formula(tree, type_at)
        case t.Apply(operator, sides) if operator in _BY_INSTANT:
            sides = tuple(resolve(side, type_at) for side in sides)
            if any(_is_instant(side, type_at) for side in sides):
                return t.Apply("form:instants", sides, {"op": _BY_INSTANT[operator]})
            return t.Apply(operator, sides)
        case t.Literal() | t.Read() | t.Name() | t.Row(reads_paths=False):
            return tree
    return t.with_children(tree, lambda part: resolve(part, type_at))


def variable_of(path: Path) -> Path:
    """The field or output that a path starts at."""
    return Path(path.root, path.parts[: 2 if path.root == "nodes" else 1])


def declared_type(path: Path, type_at: TypeAt) -> Type:
    variable = variable_of(path)
    found = type_at(variable)
    for part in path.parts[len(variable.parts) :]:
        found = (found.of_field(part) if isinstance(part, str) else found.item) or ANY
    return found


def _is_instant(side: Tree, type_at: TypeAt) -> bool:
    if isinstance(side, t.First):
        return any(_is_instant(option, type_at) for option in side.options)
    return isinstance(side, t.Read) and declared_type(side.path, type_at).is_only("date and time")


def _in_formula(tree: Tree, type_at: TypeAt) -> Tree:
    if isinstance(tree, t.Row) and not tree.reads_paths:
        return tree
    if not isinstance(tree, t.Read):
        return t.with_children(tree, lambda part: _in_formula(part, type_at))
    # A path leads through contexts only. In a list or a date, a name means something else.
    parts, variable = tree.path.parts, variable_of(tree.path)
    depth, found = len(variable.parts), type_at(variable)
    while parts[depth:] and found.is_only("context") and (inner := found.of_field(str(parts[depth]))):
        depth, found = depth + 1, inner
    resolved: Tree = t.Read(Path(tree.path.root, parts[:depth]), at=tree.at)
    if found.has_times:
        resolved = t.Typed(resolved, found, at=tree.at)
    for name in parts[depth:]:
        resolved = t.Member(resolved, str(name), at=tree.at)
    return resolved
