"""What decisions, tables, input data and services have in common."""

from collections.abc import Collection, Iterator

from pydantic import Field

from edgewise_core.canvas import Node
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language import tree as t
from edgewise_core.language.closures import located
from edgewise_core.language.tree import Tree
from edgewise_core.nodes.declaration import Meaning
from edgewise_core.nodes.dmn.boxed import FunctionBox, Logic
from edgewise_core.nodes.dmn.items import Items
from edgewise_core.nodes.dmn.lowering import Lowering
from edgewise_core.nodes.dmn.unbound import unbound
from edgewise_core.values.model import Model, is_empty, is_none

VALUE = "value"
"""The one output of every element."""
PORTS = Ports(outputs={VALUE: Port(description="The result, which is null after an error")})
_STOPPED = "cannot_be_evaluated"
_MOST_MISTAKES = 10


class Element(Model):
    """Makes a node follow the DMN standard. Its formulas read the node's inputs, by their names."""

    name: str
    prefix: str = Field(default="", exclude_if=is_empty)
    """What an import has put before its name, and before those of the other elements from the same model."""
    id: str | None = Field(default=None, exclude_if=is_none)
    """By which other models require it."""
    type: str | None = Field(default=None, exclude_if=is_none)
    """Of its result: a type of FEEL, or one of `types`. A result that does not conform is null."""
    types: Items = Field(default_factory=dict, exclude_if=is_empty)
    fields: list[str] = Field(default_factory=list, exclude_if=is_empty)
    """The fields that its formulas read, if their names hold a keyword or a symbol."""
    needs: str | None = Field(default=None, exclude_if=is_none)
    """What it cannot do without, such as Java. The node fails until this is removed."""

    def bare(self, name: str) -> str:
        """As its own model's formulas write it."""
        return " ".join(name.removeprefix(self.prefix).split())

    def lowering(self, inputs: Collection[str]) -> Lowering:
        return Lowering.of(self.types, inputs, self.fields)

    def meaning(self, inputs: Collection[str], value: Tree) -> Meaning:
        """With a mistake anywhere in it, it is null: what the rest would give cannot be trusted."""
        if self.needs:
            return Meaning({VALUE: t.Mistake(self._stoppage, code=_STOPPED)})
        restored = tuple((name, t.Apply("dmn:restored", (t.Name(name),))) for name in inputs)
        body = next(_mistaken(value), None) or t.Let(restored, value)
        return Meaning({VALUE: t.Formula("", body, is_lenient=True, names=tuple(inputs))})

    def findings(self, node: Node, value: Tree, logic: Logic | None = None) -> Iterator[Diagnostic]:
        """Only warnings, as the other decisions can still be asked for."""
        place = Place(node.id, "config")
        if self.needs:
            yield place.warning(_STOPPED, self._stoppage, "Replace that part, and remove dmn.needs.")
            return
        for _, message in zip(range(_MOST_MISTAKES), mistakes_in(value), strict=False):
            yield place.warning("invalid_expression", f"{self.name} is always null. {message}", "Correct it.")
        own = [self.bare(self.name)] * isinstance(logic, FunctionBox)
        found = unbound(value, logic, {*node.inputs, *own})
        for name in (*found.sure, *found.called)[:_MOST_MISTAKES]:
            message = f"{self.name} reads {name!r}, which is none of its inputs, and gets null."
            yield place.warning("unknown_name", message, "Add an input of that name, or correct the name.")

    @property
    def _stoppage(self) -> str:
        return f"{self.name} needs {self.needs}, which Edgewise does not have."


def _mistaken(tree: Tree) -> Iterator[t.Formula]:
    pending = [tree]
    while pending:
        if not isinstance(part := pending.pop(), t.Formula):
            pending += reversed(list(t.children(part)))
        elif isinstance(part.body, t.Mistake):
            yield part


def mistakes_in(tree: Tree) -> Iterator[str]:
    for formula in _mistaken(tree):
        assert isinstance(formula.body, t.Mistake)  # noqa: S101 - that is how it was chosen
        yield located(formula.body.message, formula, formula.body.at)
