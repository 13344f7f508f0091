"""Trees as Python expressions, which evaluate their parts in the engine's order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import singledispatchmethod
from typing import Self

from edgewise_authoring.formats.python.source import CannotExport, Loose, call, dictionary, enclosed, literal
from edgewise_authoring.formats.python.variables import Variable, Variables
from edgewise_core.analysis.sources import Reader
from edgewise_core.language import tree as t
from edgewise_core.language.operators.table import OPERATORS
from edgewise_core.language.tree import Tree
from edgewise_core.language.types import Type
from edgewise_core.values.numbers import as_json_number

_NOTHING = Variable("MISSING", (), is_set=False)
_MOST_NESTED, _MOST_CHAINED = 8, 100
"""Python compiles only so many levels, and a decision table may have thousands of rules."""
_CANNOT_FAIL = (t.Literal, t.Let, t.If, t.ListOf, t.ObjectOf, t.And, t.Or, t.Lambda, t.Builtin, t.Exists)
"""By themselves, in a lenient formula."""


def held_in(code: str) -> Variable:
    return Variable(code, (), is_set=True)


def _is_boolean(tree: Tree) -> bool:
    if isinstance(tree, t.Apply):
        return all(each.result.kinds == {"boolean"} for each in OPERATORS[tree.operator].entries)
    if isinstance(tree, t.Formula):
        return tree.is_condition and not tree.is_lenient
    if isinstance(tree, t.Let):
        return _is_boolean(tree.body)
    return isinstance(tree, t.And | t.Or | t.Quantified | t.Exists | t.InstanceOf)


def _names_in(tree: Tree) -> set[str]:
    return {part.name for part in t.parts_in(tree) if isinstance(part, t.Name)}


def _times_of(declared: Type) -> Type:
    """With only what says where the times are."""
    if not declared.has_times:
        return Type()
    others = declared.others and _times_of(declared.others)
    fields = {
        name: each
        for name, each in declared.fields.items()
        if each.has_times or (others and others.has_times)
    }
    return Type(
        declared.kinds,
        declared.item and _times_of(declared.item),
        {name: _times_of(each) for name, each in fields.items()},
        others,
    )


def _found(variable: Variable, default: str | None = None) -> str:
    """Where there is no value, it gives the default or MISSING."""
    code, parts, is_set = variable
    if not parts and (is_set or default is None):
        return code
    return call("find", code, *map(literal, parts), default=default)


def _over(variable: Variable, outer: Variable | None) -> Variable:
    """A name that may have no value, and then means what it does further out."""
    return Variable(_found(variable, _found(outer)), (), outer.is_set) if outer else variable


@dataclass(frozen=True, slots=True)
class Reading:
    """Writes what one node reads."""

    variables: Variables
    reader: Reader
    state: str
    """The variable that holds the state as the node sees it."""
    names: Mapping[str, Variable] = field(default_factory=dict)
    literals: Mapping[str, Tree] = field(default_factory=dict)
    """Of the names that are known to stand for one."""
    pending: Mapping[str, Variable] = field(default_factory=dict)
    """The fields that a context has yet to make. A function in it sees them, once they are there."""
    looping: tuple[str, ...] = ()
    """The variables of the comprehensions around."""
    assigned: Mapping[str, Variable] = field(default_factory=dict)
    """The fields of the state that the node has already given new values."""
    formula: t.Formula | None = None

    @property
    def _is_lenient(self) -> bool:
        return bool(self.formula and self.formula.is_lenient)

    def value(self, tree: Tree) -> str:
        code: str = self._code(tree)
        is_guarded = self._is_lenient and not isinstance(tree, _CANNOT_FAIL) and not code.isidentifier()
        return call("or_null", f"lambda: {code}") if is_guarded else code

    def test(self, tree: Tree) -> str:
        """Gives true or false."""
        code = self.value(tree)
        if self._is_lenient:
            return (
                Loose(f"{enclosed(code)} is True")
                if not isinstance(tree, t.Literal)
                else repr(tree.value is True)
            )
        return code if self.formula is None or _is_boolean(tree) else call("as_truth", code)

    def seeing(self, names: Mapping[str, Variable], literals: Mapping[str, Tree] | None = None) -> Self:
        known = {name: each for name, each in self.literals.items() if name not in names}
        return replace(
            self, names={**self.names, **names}, literals={**known, **(literals or {})}, pending={}
        )

    def _all(self, trees: Iterable[Tree]) -> list[str]:
        return [self.value(tree) for tree in trees]

    def _locals(self, names: Iterable[str]) -> dict[str, Variable]:
        return {name: held_in(self.variables.local(name)) for name in names}

    def _variable(self, tree: t.Read | t.Name) -> Variable:
        if isinstance(tree, t.Name):
            return self.names.get(tree.name, _NOTHING)
        path = tree.path
        if path.root != "state":
            return self.variables.locate(path, self.reader)
        if held := self.assigned.get(path.head):
            return held._replace(parts=path.parts[1:])
        return Variable(call(f"{self.state}.get", literal(path.head)), path.parts[1:], is_set=False)

    @singledispatchmethod
    def _code(self, tree: Tree) -> str:
        raise CannotExport(f"Its {type(tree).__name__} has no form in Python")

    @_code.register
    def _(self, tree: t.Literal) -> str:
        if self.formula and type(tree.value) is Decimal:  # it reads better as JSON has it
            plain = as_json_number(tree.value)
            if type(plain) is float or not self.variables.is_binary:  # there, a Decimal is no integer
                return literal(plain)
        return literal(tree.value)

    @_code.register
    def _(self, tree: t.Secret) -> str:
        return call("Secret", literal(tree.name))

    @_code.register
    def _(self, tree: t.Mistake) -> str:
        return call("mistaken", literal(tree.message), literal(tree.code))

    @_code.register
    def _(self, tree: t.Read | t.Name) -> str:
        code, parts, is_set = self._variable(tree)
        if isinstance(tree, t.Read) and tree.path.root == "state" and not (parts or is_set):
            return f"{self.state}[{literal(tree.path.head)}]"
        return code if is_set and not parts else call("read", code, *map(literal, parts))

    @_code.register
    def _(self, tree: t.Typed) -> str:
        return call("with_times", self.value(tree.value), self.variables.constants.type(_times_of(tree.type)))

    @_code.register
    def _(self, tree: t.Apply) -> str:
        match tree:  # two that are everywhere, and read better as what they come to
            case t.Apply("not", (negand,)) if _is_boolean(negand) and not self._is_lenient:
                return Loose(f"not {enclosed(self.value(negand))}")
            case t.Apply("form:print", (printed,), {"spec": None, "is_optional": False}):
                return call("as_text", self.value(printed))
        constants = self.variables.constants
        known = [
            self.literals.get(each.name, each) if isinstance(each, t.Name) else each
            for each in tree.arguments
        ]
        constants.note_pattern(tree.operator, known, tree.settings)
        function = constants.operator(tree.operator, is_binary=self.variables.is_binary)
        return call(
            function,
            *self._all(tree.arguments),
            *(f"{name}={literal(each)}" for name, each in tree.settings.items()),
        )

    @_code.register
    def _(self, tree: t.Builtin) -> str:
        self.variables.constants.note_pattern(tree.name, None, {})
        return call(
            "Function", self.variables.constants.operator(tree.name, is_binary=self.variables.is_binary)
        )

    @_code.register
    def _(self, tree: t.Calculate) -> str:
        self.variables.constants.need(f"calculation:{tree.operator}")
        return call(
            "calculation_of",
            literal(tree.operator),
            self.value(tree.operands),
            counts_booleans="True" if tree.counts_booleans else None,
            is_binary="True" if self.variables.is_binary else None,
        )

    @_code.register
    def _(self, tree: t.Member) -> str:
        if f".{tree.name}" in OPERATORS:
            self.variables.constants.need(f".{tree.name}")
        return call(
            "field_of",
            self.value(tree.whole),
            literal(tree.name),
            is_lenient="True" if self._is_lenient else None,
        )

    @_code.register
    def _(self, tree: t.ListOf) -> str:
        return f"[{', '.join(self._all(tree.items))}]"

    @_code.register
    def _(self, tree: t.ObjectOf) -> str:
        own = [name for name, _ in tree.fields]
        if not tree.binds_names or _names_in(tree).isdisjoint(own):
            return dictionary((name, self.value(value)) for name, value in tree.fields)
        made, inner, fields = self.variables.local("made"), self.seeing({}), []
        pending = {name: Variable(made, (name,), is_set=False) for name in own}
        for name, value in tree.fields:
            fields.append(f"({literal(name)}, lambda {made}: {replace(inner, pending=pending).value(value)})")
            inner = inner.seeing({name: held_in(f"{made}[{literal(name)}]")})
            pending.pop(name, None)
        return call("made_in_turn", *fields)

    @_code.register
    def _(self, tree: t.Assigning) -> str:
        if not tree.fields[1:]:
            return self.value(t.ObjectOf(tree.fields))
        made, assigned, fields = self.variables.local("made"), dict(self.assigned), []
        for name, value in tree.fields:
            fields.append(
                f"({literal(name)}, lambda {made}: {replace(self, assigned=assigned).value(value)})"
            )
            assigned[name] = held_in(f"{made}[{literal(name)}]")
        return call("made_in_turn", *fields)

    @_code.register
    def _(self, tree: t.Text) -> str:
        pieces = self._all(tree.pieces) or ['""']
        return f'"".join([{", ".join(pieces)}])' if pieces[1:] else pieces[0]

    @_code.register
    def _(self, tree: t.RangeOf) -> str:
        shape = tree.start_included, tree.end_included, tree.sign
        return call("new_range", *self._all((tree.start, tree.end)), *map(literal, shape))

    @_code.register
    def _(self, tree: t.Span) -> str:
        return call("counted_from", *self._all((tree.start, tree.end)))

    @_code.register
    def _(self, tree: t.If) -> str:
        if len(tree.branches) > _MOST_CHAINED:
            pairs = (
                f"(lambda: {self.test(test)}, lambda: {self.value(then)})" for test, then in tree.branches
            )
            return call("chosen_from", f"[{', '.join(pairs)}]", f"lambda: {self.value(tree.otherwise)}")
        cases = (
            f"{enclosed(self.value(then))} if {enclosed(self.test(test))} else "
            for test, then in tree.branches
        )
        return Loose("".join(cases) + self.value(tree.otherwise))

    @_code.register
    def _(self, tree: t.And | t.Or) -> str:
        is_or = isinstance(tree, t.Or)
        if self._is_lenient:
            tests = ", ".join(f"lambda: {code}" for code in self._all(tree.parts))
            return call("three_valued", f"[{tests}]", stops_at=repr(is_or))
        parts = [self.test(part) for part in tree.parts] or [repr(not is_or)]
        return Loose((" or " if is_or else " and ").join(map(enclosed, parts))) if parts[1:] else parts[0]

    def _tolerated(self, tree: Tree) -> str:
        """For what may well be missing: in a lenient formula too, that is no error."""
        is_path = all(isinstance(part, t.Read | t.Name | t.Member | t.Typed) for part in t.parts_in(tree))
        strict = replace(self, formula=None) if is_path else self
        return f"lambda: {strict.value(tree)}"

    @_code.register
    def _(self, tree: t.First) -> str:
        match tree.options:
            case (t.Read() | t.Name() as first, t.Literal(value=default)):
                return _found(self._variable(first), literal(default))
        return call("first_of", *map(self._tolerated, tree.options))

    @_code.register
    def _(self, tree: t.Exists) -> str:
        return call("has_a_value", self._tolerated(tree.value))

    @_code.register
    def _(self, tree: t.Let) -> str:
        if not tree.names:
            return self.value(tree.body)
        if len(tree.names) > _MOST_NESTED:
            return self._flat(tree)
        (name, value), *later = tree.names
        if isinstance(value, t.Name) and (held := self._variable(value)).is_set and not held.parts:
            return self.seeing({name: held}).value(t.Let(tuple(later), tree.body))
        own = self._locals([name])
        body = self.seeing(own).value(t.Let(tuple(later), tree.body))
        return f"(lambda {own[name].code}: {body})({self.seeing({}).value(value)})"

    def _flat(self, tree: t.Let) -> str:
        made, names, fields = self.variables.local("made"), dict(self.names), []
        inner = replace(self, names=names, literals={}, pending={})
        for key, (name, value) in enumerate((*tree.names, ("", tree.body))):
            fields.append(f"({key}, lambda {made}: {inner.value(value)})")
            names[name] = held_in(f"{made}[{key}]")
        return f"{call('made_in_turn', *fields)}[{len(tree.names)}]"

    def _loops(self, loops: Sequence[tuple[str, Tree]]) -> tuple[str, "Reading"]:
        """The clauses of a comprehension, and how its body reads."""
        clauses, inner = [], self
        for name, over in loops:
            items, own = inner.value(over), self._locals([name])
            if not isinstance(over, t.Span | t.ListOf):
                items = call("as_list", items)
            elif self._is_lenient and isinstance(over, t.Span):
                items = inner._code(over)
            clauses.append(f"for {own[name].code} in {items}")
            inner = replace(inner.seeing(own), looping=(*inner.looping, own[name].code))
        return " ".join(clauses), inner

    @_code.register
    def _(self, tree: t.For) -> str:
        clauses, inner = self._loops(tree.loops)
        clauses += f" if {enclosed(inner.test(tree.where))}" if tree.where else ""
        if not (tree.sees_partial and "partial" in _names_in(tree.body)):
            return f"[{enclosed(inner.value(tree.body))} {clauses}]"
        own = self._locals(["partial"])
        return f"with_partial((lambda {own['partial'].code}: {inner.seeing(own).value(tree.body)}) {clauses})"

    @_code.register
    def _(self, tree: t.Quantified) -> str:
        clauses, inner = self._loops(tree.loops)
        if self._is_lenient:
            return call(
                "three_valued",
                f"((lambda: {inner.value(tree.test)}) {clauses})",
                stops_at=repr(not tree.is_every),
            )
        return f"{'all' if tree.is_every else 'any'}({enclosed(inner.test(tree.test))} {clauses})"

    @_code.register
    def _(self, tree: t.Filter) -> str:
        items, item = self.value(tree.items), self.variables.local("item")
        names = {
            name: _over(Variable(item, (name,), is_set=False), self.names.get(name)) for name in tree.names
        }
        itself = Variable(call("item_itself", item) if "item" in names else item, (), not tree.may_be_index)
        names["item"] = _over(itself, self.names.get("item"))
        return call(
            "filtered_by",
            items,
            f"lambda {item}: {self.seeing(names).value(tree.test)}",
            may_be_index="True" if tree.may_be_index else None,
            is_lenient="True" if self._is_lenient else None,
        )

    @_code.register
    def _(self, tree: t.Lambda) -> str:
        listed = [self.variables.local(name) for name, _ in tree.parameters]
        own = {name: held_in(code) for (name, _), code in zip(tree.parameters, listed, strict=True)}
        later = {name: _over(each, self.names.get(name)) for name, each in self.pending.items()}
        body = replace(self.seeing(later | own), looping=()).value(tree.body)
        parameters = (
            f"({literal(name)}, {self.variables.constants.type(wanted) if wanted.kinds else None})"
            for name, wanted in tree.parameters
        )
        code = call("new_function", f"lambda {', '.join(listed)}: {body}", *parameters)
        # Python would give it the values of the last round.
        return (
            f"(lambda {', '.join(self.looping)}: {code})({', '.join(self.looping)})" if self.looping else code
        )

    @_code.register
    def _(self, tree: t.Invoke) -> str:
        names = [literal(list(tree.names))] if tree.names else []
        return call(
            "result_of", self.value(tree.function), f"[{', '.join(self._all(tree.arguments))}]", *names
        )

    @_code.register
    def _(self, tree: t.InstanceOf) -> str:
        return call("is_instance", self.value(tree.value), self.variables.constants.type(tree.type))

    @_code.register
    def _(self, tree: t.Formula) -> str:
        names = {name: self.names[name] for name in tree.names if name in self.names}
        inside = replace(self, names=names, literals={}, pending={}, formula=tree)
        if tree.is_lenient:
            body = t.And((tree.body,)) if tree.is_condition else tree.body
            code = inside.value(body)
            return call(
                "or_null", f"lambda: {call('as_json', code, names_zones='True') if tree.gives_json else code}"
            )
        if tree.is_condition or _is_boolean(tree.body):
            return inside.test(tree.body)
        return call("as_json", inside.value(tree.body)) if tree.gives_json else inside.value(tree.body)
