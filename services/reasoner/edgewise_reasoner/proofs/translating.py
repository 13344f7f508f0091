"""A tree as a term. This mirrors the core's closures."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import singledispatchmethod
from typing import TypeAlias

import z3

from edgewise_core.language import tree as t
from edgewise_core.language.closures import evaluate_part
from edgewise_core.language.kinds import Value, as_json
from edgewise_core.language.operators.table import OPERATORS
from edgewise_core.language.scope import REVISION
from edgewise_core.language.tables import expansion
from edgewise_core.language.tables.firing import Firing
from edgewise_core.language.tree import Tree
from edgewise_core.values import Json
from edgewise_core.values.meter import Meter
from edgewise_core.values.paths import MISSING, Path
from edgewise_reasoner.proofs import standard
from edgewise_reasoner.proofs import values as v
from edgewise_reasoner.proofs.applying import Operators
from edgewise_reasoner.proofs.cells import Cells
from edgewise_reasoner.proofs.choices import first_of, two_of
from edgewise_reasoner.proofs.terms import Terms
from edgewise_reasoner.proofs.theory import Theory
from edgewise_reasoner.proofs.values import FALSE, TRUE, Term, choose, is_a, present, unless_absent

Read: TypeAlias = Callable[[Path], Term]

_WORDING: dict[type, str] = {
    t.For: "a loop over a list",
    t.Quantified: "some or every",
    t.Filter: "a filter or an index",
    t.RangeOf: "a range that is used as a value",
    t.Member: "a field of each item in a list",
    t.Typed: "times inside a list or a context",
    t.Formula: "a formula that defines a function",
    t.Invoke: "a call of a function that is a value",
}


@dataclass(frozen=True, slots=True)
class Known:
    """A scope in which each path that is read has a given value."""

    values: Mapping[Path, Json]
    meter: Meter
    is_binary: bool
    revision: int = REVISION
    errors: list[str] = field(default_factory=list)
    firings: list[Firing] = field(default_factory=list)

    def read(self, path: Path) -> Json:
        return self.values.get(path, MISSING)


@dataclass(slots=True)
class Load:
    """What counts against the limits of a run."""

    measured: list[Term] = field(default_factory=list)
    """The values whose size is checked."""
    worked_on: list[Term | None] = field(default_factory=list)
    """The value of each part of a formula. None is for work that has no bound."""


@dataclass(frozen=True)
class Translator:
    theory: Theory
    is_binary: bool
    read: Read
    names: Mapping[str, Term] = field(default_factory=dict)
    load: Load = field(default_factory=Load)
    formula: t.Formula | None = None

    @property
    def _terms(self) -> Terms:
        return self.theory.terms

    @property
    def _operators(self) -> Operators:
        return Operators(self.theory, self.is_binary, self.formula is not None)

    @property
    def _is_lenient(self) -> bool:
        return bool(self.formula and self.formula.is_lenient)

    def value(self, tree: Tree) -> Term:
        self.theory.keep_to_the_deadline()
        found = self._value(tree)
        if self.formula:
            self.load.worked_on.append(found)
        return standard.or_null(self._terms, found) if self._is_lenient else found

    def seeing(self, names: Mapping[str, Term]) -> "Translator":
        return replace(self, names={**self.names, **names})

    def _with_all(self, trees: Iterable[Tree], combine: Callable[[list[Term]], Term]) -> Term:
        parts = list(map(self.value, trees))
        if any(v.is_absent(part).eq(TRUE) for part in parts):
            return unless_absent(parts, v.BROKEN)
        return unless_absent(parts, combine(list(map(present, parts))))

    def decided(self, test: Term, then: Term, otherwise: Term, neither: Term = v.BROKEN) -> Term:
        if v.is_absent(test).eq(TRUE):
            return test
        found = present(test)
        if not self.formula and not is_a(found, "boolean").eq(TRUE):
            found = self._terms.call("a test that is no boolean", [found], bool, ["boolean"])
        taken = choose(v.field(found, "boolean"), then, otherwise)
        return unless_absent([test], choose(is_a(found, "boolean"), taken, neither))

    def _truth(self, is_true: Term, is_false: Term | None = None) -> Term:
        """It is null if it is neither."""
        true, false, null = map(self._terms.literal, (True, False, None))
        return choose(is_true, true, false if is_false is None else choose(is_false, false, null))

    def opaque(self, tree: Tree, names: Mapping[str, Term]) -> Term:
        """An unknown function of all that it reads."""
        parts = list(t.parts_in(tree := expansion.without_tables(tree)))
        paths = list(dict.fromkeys(part.path for part in parts if isinstance(part, t.Read)))
        seen = {name for part in parts if isinstance(part, t.Formula) for name in part.names}
        seen |= {part.name for part in parts if isinstance(part, t.Name)}
        used = sorted(seen & names.keys())

        def compute(*values: Value) -> Value:
            scope = Known(dict(zip(paths, values, strict=False)), Meter(self.theory.limits), self.is_binary)
            return evaluate_part(
                tree, self.formula, scope, dict(zip(used, values[len(paths) :], strict=True))
            )

        if self.formula or any(isinstance(part, t.Formula) for part in parts):
            self.load.worked_on.append(None)
        kinds = v.ABSENT | (v.PRESENT | {v.RICH} if self.formula else v.JSON)
        if isinstance(tree, t.Quantified):
            kinds = v.ABSENT | ({"boolean", "null"} if self._is_lenient else {"boolean"})
        detail = repr([_anonymous(tree, paths), used, self.is_binary, bool(self.formula), self._is_lenient])
        arguments = [*map(self.read, paths), *map(names.__getitem__, used)]
        what = _WORDING.get(type(tree), "a part of a formula")
        if self._is_lenient and any(isinstance(part, t.Lambda | t.Builtin) for part in parts):
            # It may give a function, which would hold on to the scope that it was computed in.
            return self._terms.never_computed(what, arguments, kinds, detail)
        return self._terms.call(what, arguments, compute, kinds, detail)

    @singledispatchmethod
    def _value(self, tree: Tree) -> Term:
        return self.opaque(tree, self.names)

    @_value.register
    def _(self, tree: t.Literal) -> Term:
        return self._terms.literal(tree.value)

    @_value.register
    def _(self, tree: t.Secret) -> Term:
        return v.make("string", v.unknown(f"secret {tree.name}", [], z3.IntSort()))

    @_value.register
    def _(self, tree: t.Read) -> Term:
        return self.read(tree.path)

    @_value.register
    def _(self, tree: t.Name) -> Term:
        return self.names.get(tree.name, v.MISSING_TERM)

    @_value.register
    def _(self, tree: t.Typed) -> Term:
        if "string" in tree.type.kinds or any(part.has_times for part in tree.type.parts):
            return self.opaque(tree, self.names)
        given, kinds = self.value(tree.value), tree.type.kinds - v.JSON
        others = v.narrowed(given, v.ABSENT | v.PRESENT - {"string"})
        return choose(is_a(given, "string"), self.theory.times.parsed(given, *kinds), others)

    @_value.register
    def _(self, tree: t.Apply) -> Term:
        if tree.operator == standard.RESTORED:
            return standard.restored(self.theory, self.value(tree.arguments[0]))
        if tree.operator == standard.CONFORMED:
            self.load.worked_on.append(given := self.value(tree.arguments[0]))
            return standard.Conforming(self, tree).conformed(given)
        if any("spend" in entry.keywords for entry in OPERATORS[tree.operator].entries):
            self.load.worked_on.append(None)
        return self._with_all(
            tree.arguments, lambda given: self._operators.apply(tree.operator, given, tree.settings)
        )

    @_value.register
    def _(self, tree: t.Calculate) -> Term:
        return self._with_all(
            [tree.operands],
            lambda given: self._operators.calculate(
                tree.operator, given[0], counts_booleans=tree.counts_booleans
            ),
        )

    @_value.register
    def _(self, tree: t.Member) -> Term:
        def member(given: list[Term]) -> Term:
            whole, found = given[0], v.BROKEN
            if f".{tree.name}" in OPERATORS:
                found = self._operators.apply(f".{tree.name}", [whole])
            if not is_a(whole, "list").eq(FALSE):
                of_each = self.opaque(t.Member(t.Name("list"), tree.name), {"list": whole})
                found = choose(is_a(whole, "list"), of_each, found)
            return choose(is_a(whole, "context", "null"), self._terms.part(whole, tree.name), found)

        return self._with_all([tree.whole], member)

    @_value.register
    def _(self, tree: t.ListOf) -> Term:
        return self._with_all(tree.items, self._list)

    def _list(self, items: Sequence[Term]) -> Term:
        terms = self._terms
        are_literal = all(map(terms.is_literal, items))
        return terms.literal(list(map(terms.value_of, items))) if are_literal else terms.array(items)

    def in_turn(self, fields: Iterable[tuple[str, Tree]], names: dict[str, Term]) -> list[Term]:
        """Adds each to the names, for the later ones to see."""
        found = []
        for name, tree in fields:
            found.append(self.value(tree))
            names[name] = present(found[-1])
        return found

    @_value.register
    def _(self, tree: t.ObjectOf) -> Term:
        names = dict(self.names)
        found = (replace(self, names=names) if tree.binds_names else self).in_turn(tree.fields, names)
        return unless_absent(found, self._terms.record({name: names[name] for name, _ in tree.fields}))

    @_value.register
    def _(self, tree: t.Let) -> Term:
        inner = replace(self, names=(names := dict(self.names)))
        return unless_absent(inner.in_turn(tree.names, names), inner.value(tree.body))

    @_value.register
    def _(self, tree: t.Assigning) -> Term:
        fields: dict[str, Term] = {}

        def read(path: Path) -> Term:
            is_assigned = path.root == "state" and path.head in fields
            return self._terms.part(fields[path.head], *path.parts[1:]) if is_assigned else self.read(path)

        return unless_absent(
            replace(self, read=read).in_turn(tree.fields, fields), self._terms.record(fields)
        )

    @_value.register
    def _(self, tree: t.Text) -> Term:
        found = self._with_all(tree.pieces, lambda pieces: joined(self._terms, pieces))
        self.load.measured.append(found)
        return found

    @_value.register
    def _(self, tree: t.If) -> Term:
        tests = [self.value(test) for test, _ in tree.branches]
        values, found = [self.value(then) for _, then in tree.branches], self.value(tree.otherwise)
        if self._is_lenient or all(is_a(test, "boolean").eq(TRUE) for test in tests):
            return first_of(self.theory, list(map(v.is_true, tests)), values, found)
        for test, then in zip(tests[::-1], values[::-1], strict=True):
            found = self.decided(test, then, found)
        return found

    @_value.register
    def _(self, tree: t.And | t.Or) -> Term:
        is_or, parts = isinstance(tree, t.Or), list(map(self.value, tree.parts))
        holds, is_denied = (v.some, v.every) if is_or else (v.every, v.some)
        if all(is_a(part, "boolean").eq(TRUE) for part in parts):
            return self._truth(holds(map(v.is_true, parts)))
        if self._is_lenient:
            return self._truth(holds(map(v.is_true, parts)), is_denied(map(v.is_false, parts)))
        found, decisive = self._terms.literal(not is_or), self._terms.literal(is_or)
        for part in reversed(parts):
            found = self.decided(part, *((decisive, found) if is_or else (found, decisive)))
        return found

    def _unlisted(self, tree: Tree) -> Term:
        """A path may be missing in a lenient formula too, where something asks for that."""
        if self.formula and self._is_lenient and t.is_path(tree):
            return replace(self, formula=replace(self.formula, is_lenient=False)).value(tree)
        return self.value(tree)

    @_value.register
    def _(self, tree: t.First) -> Term:
        first = v.MISSING_TERM
        for option in map(self._unlisted, reversed(tree.options)):
            first = choose(is_a(option, "missing"), first, v.narrowed(option, v.PRESENT | {"broken"}))
        return first

    @_value.register
    def _(self, tree: t.Exists) -> Term:
        found = self._unlisted(tree.value)
        return choose(is_a(found, "broken"), v.BROKEN, v.make("boolean", v.no(is_a(found, "missing"))))

    @_value.register
    def _(self, tree: t.Table) -> Term:
        """Its expansion, but for the matches, which are made without a tree."""
        cells = Cells(self, tree)
        matches = list(map(cells.matches, range(len(tree.rows))))
        names = {f" match {rule}": self._truth(match) for rule, match in enumerate(matches)}
        hits = [(t.Name(name), row) for name, row in zip(names, tree.rows, strict=True)]
        clashes = two_of(matches) if tree.hit_policy == "unique" else FALSE
        table = replace(tree, hit_policy="first") if tree.hit_policy == "unique" else tree
        found = self.seeing(names).value(expansion.outcome(table, hits))
        return choose(v.some([cells.is_refused_or_fails(), clashes]), v.BROKEN, found)

    @_value.register
    def _(self, tree: t.Formula) -> Term:
        names = {name: self.names[name] for name in tree.names if name in self.names}
        inside = replace(self, formula=tree, names=names)
        # A function sees names that are defined after it, so it cannot be left out by itself.
        if not _defines_a_function(tree.body):
            found = inside.value(tree.body)
        elif tree.is_lenient:
            found = standard.or_null(self._terms, inside.opaque(replace(tree, gives_json=False), names))
        else:
            return self.opaque(tree, self.names)
        if tree.is_condition:
            true, false, null = map(self._terms.literal, (True, False, None))
            return inside.decided(found, true, false, null if tree.is_lenient else v.BROKEN)
        if not tree.gives_json:
            return found
        return standard.shown(self.theory, found, self._as_json) if tree.is_lenient else self._as_json(found)

    def _as_json(self, value: Term) -> Term:
        terms, arithmetic = self._terms, self.theory.arithmetic

        def of_one(given: Term) -> Term:
            kinds = v.kinds_of(given)
            if kinds <= v.ABSENT:
                return given
            if terms.is_literal(given):
                return terms.computed(as_json, [terms.value_of(given)])
            if (parts := terms.parts_of(given)) is not None:
                made = {key: self._as_json(part) for key, part in parts.items()}
                items = [present(each) for each in made.values()]
                whole = (
                    terms.array(items)
                    if "list" in kinds
                    else terms.record(dict(zip(map(str, made), items, strict=True)))
                )
                return unless_absent(list(made.values()), whole)
            found = given
            if is_hidden := (kinds & {"other", "list", "context"} if v.RICH in kinds else kinds & {"other"}):
                written = terms.call("a result that holds times", [given], as_json, v.JSON | {"broken"})
                found = choose(is_a(given, *sorted(is_hidden)), written, found)
            if not kinds.isdisjoint(v.TEMPORAL):
                found = choose(is_a(given, *v.TEMPORAL), self.theory.times.text_of(given), found)
            if not (is_decimal := v.every([is_a(given, "number"), v.field(given, "number", 2)])).eq(FALSE):
                amount = v.amount(given)
                number = v.make("number", arithmetic.flushed(amount), arithmetic.is_whole(amount), FALSE)
                found = choose(is_decimal, number, found)
            return found

        return terms.per_branch("as JSON", [value], of_one)


def _defines_a_function(tree: Tree) -> bool:
    """A formula inside it answers for itself, and so do the tests of a DMN type."""
    if isinstance(tree, t.Formula | t.Table):
        return False
    if isinstance(tree, t.Apply) and tree.operator == standard.CONFORMED:
        return _defines_a_function(tree.arguments[0])
    return isinstance(tree, t.Lambda | t.Builtin) or any(map(_defines_a_function, t.children(tree)))


def joined(terms: Terms, texts: list[Term]) -> Term:
    """Left unknown, as the solver is slow with strings that are put together. Missing ones are left out."""

    def join(*parts: Json) -> str:
        return "".join(part for part in parts if isinstance(part, str))

    if len(texts) == 1 and is_a(texts[0], "string").eq(TRUE):
        return texts[0]
    return terms.call("text that is put together", texts, join, ["string"])


def _anonymous(tree: Tree, paths: Sequence[Path]) -> Tree:
    """Without what only shows in messages, so that a new name or layout gives the same function."""
    if isinstance(tree, t.Read):
        return t.Read(Path("", (paths.index(tree.path),)))
    plain = replace(t.with_children(tree, lambda part: _anonymous(part, paths)), at=0)
    return replace(plain, source="", place="") if isinstance(plain, t.Formula) else plain
