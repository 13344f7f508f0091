"""From boxed expressions to trees."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, assert_never

from edgewise_core.language import tree as t
from edgewise_core.language.feel.lowering import builtin_call
from edgewise_core.language.feel.parser import SUBJECT, Vocabulary, parse_formula, parse_tests
from edgewise_core.language.feel.scanner import FormulaError
from edgewise_core.language.tables.grid import Grid, lower_table
from edgewise_core.language.tree import Tree
from edgewise_core.language.types import ANY
from edgewise_core.nodes.dmn import boxed as b
from edgewise_core.nodes.dmn.items import Item, needed_by, structures

STANDARD = Vocabulary(roots=(), is_closed=False, is_standard=True)


def free_names(tree: Tree) -> list[str]:
    """Those that its formulas read, whether or not a box around them defines them."""
    names = (name for part in t.parts_in(tree) if isinstance(part, t.Formula) for name in part.names)
    return list(dict.fromkeys(names))


def unless_refused(given: Mapping[str, Tree], body: Tree) -> Tree:
    """A function's body, given each argument as its type makes it. One that does not conform gives null."""
    for name, conformed in reversed(list(given.items())):
        if conformed != t.Name(name):
            was_given, is_null = (t.Apply(sign, (t.Name(name), t.NULL)) for sign in ("!=", "="))
            refused = t.And((t.Name(" given"), is_null))
            body = t.Let(((" given", was_given), (name, conformed)), t.If(((refused, t.NULL),), body))
    return body


@dataclass(frozen=True, slots=True)
class Lowering:
    """Its trees belong inside a lenient formula."""

    types: Mapping[str, Item]
    vocabulary: Vocabulary

    @classmethod
    def of(cls, types: Mapping[str, Item], names: Iterable[str], fields: Sequence[str] = ()) -> Self:
        return cls(types, replace(STANDARD, names=tuple(names), fields=fields, types=structures(types)))

    def seeing(self, *names: str) -> Self:
        return replace(self, vocabulary=replace(self.vocabulary, names=(*self.vocabulary.names, *names)))

    def conformed(self, value: Tree, wanted: str | None, *, is_input: bool = False) -> Tree:
        if wanted in (None, "Any"):
            return value
        types = needed_by([wanted], self.types)
        texts = dict.fromkeys(part.allowed for item in types.values() for part in item.parts())
        tests = tuple(
            (text, t.Lambda(((SUBJECT, ANY),), self.formula(text, is_test=True))) for text in texts if text
        )
        stated = {name: item.model_dump() for name, item in types.items()}
        return t.Apply(
            "dmn:conformed",
            (value, t.ObjectOf(tests)),
            {"wanted": wanted, "types": stated, "is_input": is_input},
        )

    def formula(self, source: str, *, is_test: bool = False) -> Tree:
        try:
            tree, _, names = (parse_tests if is_test else parse_formula)(source, self.vocabulary)
        except FormulaError as error:
            tree, names = t.Mistake(str(error), "Correct it.", at=error.at), ()
        return t.Formula(source, tree, is_lenient=True, names=names, gives_json=False)

    def table(self, grid: Grid) -> t.Table:
        return lower_table(grid, self.vocabulary, is_lenient=True)

    def lowered(self, logic: b.Logic) -> Tree:
        if isinstance(logic, str):
            return self.formula(logic)
        return self.conformed(self._unchecked(logic), logic.type)

    def named(self, name: str, logic: b.Logic, wanted: str | None) -> Tree:
        """The value for a name. If it is a function, it may call itself."""
        is_written = isinstance(logic, str) and logic.lstrip().startswith("function")
        value = (self.seeing(name) if is_written or isinstance(logic, b.FunctionBox) else self).lowered(logic)
        if isinstance(value, t.Formula) and isinstance(function := value.body, t.Lambda):
            # A formula takes its names when it starts, which is too early to see this one.
            names = (*value.names, *(parameter for parameter, _ in function.parameters))
            value = replace(function, body=replace(value, body=function.body, names=names))
        return self.conformed(value, wanted)

    def _unchecked(self, box: b.Logic) -> Tree:  # noqa: C901, PLR0911, PLR0912 - one for each kind of box
        match box:
            case str():
                return self.formula(box)
            case b.LiteralBox():
                return self.formula(box.text)
            case b.TableBox():
                return self.table(box.table)
            case b.ContextBox():
                return self._context(box)
            case b.ListBox():
                return t.ListOf(tuple(map(self.lowered, box.items)))
            case b.RelationBox():
                return t.ListOf(tuple(self._row(box.columns, row) for row in box.rows))
            case b.FunctionBox():
                return self._function(box)
            case b.InvocationBox():
                return self._invocation(box)
            case b.ConditionalBox():
                checked, test = _truths(t.ListOf((self.lowered(box.if_),))), t.Name(" test")
                branches = (
                    (_is_null(test), t.NULL),
                    (_equals(test, t.ListOf((t.TRUE,))), self.lowered(box.then)),
                )
                return t.Let(((test.name, checked),), t.If(branches, self.lowered(box.else_)))
            case b.FilterBox():
                return self._filter(box)
            case b.ForBox():
                return self._each(box, box.return_)
            case b.SomeBox():
                return t.Apply("any", (_truths(self._each(box, box.some)),))
            case b.EveryBox():
                return t.Apply("all", (_truths(self._each(box, box.every)),))
        assert_never(box)

    def _context(self, box: b.ContextBox) -> Tree:
        fields, inner = [], self
        for entry in box.context:
            fields.append((entry.name, inner.named(entry.name, entry.value, entry.type)))
            inner = inner.seeing(entry.name)
        if box.result is None:
            return t.ObjectOf(tuple(fields), binds_names=True)
        return t.Member(
            t.ObjectOf((*fields, (" result", inner.lowered(box.result))), binds_names=True), " result"
        )

    def _row(self, columns: Sequence[b.Variable], cells: Sequence[b.Logic]) -> Tree:
        if len(cells) != len(columns):
            return t.Mistake(f"A row of a relation has {len(cells)} cells for {len(columns)} columns.")
        pairs = zip(columns, cells, strict=True)
        return t.ObjectOf(
            tuple((each.name, self.conformed(self.lowered(cell), each.type)) for each, cell in pairs)
        )

    def _function(self, box: b.FunctionBox) -> Tree:
        names = [each.name for each in box.parameters]
        given = {each.name: self.conformed(t.Name(each.name), each.type) for each in box.parameters}
        body = self.conformed(self.seeing(*names).lowered(box.body), box.returns)
        return t.Lambda(tuple((name, ANY) for name in names), unless_refused(given, body))

    def _invocation(self, box: b.InvocationBox) -> Tree:
        names = tuple(each.name for each in box.arguments)
        values = tuple(self.conformed(self.lowered(each.value), each.type) for each in box.arguments)
        called = self.lowered(box.call)
        if isinstance(called, t.Formula) and isinstance(called.body, t.Builtin):
            return builtin_call(called.body.name, values, names, 0)
        return t.Invoke(called, values, names)

    def _filter(self, box: b.FilterBox) -> Tree:
        test, item = self.seeing("item").lowered(box.match), t.Name("item")
        outside = {name: t.Name(name) for name in self.vocabulary.names}
        fields = tuple(
            (name, t.Apply("dmn:field", (item, outside.get(name, t.NULL)), {"name": name}))
            for name in free_names(test)
            if name not in ("item", SUBJECT)
        )
        pairs = t.For((("item", self.lowered(box.filter)),), t.ListOf((item, t.Let(fields, test))))
        return t.Apply("dmn:kept", (pairs,))

    def _each(self, box: b.IteratorBox, logic: b.Logic) -> Tree:
        body = self.seeing(box.each, "partial").lowered(logic)
        return t.For(((box.each, self.lowered(box.in_)),), body, sees_partial="partial" in free_names(body))


def _truths(tests: Tree) -> Tree:
    return t.Apply("dmn:truths", (tests,))


def _equals(one: Tree, other: Tree) -> Tree:
    return t.Apply("=", (one, other))


def _is_null(value: Tree) -> Tree:
    return _equals(value, t.NULL)
