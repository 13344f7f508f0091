"""A decision service as a function. It evaluates the canvas's own nodes again, so it follows their edits."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from pydantic import Field, PrivateAttr

from edgewise_core.canvas import Node
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.language import tree as t
from edgewise_core.language.tree import Tree
from edgewise_core.language.types import ANY
from edgewise_core.nodes.decision_table import DecisionTable
from edgewise_core.nodes.declaration import Config, Meaning, NodeType, PureConfig
from edgewise_core.nodes.dmn.decision import Decision, InputData
from edgewise_core.nodes.dmn.element import PORTS, VALUE, Element
from edgewise_core.nodes.dmn.lowering import unless_refused
from edgewise_core.values.model import is_empty
from edgewise_core.values.paths import NotationError

_MOST_MEMBERS = 2_000
_DEEPEST = 8


class _Unusable(Exception):
    pass


def element_of(config: Config) -> Element | None:
    return config.dmn if isinstance(config, Decision | InputData | Service | DecisionTable) else None


class Service(PureConfig):
    dmn: Element
    outputs: list[str] = Field(min_length=1)
    """The DMN names of decisions. One gives its value, and several give a context."""
    input_data: list[str] = Field(default_factory=list, exclude_if=is_empty)
    """The first parameters."""
    input_decisions: list[str] = Field(default_factory=list, exclude_if=is_empty)
    """The other parameters: decisions whose values are given, and not evaluated."""
    _model: "DecisionModel | None" = PrivateAttr(default=None)

    def within(self, model: "DecisionModel") -> Self:
        linked = self.model_copy()
        linked._model = model  # noqa: SLF001 - of its own class
        return linked

    def meaning(self, _inputs: Collection[str]) -> Meaning:
        try:
            return self.dmn.meaning((), self._function())
        except _Unusable as error:
            return Meaning({VALUE: t.Mistake(str(error))})

    def findings(self, node: Node) -> Iterator[Diagnostic]:
        try:
            self._function()
        except _Unusable as error:
            yield Place(node.id, "config").warning("invalid_config", str(error), "The node fails until then.")

    def summary(self) -> str:
        return f"Offers {', '.join(self.outputs)} as the function {self.dmn.name}."

    def _function(self) -> Tree:
        if self._model is None:
            raise _Unusable(f"{self.dmn.name} is not on a canvas.")
        return _Assembly(self._model).function(self, 0)


class DecisionModel:
    """The DMN elements of a canvas."""

    def __init__(self, nodes: Collection[tuple[Node, Config]]) -> None:
        self.members = {node.id: (node, config) for node, config in nodes if element_of(config)}
        self._ids = {
            (isinstance(config, InputData), element.name): node.id
            for node, config in nodes
            if (element := element_of(config))
        }

    def id_of(self, name: str, *, is_input: bool = False) -> str:
        """In a service's own workflow, a decision that is given has become input data."""
        if node_id := self._ids.get((is_input, name)) or self._ids.get((True, name)):
            return node_id
        raise _Unusable(f"There is no {'input data' if is_input else 'decision'} named {name!r}. Add it.")

    def needed_by(self, wanted: Collection[str], given: Collection[str]) -> list[str]:
        """Node ids, each after those that it reads."""
        order: dict[str, None] = {}
        seen, pending = set(given), [(node_id, False) for node_id in reversed(list(wanted))]
        while pending:
            node_id, is_ready = pending.pop()
            if is_ready:
                order[node_id] = None
            elif node_id not in seen:
                seen.add(node_id)
                pending += [(node_id, True), *((each, False) for each in self._read_by(node_id))]
        return list(order)

    def _read_by(self, node_id: str) -> Iterator[str]:
        if node_id not in self.members:
            raise _Unusable(f"A service holds only DMN nodes, and {node_id!r} is none. Read something else.")
        for expression in self.members[node_id][0].inputs.values():
            with suppress(NotationError):  # validation reports it
                yield from (path.head for path, _ in expression.reads() if path.root == "nodes")


@dataclass
class _Assembly:
    model: DecisionModel
    count: int = 0

    def function(self, service: Service, depth: int) -> Tree:
        model = self.model
        parameters = {model.id_of(name, is_input=True): service.dmn.bare(name) for name in service.input_data}
        parameters |= {model.id_of(name): service.dmn.bare(name) for name in service.input_decisions}
        results = {service.dmn.bare(name): model.id_of(name) for name in service.outputs}
        needed = model.needed_by(results.values(), parameters)
        self.count += len(needed)
        if depth > _DEEPEST or self.count > _MOST_MEMBERS:
            raise _Unusable(
                f"{service.dmn.name} calls itself, nests services over {_DEEPEST} deep, "
                f"or holds over {_MOST_MEMBERS:,} decisions. Make it smaller."
            )
        held: list[tuple[str, Tree]] = [
            (_held(node_id), t.ObjectOf(((VALUE, t.Name(name)),))) for node_id, name in parameters.items()
        ]
        held += [(_held(node_id), self._outputs(node_id, depth)) for node_id in needed]
        values = tuple(
            (name, t.Apply("dmn:restored", (t.Member(t.Name(_held(node_id)), VALUE),)))
            for name, node_id in results.items()
        )
        result = t.ObjectOf(values) if values[1:] else values[0][1]
        body = t.Let(tuple(held), service.dmn.lowering(()).conformed(result, service.dmn.type))
        given = {name: self._conformed(node_id, name) for node_id, name in parameters.items()}
        return t.Lambda(tuple((name, ANY) for name in given), unless_refused(given, body))

    def _conformed(self, node_id: str, name: str) -> Tree:
        element = element_of(self.model.members[node_id][1])
        return element.lowering(()).conformed(t.Name(name), element.type) if element else t.Name(name)

    def _outputs(self, node_id: str, depth: int) -> Tree:
        node, config = self.model.members[node_id]
        if isinstance(config, Service):
            return t.ObjectOf(((VALUE, self.function(config, depth + 1)),))
        if (element := element_of(config)) and element.needs:
            raise _Unusable(f"{element.name} needs {element.needs}. Write it in FEEL.")
        meaning = config.meaning(node.inputs.keys()) if isinstance(config, PureConfig) else None
        assert meaning  # noqa: S101 - every element has one
        outputs = meaning.outputs
        try:
            inputs = tuple((name, _from_held(expression.tree)) for name, expression in node.inputs.items())
        except NotationError as error:
            raise _Unusable(str(error)) from None
        return t.Let(inputs, t.ObjectOf(tuple(outputs.items())) if isinstance(outputs, Mapping) else outputs)


def _held(node_id: str) -> str:
    return f" node {node_id}"  # no name in a formula starts with a space


def _from_held(tree: Tree) -> Tree:
    """Reads the service's own results, in place of the run's."""
    if isinstance(tree, t.Read) and tree.path.root == "nodes":
        found: Tree = t.Name(_held(tree.path.head))
        for part in tree.path.parts[1:]:
            is_field = isinstance(part, str)
            found = (
                t.Member(found, str(part))
                if is_field
                else t.Filter(found, t.Literal(int(part) + 1), (), may_be_index=True)
            )
        return found
    changed = t.with_children(tree, _from_held)
    if isinstance(changed, t.Formula):
        held = (part.name for part in t.parts_in(changed) if isinstance(part, t.Name))
        return replace(changed, names=tuple(dict.fromkeys(held)))
    return changed


DMN_SERVICE = NodeType(
    "dmn_service",
    "DMN decision service",
    "Offers some DMN decisions of this canvas as a function, which other decisions can call.",
    "step",
    Service,
    PORTS,
)
