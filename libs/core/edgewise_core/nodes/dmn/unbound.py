"""The names that an element's formulas read, and that it does not define."""

from typing import NamedTuple

from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import SUBJECT
from edgewise_core.nodes.dmn import boxed as b
from edgewise_core.nodes.dmn.lowering import free_names


class Unbound(NamedTuple):
    names: list[str]
    """Those in a filter may be fields of its items."""
    sure: list[str]
    """The names that stand outside every filter."""
    called: list[str]
    built_in: list[str]
    """Functions of FEEL that are named and not called, such as `date`. Camunda reads these as variables."""


def unbound(tree: t.Tree, logic: b.Logic | None, bound: set[str]) -> Unbound:
    parts = list(b.parts_of(logic))
    defined = {SUBJECT, "item", "partial", *bound}
    defined |= {each.each for each in parts if isinstance(each, b.IteratorBox)}
    defined |= {each.name for box in parts if isinstance(box, b.ContextBox) for each in box.context}
    defined |= {each.name for box in parts if isinstance(box, b.FunctionBox) for each in box.parameters}
    names = [name for name in free_names(tree) if name not in defined]
    sure, called = set(), set()
    built_in: dict[str, None] = {}
    pending = [(tree, any(isinstance(each, b.FilterBox) for each in parts))]
    while pending:
        part, is_in_filter = pending.pop()
        match part:
            case t.Name(name) if not is_in_filter:
                sure.add(name)
            case t.Invoke(t.Name(name) | t.Formula(body=t.Name(name))):
                called.add(name)
            case t.Lambda(parameters, t.Formula()):  # a formula that is a function has been taken apart
                names = [name for name in names if name not in dict(parameters)]
            case t.Builtin(name):
                built_in[name] = None
        test = part.test if isinstance(part, t.Filter) else None
        pending += ((child, is_in_filter or child is test) for child in t.children(part))
    return Unbound(
        [name for name in names if name not in called],
        [name for name in names if name in sure - called],
        [name for name in names if name in called],
        list(built_in),
    )
