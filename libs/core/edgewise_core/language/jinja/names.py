"""Finds the names that a template needs. Jinja's own list includes those that every branch of an if sets."""

from collections.abc import Iterable, Iterator

from jinja2 import nodes


def read_before_set(parts: Iterable[nodes.Node], known: set[str]) -> Iterator[str]:
    """Adds to `known` the names that are sure to be set afterwards."""
    for part in parts:
        match part:
            case nodes.Name(ctx="store" | "param"):
                known.add(part.name)
            case nodes.Name() | nodes.NSRef():
                yield from {part.name} - known
            case nodes.If():
                yield from _in_branches(part, known)
            case nodes.Assign():
                yield from read_before_set([part.node, part.target], known)
            case nodes.AssignBlock():
                yield from read_before_set(part.iter_child_nodes(exclude=("target",)), set(known))
                yield from read_before_set([part.target], known)
            case nodes.For():
                each_pass = part.iter_child_nodes(only=("target", "test", "body"))
                yield from read_before_set([part.iter, *each_pass], set(known))
                yield from read_before_set(part.else_, set(known))
            case nodes.With():
                yield from read_before_set([*part.values, *part.targets, *part.body], set(known))
            case nodes.Macro() | nodes.CallBlock() | nodes.FilterBlock():
                known |= {part.name} if isinstance(part, nodes.Macro) else set()
                yield from read_before_set(part.iter_child_nodes(), set(known))
            case _:
                yield from read_before_set(part.iter_child_nodes(), known)


def _in_branches(choice: nodes.If, known: set[str]) -> Iterator[str]:
    in_all = set(known)
    yield from read_before_set(choice.else_, in_all)
    for branch in (choice, *choice.elif_):
        in_this = set(known)
        yield from read_before_set([branch.test, *branch.body], in_this)
        in_all &= in_this
    known |= in_all


def allowed_to_be_absent(tree: nodes.Template) -> set[str]:
    """The names that it tests with `is defined`, or gives a default."""
    return {
        part.node.name
        for part in tree.find_all((nodes.Test, nodes.Filter))
        if part.name in ("defined", "undefined", "default", "d") and isinstance(part.node, nodes.Name)
    }
