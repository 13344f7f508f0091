"""The protocol by which a module's caller performs its effects."""

from collections.abc import Iterable

from edgewise_authoring.formats.python.source import Names, docstring, suite
from edgewise_core.canvas import OK
from edgewise_core.nodes.catalog import TypedNode

_ABOUT = (
    "What the workflow needs done. Each method gets a node's id, settings and inputs, and gives its outputs. "
    "To fail the node, raise Failure."
)


def is_delegated(node: TypedNode) -> bool:
    """Effects are, and so are the pure nodes that have no meaning as a tree, since they need a library."""
    config = node.pure_config
    return config.meaning(node.node.inputs.keys()) is None if config else node.is_effect


def has_outcomes(node: TypedNode) -> bool:
    return node.type.fixed_outcomes != (OK,)


class Protocol:
    def __init__(self, nodes: Iterable[TypedNode], *, needs_context: bool) -> None:
        self._examples = {node.type.name: node for node in nodes if is_delegated(node)}
        self._needs_context = needs_context
        names = Names()
        names.take("context")
        self.methods = {name: names.take(name, "do") for name in sorted(self._examples)}
        """By node type."""

    def lines(self) -> list[str]:
        body = docstring(_ABOUT)
        for type_name, method in self.methods.items():
            node = self._examples[type_name]
            gives = '"Result"' if has_outcomes(node) else "JsonObject"
            header = f"def {method}(self, node_id: str, config: JsonObject, inputs: JsonObject) -> {gives}"
            body += ["", *suite(header, docstring(node.type.description or type_name))]
        if self._needs_context:
            about = docstring("A fact about the run, such as its run_id, user or started_at.")
            body += ["", *suite("def context(self, name: str) -> Json", about)]
        return suite("class Effects(Protocol)", body)
