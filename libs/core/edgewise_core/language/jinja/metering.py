"""Rewrites a template's syntax tree, so that what Jinja would do unseen is paid for too."""

from jinja2 import TemplateSyntaxError, nodes
from jinja2.visitor import NodeTransformer

from edgewise_core.language.jinja.fuel import CHARACTERS_PER_UNIT
from edgewise_core.language.jinja.sandbox import METHOD, SEARCH, SPEND, WEIGH

_PARTS_PER_UNIT = 2
_REFUSED: dict[type, str] = {
    nodes.Extends: "extends",
    nodes.Block: "block",
    nodes.Include: "include",
    nodes.Import: "import",
    nodes.FromImport: "from",
    nodes.ScopedEvalContextModifier: "autoescape",
}


def _through(name: str, value: nodes.Expr) -> nodes.Expr:
    return nodes.Filter(value, name, [], [], None, None, lineno=value.lineno)


def _weighed(value: nodes.Expr) -> nodes.Expr:
    return value if isinstance(value, nodes.TemplateData) else _through(WEIGH, value)


def _price(node: nodes.Node) -> nodes.Expr:
    """Pays for one pass over all that is written inside the node."""
    steps = sum(1 for _ in node.find_all(nodes.Node)) // _PARTS_PER_UNIT
    text = sum(len(part.data) for part in node.find_all(nodes.TemplateData)) // CHARACTERS_PER_UNIT
    return _through(SPEND, nodes.Const(1 + steps + text, lineno=node.lineno))


class Metering(NodeTransformer):
    def visit(self, node: nodes.Node, *_arguments: object, **_named: object) -> nodes.Node:
        if tag := _REFUSED.get(type(node)):
            raise TemplateSyntaxError(f"the tag {tag} is not available", node.lineno)
        self.generic_visit(node)
        if isinstance(node, nodes.For | nodes.Macro | nodes.CallBlock):
            _pay_for_each_pass(node)
        elif isinstance(node, nodes.Call | nodes.Filter | nodes.Test):
            node.dyn_args = node.dyn_args and _through("list", node.dyn_args)
            node.dyn_kwargs = node.dyn_kwargs and _weighed(node.dyn_kwargs)
        return _with_operands_weighed(node)


def _pay_for_each_pass(node: nodes.For | nodes.Macro | nodes.CallBlock) -> None:
    price = _price(node)
    if isinstance(node, nodes.For) and node.test:
        node.test = nodes.And(_price(node.test), node.test, lineno=node.lineno)
    node.body.insert(0, nodes.ExprStmt(price, lineno=node.lineno))


def _with_operands_weighed(node: nodes.Node) -> nodes.Node:
    match node:
        case nodes.Output() | nodes.Concat():
            node.nodes = list(map(_weighed, node.nodes))
        case nodes.Operand(op="in" | "notin"):
            node.expr = _through(SEARCH, node.expr)
        case nodes.Compare() | nodes.Operand():
            node.expr = _weighed(node.expr)
        case nodes.Pair():  # a key is hashed
            node.key = _weighed(node.key)
        case nodes.Getitem(arg=nodes.Slice()):
            return _weighed(node)
        case nodes.Getitem():
            node.arg = _weighed(node.arg)
        case nodes.Call(node=nodes.Getattr(node=owner, attr=name)):
            arguments = [nodes.Const(name), *node.args]
            return nodes.Filter(
                owner, METHOD, arguments, node.kwargs, node.dyn_args, node.dyn_kwargs, lineno=node.lineno
            )
    return node
