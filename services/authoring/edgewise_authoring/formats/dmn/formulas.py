"""A canvas's expressions as FEEL that reads DMN's names in place of paths."""

from collections.abc import Callable
from dataclasses import dataclass, field

from edgewise.formats.building import FreeNames
from edgewise.formats.dmn.markup import tidy
from edgewise_authoring.formats.dmn.model import Part, unsayable
from edgewise_core.language import expressions as e
from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import parse_formula, parse_tests
from edgewise_core.language.feel.rewriting import spliced
from edgewise_core.language.feel.scanner import spelt_name
from edgewise_core.language.kinds import Value, spelt
from edgewise_core.language.tables.grid import Grid
from edgewise_core.nodes.dmn import boxed as b
from edgewise_core.values.paths import Path

_DEFINING = (t.Filter, t.For, t.Quantified, t.Lambda, t.ObjectOf)
_WORTH_READING = ("input", "nodes", "state", "context", "sum")


def literal(value: Value) -> str:
    """FEEL lacks two of JSON's escapes."""
    pieces = spelt(value).split("\\\\")
    return "\\\\".join(each.replace("\\b", "\\u0008").replace("\\f", "\\u000c") for each in pieces)


@dataclass
class Formulas:
    """Those of one decision."""

    node_id: str | None
    find: Callable[[Path, str | None], tuple[Part, int]]
    """The element that a path starts at, and how many of its parts name that."""
    total: Callable[[], Part]
    """A function like `sum`, which gives 0 for an empty list."""
    names: FreeNames
    required: dict[Part, None] = field(default_factory=dict)
    aliases: dict[Part, str] = field(default_factory=dict)
    """Other names, for where a local variable or an item's field could hide an element."""

    def with_aliases(self, logic: b.Logic) -> b.Logic:
        entries = [b.Entry(name=alias, value=tidy(part.name)) for part, alias in self.aliases.items()]
        return b.ContextBox(context=entries, result=logic) if entries else logic

    def of(self, expression: e.Expression) -> str:  # noqa: PLR0911 - one for each form
        match expression:
            case e.ValueExpression(value=value):
                return literal(value)
            case e.DefaultedPathExpression(default=default) if default is not None:
                return _or_else(self._path(expression.parsed), literal(default))
            case e.PathExpression():
                return self._path(expression.parsed)
            case e.FormulaExpression(formula=source):
                return self.formula(source)
            case e.ArrayExpression(array=items):
                return f"[{', '.join(map(self._closed, items))}]"
            case e.ObjectExpression(object=fields):
                # Unlike those of a context, its fields are no names for the later ones.
                pairs = (
                    f"{{key: {literal(name)}, value: {self._closed(each)}}}" for name, each in fields.items()
                )
                if any(
                    self.find(read.path, self.node_id)[0].name in {*fields, "key"}
                    for read in expression.reads()
                ):
                    return f"context([{', '.join(pairs)}])"
                entries = (f"{literal(name)}: {self._closed(each)}" for name, each in fields.items())
                return f"{{{', '.join(entries)}}}"
        raise unsayable(f"{e.describe(expression)[:100]}", "Write it as a formula.", self.node_id)

    def _closed(self, expression: e.Expression) -> str:
        """A comment at its end must not take in what follows."""
        return f"{text}\n" if "//" in (text := self.of(expression)) else text

    def _path(self, path: Path, *, may_be_hidden: bool = False) -> str:
        part, count = self.find(path, self.node_id)
        rest = (
            f".{spelt_name(each)}" if isinstance(each, str) else f"[{each + 1}]"
            for each in path.parts[count:]
        )
        return self._name(part, may_be_hidden=may_be_hidden) + "".join(rest)

    def _name(self, part: Part, *, may_be_hidden: bool) -> str:
        self.required[part] = None
        if may_be_hidden and part not in self.aliases:
            self.aliases[part] = self.names.take(f"outer_{len(self.aliases) + 1}")
        return self.aliases[part] if may_be_hidden else tidy(part.name)

    def formula(self, source: str, *, is_test: bool = False) -> str:
        if not any(word in source for word in _WORTH_READING):
            return source
        tree, references, _ = (parse_tests if is_test else parse_formula)(source)
        parts = list(t.parts_in(tree))
        may_be_hidden = any(isinstance(each, _DEFINING) for each in parts)
        changes = [
            (spans[0][0], spans[-1][1], self._path(path, may_be_hidden=may_be_hidden))
            for path, spans in references
        ]
        changes += [
            (each.at, each.at + len("sum"), self._name(self.total(), may_be_hidden=False))
            for each in parts
            if isinstance(each, t.Apply) and each.operator == "sum" and len(each.arguments) == 1
        ]
        return spliced(source, changes)

    def table(self, grid: Grid) -> b.Logic:
        """Where no rule matches, the standard has no sum, and gives a default without a list around it."""
        if grid.aggregation and grid.outputs[1:]:
            raise unsayable("an aggregation of several columns", "Make a table for each.", self.node_id)

        def maybe(source: str | None, *, is_test: bool = False) -> str | None:
            return source and self.formula(source, is_test=is_test)

        inputs = [
            each.model_copy(
                update={"formula": maybe(each.formula), "allowed": maybe(each.allowed, is_test=True)}
            )
            for each in grid.inputs
        ]
        outputs = [
            each.model_copy(
                update={"default": maybe(each.default), "allowed": maybe(each.allowed, is_test=True)}
            )
            for each in grid.outputs
        ]
        rules = [
            each.model_copy(
                update={
                    "when": [self.formula(cell, is_test=True) for cell in each.when],
                    "then": list(map(self.formula, each.then)),
                }
            )
            for each in grid.rules
        ]
        if grid.aggregation == "sum" and outputs[0].default is None:
            outputs = [outputs[0].model_copy(update={"default": "0", "allowed": None})]
        shape = {
            "hit_policy": grid.hit_policy,
            "aggregation": grid.aggregation,
            "inputs": inputs,
            "rules": rules,
        }
        if grid.hit_policy not in b.LISTING or grid.aggregation or outputs[0].default is None:
            return b.TableBox(table=Grid.model_validate(shape | {"outputs": outputs}))
        bare = [each.model_copy(update={"default": None}) for each in outputs]
        hits = b.Entry(
            name=self.names.take("hits"),
            value=b.TableBox(table=Grid.model_validate(shape | {"outputs": bare})),
        )
        pairs = ", ".join(f"{{key: {literal(each.name)}, value: {each.default}\n}}" for each in outputs)
        default = f"context([{pairs}])" if outputs[1:] else f"{outputs[0].default}\n"
        return b.ContextBox(context=[hits], result=f"if {hits.name} = [] then [{default}] else {hits.name}")


def _or_else(value: str, default: str) -> str:
    return f"if {value} = null then {default} else {value}"
