"""Works out a formula's type, and finds the mistakes that show without running it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import singledispatchmethod
from itertools import islice
from typing import NamedTuple

from edgewise_core.language import tree as t
from edgewise_core.language.feel.lowering import STARTED_AT, function_names
from edgewise_core.language.kinds import kind_of
from edgewise_core.language.operators.table import ITEM, OPERATORS, Entry
from edgewise_core.language.resolving import TypeAt, declared_type
from edgewise_core.language.tree import Tree
from edgewise_core.language.types import ANY, DURATIONS, Type, list_of, of_kind, union
from edgewise_core.values import NodeFailure
from edgewise_core.values.paths import Path

BOOLEAN, NUMBER = of_kind("boolean"), of_kind("number")
ORDERED = ("number", "string", "date", "time", "date and time", *DURATIONS)
_OF_A_LITERAL = (
    "date",
    "time",
    "date and time",
    "duration",
    "range",
    "number",
    "matches",
    "replace",
    "split",
)
"""Functions that read a text, which is checked at once if it is written out."""
_FROM_TEXT = ("date", "time", "date and time", "number")
_FUNCTIONS_ELSEWHERE = {
    "round": "round half up",
    "ceil": "ceiling",
    "avg": "mean",
    "average": "mean",
    "len": "count",
    "size": "count",
    "mod": "modulo",
    "ln": "log",
    "coalesce": "get or else",
}
"""By the name that other languages have for it, FEEL's function."""
_DEEPEST_TYPE = 32
_LARGEST_TYPE = 2000
"""Types share parts, so a short formula could describe one that takes ages to go through."""

Names = Mapping[str, Type]


class Fault(NamedTuple):
    code: str
    message: str
    remedy: str
    at: int


def did_you_mean(name: str, known: Iterable[str], most: int = 50) -> str:
    """The start of a remedy, or nothing. It looks at few names, as a canvas may have thousands of typos."""
    options = {other[:64].lower(): other for other in islice(known, most)}
    close = get_close_matches(name[:64].lower(), options, n=1)
    return f"Did you mean {options[close[0]][:64]!r}? " if close else ""


def check(formula: t.Formula, type_at: TypeAt, names: Names | None = None) -> tuple[Type, list[Fault]]:
    """The formula has been resolved. Whether its paths exist is not looked at here."""
    checker = _Checker(type_at)
    found = (
        checker.test(formula.body, names or {})
        if formula.is_condition
        else checker.type_of(formula.body, names or {})
    )
    if found.kinds and found.kinds <= {"range", "function"}:
        checker.mismatch(formula.body, f"The result is a {found}, which JSON cannot hold.")
    return found, sorted(set(checker.faults), key=lambda fault: (fault.at, fault))


@dataclass
class _Checker:
    type_at: TypeAt
    faults: list[Fault] = field(default_factory=list)
    _open_filters: int = 0
    """Around this place, the filters over items whose fields are not known."""

    def mismatch(self, tree: Tree, message: str, remedy: str = "Change the value or the operator.") -> Type:
        self.faults.append(Fault("type_mismatch", message, remedy, tree.at))
        return ANY

    def _unknown(self, tree: Tree, message: str, remedy: str) -> Type:
        self.faults.append(Fault("unknown_name", message, remedy, tree.at))
        return ANY

    def test(self, tree: Tree, names: Names) -> Type:
        if not (found := self.type_of(tree, names)).may_be("boolean"):
            self.mismatch(
                tree, f"True or false is needed, but this is a {found}.", "Compare it with something."
            )
        return BOOLEAN

    def type_of(self, tree: Tree, names: Names) -> Type:
        found: Type = self._type_of(tree, names)
        return (
            found
            if found.size <= _LARGEST_TYPE and found.depth <= _DEEPEST_TYPE
            else Type(found.kinds, others=ANY)
        )

    @singledispatchmethod
    def _type_of(self, tree: Tree, _names: Names) -> Type:
        raise NotImplementedError(type(tree))

    @_type_of.register
    def _(self, tree: t.Literal, _names: Names) -> Type:
        return of_kind(kind_of(tree.value))

    @_type_of.register
    def _(self, tree: t.Read, _names: Names) -> Type:
        return of_kind("string") if tree.path == STARTED_AT else declared_type(tree.path, self.type_at)

    @_type_of.register
    def _(self, tree: t.Typed, _names: Names) -> Type:
        return tree.type

    @_type_of.register
    def _(self, tree: t.Mistake, _names: Names) -> Type:
        self.faults.append(Fault("invalid_expression", tree.message, tree.remedy or "Correct it.", tree.at))
        return ANY

    @_type_of.register
    def _(self, tree: t.Name, names: Names) -> Type:
        if tree.name in names or self._open_filters:
            return names.get(tree.name, ANY)
        inputs = self.type_at(Path("input", ())).fields
        known = [*(name for name in names if not name.startswith(" ")), "input", "state", "nodes", "context"]
        hint = did_you_mean(tree.name, [*known, "true", "false", "null"])
        hint = hint or did_you_mean(tree.name, inputs).replace("mean '", "mean 'input.")
        remedy = f"{hint}A value is read as input.name, and text stands in double quotation marks."
        remedy = "Write not(…), with brackets." if tree.name.startswith("not ") else remedy
        return self._unknown(tree, f"Nothing is called {tree.name!r}.", remedy)

    @_type_of.register
    def _(self, tree: t.Member, names: Names) -> Type:
        return self._member(tree, self.type_of(tree.whole, names))

    def _member(self, tree: t.Member, whole: Type) -> Type:
        if not whole.kinds:
            return ANY
        if whole.is_only("list"):
            return list_of(self._member(tree, whole.item or ANY))
        if whole.may_be("list"):
            return ANY
        if whole.may_be("context"):
            listed = ", ".join(islice(whole.fields, 20))
            hint = f"{did_you_mean(tree.name, whole.fields)}Its fields are: {listed}."
            return whole.of_field(tree.name) or self._unknown(tree, f"There is no field {tree.name!r}.", hint)
        own = {
            name[1:]: entry.result
            for name, operator in OPERATORS.items()
            if name.startswith(".")
            for entry in operator.entries
            if whole.may_be(*entry.parameters[0].type.kinds)
        }
        hint = f"{did_you_mean(tree.name, own)}It has: {', '.join(own) or 'nothing'}."
        return own.get(tree.name) or self._unknown(tree, f"A {whole} has no {tree.name!r}.", hint)

    @_type_of.register
    def _(self, tree: t.Apply, names: Names) -> Type:
        given = [self.type_of(argument, names) for argument in tree.arguments]
        if tree.operator in ("=", "!=", "<", "<=", ">", ">=", "(in)"):
            self._comparison(tree, *given)
            return BOOLEAN
        operator = OPERATORS[tree.operator]
        for converts in (False, True) if operator.is_function else (False,):
            if results := [found for entry in operator.entries if (found := _result(entry, given, converts))]:
                return self._tried(tree) or union(results)
        subject = operator.name.strip("()")
        return self.mismatch(tree, f"{subject} {operator.misuse(list(map(str, given)))}.", _converting(given))

    def _tried(self, tree: t.Apply) -> Type | None:
        values = [each.value for each in tree.arguments if isinstance(each, t.Literal)]
        is_pattern = tree.operator in ("matches", "replace", "split") and isinstance(
            tree.arguments[1], t.Literal
        )
        if is_pattern:
            values = ["", *(each.value for each in tree.arguments[1:] if isinstance(each, t.Literal))]
        if tree.operator not in _OF_A_LITERAL or len(values) < len(tree.arguments):
            return None
        try:
            return of_kind(kind_of(OPERATORS[tree.operator](*values)))
        except NodeFailure as failure:
            self.faults.append(Fault("invalid_expression", failure.message, "Correct it.", tree.at))
        return None

    def _comparison(self, tree: t.Apply, left: Type, right: Type) -> None:
        sign, (one, other) = tree.operator, tree.arguments
        if sign == "(in)" and right.may_be("list", "range") and right.kinds:
            right = ANY if left.may_be("list") and left.kinds else right.item or ANY
            right = ANY if right.may_be("range") else right
        kinds = [side.kinds - {"null"} for side in (left, right)]
        if sign in ("<", "<=", ">", ">="):
            for side in (side for side in (left, right) if not side.may_be(*ORDERED)):
                self.mismatch(tree, f"{sign} is applied to a {side}, which has no order.")
                return
        if all(kinds) and kinds[0].isdisjoint(kinds[1]):
            self.mismatch(tree, f"A {left} is compared with a {right}.", _converting([left, right]))
        elif sign in ("=", "!=", "(in)"):
            self._choices(left, other)
            self._choices(right, one)

    def _choices(self, known: Type, written: Tree) -> None:
        for part in written.items if isinstance(written, t.ListOf) else [written]:
            is_text = isinstance(part, t.Literal) and isinstance(part.value, str)
            if known.choices and isinstance(part, t.Literal) and is_text and part.value not in known.choices:
                remedy = (
                    f"{did_you_mean(part.value, known.choices)}It can be: {', '.join(known.choices[:20])}."
                )
                self.mismatch(part, f"The value is never {part.value[:60]!r}.", remedy)

    @_type_of.register
    def _(self, tree: t.ListOf, names: Names) -> Type:
        return list_of(union([self.type_of(item, names) for item in tree.items]))

    @_type_of.register
    def _(self, tree: t.ObjectOf, names: Names) -> Type:
        inner, fields = dict(names), {}
        for name, value in tree.fields:
            if isinstance(value, t.Lambda):
                inner[name] = of_kind("function")
            inner[name] = fields[name] = self.type_of(value, inner)
        return Type(frozenset({"context"}), fields=fields)

    @_type_of.register
    def _(self, tree: t.RangeOf, names: Names) -> Type:
        ends = [self.type_of(end, names) for end in (tree.start, tree.end)]
        if tree.sign is None:
            self._comparison(t.Apply("<=", (tree.start, tree.end), at=tree.at), *ends)
        return Type(frozenset({"range"}), union(ends))

    @_type_of.register
    def _(self, tree: t.If, names: Names) -> Type:
        for test, _ in tree.branches:
            self.test(test, names)
        return union(
            [self.type_of(value, names) for value in (*(then for _, then in tree.branches), tree.otherwise)]
        )

    @_type_of.register
    def _(self, tree: t.And | t.Or, names: Names) -> Type:
        for part in tree.parts:
            self.test(part, names)
        return BOOLEAN

    @_type_of.register
    def _(self, tree: t.First, names: Names) -> Type:
        return union([self.type_of(option, names) for option in tree.options])

    @_type_of.register
    def _(self, tree: t.Exists | t.InstanceOf, names: Names) -> Type:
        self.type_of(tree.value, names)
        return BOOLEAN

    @_type_of.register
    def _(self, tree: t.Let, names: Names) -> Type:
        inner = dict(names)
        for name, value in tree.names:
            inner[name] = self.type_of(value, inner)
        return self.type_of(tree.body, inner)

    @_type_of.register
    def _(self, tree: t.Span, names: Names) -> Type:
        ends = [self.type_of(end, names) for end in (tree.start, tree.end)]
        if not any(all(end.may_be(kind) for end in ends) for kind in ("number", "date")):
            return self.mismatch(tree, "A loop counts between two whole numbers or two dates.")
        return list_of(next((end for end in ends if end.kinds), ANY))

    def _in_loops(self, loops: Sequence[tuple[str, Tree]], names: Names) -> dict[str, Type]:
        inner = dict(names)
        for name, over in loops:
            inner[name] = self._item(over, self.type_of(over, inner))
        return inner

    def _item(self, tree: Tree, items: Type) -> Type:
        if items.is_only("range"):
            return self.mismatch(
                tree, "A list is needed, but this is a range.", "To count, write 1..5 without brackets."
            )
        return items.item or ANY if items.is_only("list") else ANY if items.may_be("list") else items

    @_type_of.register
    def _(self, tree: t.For, names: Names) -> Type:
        return list_of(self.type_of(tree.body, self._in_loops(tree.loops, names) | {"partial": list_of(ANY)}))

    @_type_of.register
    def _(self, tree: t.Quantified, names: Names) -> Type:
        return self.test(tree.test, self._in_loops(tree.loops, names))

    @_type_of.register
    def _(self, tree: t.Filter, names: Names) -> Type:
        item = self._item(tree.items, self.type_of(tree.items, names))
        is_open = item.may_be("context") and item.of_field("") is not None
        # Where the fields are not known, any name may be one, and hide a variable of another type.
        inner = (
            {name: ANY if is_open else known for name, known in names.items()}
            if not tree.may_be_index
            else names
        )
        self._open_filters += is_open
        found = self.type_of(tree.test, {**inner, "item": item, **({} if tree.may_be_index else item.fields)})
        self._open_filters -= is_open
        if tree.may_be_index and found.may_be("number"):
            if tree.test == t.Literal(0):  # beside `!= null`, nothing would ever show it
                self.mismatch(tree.test, "No list has an item 0.", "The first is [1], and the last [-1].")
            return item if found.kinds else ANY
        if not found.may_be("boolean"):
            message = f"A filter needs true or false, or a position, but this is a {found}."
            self.mismatch(tree.test, message, "Compare it with something. A field is read as x.`any name`.")
        return list_of(item)

    @_type_of.register
    def _(self, tree: t.Lambda, names: Names) -> Type:
        self.type_of(tree.body, {**names, **dict(tree.parameters)})
        return of_kind("function")

    @_type_of.register
    def _(self, _tree: t.Builtin, _names: Names) -> Type:
        return of_kind("function")

    @_type_of.register
    def _(self, tree: t.Invoke, names: Names) -> Type:
        for argument in tree.arguments:
            self.type_of(argument, names)
        if isinstance(called := tree.function, t.Name) and called.name not in names:
            meant = _FUNCTIONS_ELSEWHERE.get(called.name.lower(), called.name)
            hint = did_you_mean(meant, function_names(), most=200)
            return self._unknown(
                called, f"There is no function {called.name!r}.", f"{hint}The docs list them all."
            )
        if not (found := self.type_of(called, names)).may_be("function"):
            return self.mismatch(tree, f"A {found} is called, as if it were a function.")
        return ANY


def _converting(given: Sequence[Type]) -> str:
    if any(each.is_only("string") for each in given):
        for kind in (kind for kind in _FROM_TEXT if any(each.is_only(kind) for each in given)):
            return f"Nothing is converted unasked. Use {kind}(…) or string(…), or declare its type or format."
    return "Change the value or the operator."


def _may_suit(given: Type, wanted: Type) -> bool:
    if not wanted.kinds or not given.kinds:
        return True
    shared = given.kinds & wanted.kinds
    return bool(shared) and (shared != {"list"} or _may_suit(given.item or ANY, wanted.item or ANY))


def _result(entry: Entry, given: Sequence[Type], converts: bool) -> Type | None:
    """None if the entry cannot take these."""
    if converts and entry.gathers and given[1:]:
        if not all(_may_suit(each, entry.parameters[0].type.item or ANY) for each in given):
            return None
        given = [list_of(union(given))]
    if (parameters := entry.parameters_for(len(given))) is None:
        return None
    items = []
    for parameter, argument in zip(parameters, given, strict=True):
        wanted, found = parameter.type, argument
        if converts and not _may_suit(found, replace(wanted, item=None)):
            found = (
                list_of(found)
                if wanted.may_be("list")
                else found.item or ANY
                if found.is_only("list")
                else found
            )
        if not _may_suit(found, wanted):
            return None
        if wanted is ITEM or wanted.item is ITEM:
            items.append(found if wanted is ITEM else found.item or ANY)
    if entry.result is ITEM or entry.result.item is ITEM:
        return union(items) if entry.result is ITEM else list_of(union(items))
    return entry.result
