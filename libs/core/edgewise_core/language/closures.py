"""Turns a tree into a function of a scope and some names, once for any number of runs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import singledispatchmethod
from operator import add, mul, sub
from typing import TypeAlias

from edgewise_core.language import semantics
from edgewise_core.language import tree as t
from edgewise_core.language.kinds import TEMPORAL_TYPES, Function, Value, as_json
from edgewise_core.language.operators.calculations import calculate
from edgewise_core.language.operators.table import OPERATORS
from edgewise_core.language.scope import Scope, SecretHandle
from edgewise_core.language.tables.firing import Firing
from edgewise_core.language.tables.matching import Matcher
from edgewise_core.language.tree import Tree
from edgewise_core.language.types import with_times
from edgewise_core.values import (
    Json,
    JsonObject,
    MissingValue,
    NodeFailure,
    is_number,
    preview,
    value_too_large,
)
from edgewise_core.values.meter import Meter
from edgewise_core.values.numbers import DIGITS
from edgewise_core.values.paths import MISSING, Path, follow

Names: TypeAlias = dict[str, Value]
Closure: TypeAlias = Callable[[Scope, Names], Value]

_SIZED = (list, dict, str)
_AS_IN_JSON = frozenset({bool, int, float, type(None)})
_PAIR = 2
_ON_WHOLE_NUMBERS = {"add": add, "subtract": sub, "multiply": mul}
"""Floats give what decimals do, and much sooner, while every number is whole and below `_EXACT_BELOW`."""
_EXACT_BELOW = 1e15
_NATIVE = frozenset({int, float})
_STEPS_PER_CALL = 2
_STEPS_PER_TIME = 15
_STEPS_PER_HARD_CALL = 100
_HARD = ("**", "exp", "log", "sqrt", "stddev", "matches", "replace", "split", "range")
_STEPS_PER_STACK = 500
_DEPTH_OF_A_STACK = 240
_MOST_CALL_DEPTH = 60 * _DEPTH_OF_A_STACK
_MOST_LISTED_ERRORS = 100
_TYPED = " typed"
"""Among a formula's names: the values that it has already made times in."""


def compile_tree(tree: Tree) -> Closure:
    return _Compiler().compile(tree)


def evaluate(tree: Tree, scope: Scope, names: Names | None = None) -> Value:
    """For a tree that is evaluated once. Raises NodeFailure."""
    return compile_tree(tree)(scope, names or {})


def evaluate_part(tree: Tree, formula: t.Formula | None, scope: Scope, names: Names) -> Value:
    """For a tree that may lie inside a formula. Raises NodeFailure."""
    return _Compiler(formula).compile(tree)(scope, names | {_TYPED: {}})


def _from_the_run(scope: Scope) -> JsonObject:
    return {
        "is_binary": scope.is_binary,
        "max_bytes": scope.meter.max_value_bytes,
        "revision": scope.revision,
        "spend": scope.meter.spend,
    }


def _count_work_on(value: Value, meter: Meter) -> None:
    kind = type(value)
    if kind is Decimal or kind is int:
        digits = value.adjusted() if kind is Decimal else value.bit_length() // 3
        if digits > DIGITS:
            meter.spend(digits // 4)
    elif kind in _SIZED:
        meter.weigh(value)
        meter.spend(0 if kind is str else _STEPS_PER_CALL * len(value))
    elif kind in TEMPORAL_TYPES:
        meter.spend(_STEPS_PER_TIME)


def located(message: str, formula: t.Formula, at: int) -> str:
    if not formula.source and not formula.place:  # nobody wrote it
        return message
    within = f"{formula.place}, in " if formula.place else ""
    return f"In {within}the formula {preview(formula.source, 200)}, at character {at + 1}: {message}"


@dataclass(frozen=True)
class _Compiler:
    formula: t.Formula | None = None
    """The one that the tree is in."""

    @property
    def _is_lenient(self) -> bool:
        return bool(self.formula and self.formula.is_lenient)

    def compile(self, tree: Tree) -> Closure:
        closure: Closure = self._closure(tree)
        return closure if isinstance(tree, t.Literal | t.Let | t.If) else self._guarded(closure, tree.at)

    def _guarded(self, closure: Closure, at: int) -> Closure:
        """In a formula, a failure says where it arose, or in a lenient one becomes null."""
        if (formula := self.formula) is None:
            return closure

        def guarded(scope: Scope, names: Names) -> Value:
            try:
                return closure(scope, names)
            except NodeFailure as failure:
                if formula.is_lenient and failure.code != "limit_exceeded":
                    if len(scope.errors) < _MOST_LISTED_ERRORS:
                        scope.errors.append(located(failure.message, formula, at))
                    return None
                if not failure.is_located:
                    failure.message, failure.is_located = located(failure.message, formula, at), True
                raise

        return guarded

    def _all(self, trees: Sequence[Tree]) -> list[Closure]:
        return list(map(self.compile, trees))

    def _test(self, tree: Tree) -> Closure:
        """Gives true or false; in a lenient formula, also null."""
        value = self.compile(tree)
        if self.formula is None:
            return value
        if self._is_lenient:
            return lambda scope, names: found if isinstance(found := value(scope, names), bool) else None
        return self._guarded(lambda scope, names: semantics.truth(value(scope, names)), tree.at)

    def _weighed(self, closure: Closure) -> Closure:
        if self.formula is None:
            return closure

        def weighed(scope: Scope, names: Names) -> Value:
            scope.meter.weigh(value := closure(scope, names))
            return value

        return weighed

    def _steps(self, *trees: Tree | None) -> int:
        return sum(t.size(tree) for tree in trees if tree) if self.formula else 0

    @singledispatchmethod
    def _closure(self, tree: Tree) -> Closure:
        raise NotImplementedError(type(tree))

    @_closure.register
    def _(self, tree: t.Literal) -> Closure:
        value = tree.value
        return lambda _scope, _names: value

    @_closure.register
    def _(self, tree: t.Secret) -> Closure:
        return lambda _scope, _names: SecretHandle(tree.name)

    @_closure.register
    def _(self, tree: t.Read) -> Closure:
        path = tree.path

        def read(scope: Scope, _names: Names) -> Value:
            if (value := scope.read(path)) is MISSING:
                raise MissingValue(str(path))
            return value

        return read

    @_closure.register
    def _(self, tree: t.Name) -> Closure:
        name = tree.name

        def look_up(_scope: Scope, names: Names) -> Value:
            if name not in names:
                raise MissingValue(name)
            return names[name]

        return look_up

    @_closure.register
    def _(self, tree: t.Typed) -> Closure:
        value = self.compile(tree.value)

        def typed(scope: Scope, names: Names) -> Value:
            given, done = value(scope, names), names[_TYPED]
            if done.get(typed, (MISSING,))[0] is not given:
                scope.meter.weigh(given)
                done[typed] = given, with_times(given, tree.type)
            return done[typed][1]

        return typed

    @_closure.register
    def _(self, tree: t.Mistake) -> Closure:
        def fail(_scope: Scope, _names: Names) -> Value:
            raise NodeFailure(tree.code, tree.message)

        return fail

    @_closure.register
    def _(self, tree: t.Apply) -> Closure:
        arguments, apply = self._all(tree.arguments), self._applying(tree.operator, dict(tree.settings))
        return lambda scope, names: apply(scope, [argument(scope, names) for argument in arguments])

    def _applying(self, name: str, settings: JsonObject) -> Callable[[Scope, Sequence[Value]], Value]:
        operator = OPERATORS[name]
        needs_run = any(each.binary or each.keywords - settings.keys() for each in operator.entries)
        is_weighed = not all(each.is_cheap for each in operator.entries)
        steps = _STEPS_PER_HARD_CALL if name in _HARD else _STEPS_PER_CALL

        def apply(scope: Scope, values: Sequence[Value]) -> Value:
            return operator.apply(values, settings | _from_the_run(scope) if needs_run else settings)

        def apply_metered(scope: Scope, values: Sequence[Value]) -> Value:
            meter = scope.meter
            meter.spend(steps)
            for value in values if is_weighed else ():
                _count_work_on(value, meter)
            result = apply(scope, values)
            if is_weighed:
                _count_work_on(result, meter)
            return result

        return apply_metered if self.formula else apply

    @_closure.register
    def _(self, tree: t.Builtin) -> Closure:
        apply = self._applying(tree.name, {})
        return lambda scope, _names: Function(lambda *arguments: apply(scope, arguments))

    @_closure.register
    def _(self, tree: t.Calculate) -> Closure:
        operands, name, counts = self.compile(tree.operands), tree.operator, tree.counts_booleans
        on_whole = _ON_WHOLE_NUMBERS.get(name)

        def calculated(scope: Scope, names: Names) -> Value:
            numbers = operands(scope, names)
            if on_whole and type(numbers) is list and len(numbers) == _PAIR and not scope.is_binary:
                one, other = numbers
                if (
                    type(one) in _NATIVE
                    and type(other) in _NATIVE
                    and not (one % 1 or other % 1)
                    and abs(one) < _EXACT_BELOW > abs(other)
                    and abs(result := on_whole(one, other)) < _EXACT_BELOW
                ):
                    return result + 0.0
            return calculate(name, numbers, counts_booleans=counts, is_binary=scope.is_binary)

        return calculated

    @_closure.register
    def _(self, tree: t.Member) -> Closure:
        whole, is_lenient = self.compile(tree.whole), self._is_lenient

        def member(scope: Scope, names: Names) -> Value:
            if type(value := whole(scope, names)) is list:
                scope.meter.weigh(value)
            return semantics.member(value, tree.name, is_lenient=is_lenient)

        return member

    @_closure.register
    def _(self, tree: t.ListOf) -> Closure:
        items = self._all(tree.items)
        if len(items) == _PAIR:  # as most calculations' operands are
            one, other = items
            return self._weighed(lambda scope, names: [one(scope, names), other(scope, names)])
        return self._weighed(lambda scope, names: [item(scope, names) for item in items])

    @_closure.register
    def _(self, tree: t.ObjectOf) -> Closure:
        fields = [(name, self.compile(value)) for name, value in tree.fields]

        def context(scope: Scope, names: Names) -> Value:
            scope.meter.spend(len(names) // 32)
            inner, made = dict(names), {}
            for name, value in fields:
                inner[name] = made[name] = value(scope, inner)
            return made

        if tree.binds_names:
            return self._weighed(context)
        if len(fields) == 1:  # as most nodes' outputs are
            ((only, sole),) = fields
            return lambda scope, names: {only: sole(scope, names)}
        return lambda scope, names: {name: value(scope, names) for name, value in fields}

    @_closure.register
    def _(self, tree: t.Text) -> Closure:
        pieces = self._all(tree.pieces)

        def text(scope: Scope, names: Names) -> str:
            printed, room = [], scope.meter.max_value_bytes
            for piece in pieces:
                printed.append(piece(scope, names))
                if (room := room - len(printed[-1])) < 0:
                    raise value_too_large(scope.meter.max_value_bytes)
            return "".join(printed)

        return text

    @_closure.register
    def _(self, tree: t.RangeOf) -> Closure:
        start, end = self._all((tree.start, tree.end))
        shape = tree.start_included, tree.end_included, tree.sign
        return lambda scope, names: semantics.new_range(start(scope, names), end(scope, names), *shape)

    @_closure.register
    def _(self, tree: t.If) -> Closure:
        branches = [(self._test(test), self.compile(then)) for test, then in tree.branches]
        otherwise = self.compile(tree.otherwise)

        def choose(scope: Scope, names: Names) -> Value:
            for test, then in branches:
                if test(scope, names):
                    return then(scope, names)
            return otherwise(scope, names)

        return choose

    @_closure.register
    def _(self, tree: t.And | t.Or) -> Closure:
        parts, decisive = list(map(self._test, tree.parts)), isinstance(tree, t.Or)

        def combine(scope: Scope, names: Names) -> bool | None:
            answer: bool | None = not decisive
            for part in parts:
                if (found := part(scope, names)) is decisive:
                    return bool(found)
                answer = None if found is None else answer
            return answer

        return combine

    def _unlisted(self, tree: Tree) -> Closure:
        """For what may well be missing: in a lenient formula too, that is no error."""
        if self.formula and self._is_lenient and t.is_path(tree):
            return _Compiler(replace(self.formula, is_lenient=False)).compile(tree)
        return self.compile(tree)

    @_closure.register
    def _(self, tree: t.First) -> Closure:
        options = list(map(self._unlisted, tree.options))

        def first(scope: Scope, names: Names) -> Value:
            for option in options:
                try:
                    return option(scope, names)
                except MissingValue:
                    continue
            raise MissingValue(tree.description)

        return first

    @_closure.register
    def _(self, tree: t.Exists) -> Closure:
        value = self._unlisted(tree.value)

        def exists(scope: Scope, names: Names) -> bool:
            try:
                value(scope, names)
            except MissingValue:
                return False
            return True

        return exists

    @_closure.register
    def _(self, tree: t.Let) -> Closure:
        values, body = [(name, self.compile(value)) for name, value in tree.names], self.compile(tree.body)

        def let(scope: Scope, names: Names) -> Value:
            inner = dict(names)
            for name, value in values:
                inner[name] = value(scope, inner)
            return body(scope, inner)

        return let

    @_closure.register
    def _(self, tree: t.Assigning) -> Closure:
        fields = [(name, self.compile(value)) for name, value in tree.fields]

        def assign(scope: Scope, names: Names) -> JsonObject:
            assigned = _Assigned(
                scope, {}, scope.meter, scope.is_binary, scope.revision, scope.errors, scope.firings
            )
            for name, value in fields:
                assigned.fields[name] = value(assigned, names)
            return assigned.fields

        return assign

    @_closure.register
    def _(self, tree: t.Span) -> Closure:
        start, end = self._all((tree.start, tree.end))
        return lambda scope, names: semantics.span(start(scope, names), end(scope, names))

    def _rounds(
        self, loops: Sequence[tuple[str, Tree]], steps: int
    ) -> Callable[[Scope, Names], Iterator[Names]]:
        """The names that each round sees."""
        (name, over), *inside = loops
        items = self.compile(over)
        inner = self._rounds(inside, steps) if inside else None
        cost = self._steps(inside[0][1]) if inside else steps

        def rounds(scope: Scope, names: Names) -> Iterator[Names]:
            found, price = items(scope, names), cost and cost + len(names) // 32
            for item in found if isinstance(found, Iterator) else semantics.as_list(found):
                scope.meter.spend(price)
                if inner:
                    yield from inner(scope, names | {name: item})
                else:
                    yield names | {name: item}

        return rounds

    @_closure.register
    def _(self, tree: t.For) -> Closure:
        rounds, body = self._rounds(tree.loops, self._steps(tree.body, tree.where)), self.compile(tree.body)
        where = self._test(tree.where) if tree.where else None

        def collect(scope: Scope, names: Names) -> Value:
            results: list[Value] = []
            for inner in rounds(scope, names):
                if tree.sees_partial:
                    scope.meter.spend(len(results) // 64)
                    inner["partial"] = list(results)
                if where is None or where(scope, inner):
                    results.append(body(scope, inner))
            return results

        return self._weighed(collect)

    @_closure.register
    def _(self, tree: t.Quantified) -> Closure:
        rounds, test = self._rounds(tree.loops, self._steps(tree.test)), self._test(tree.test)

        def quantify(scope: Scope, names: Names) -> bool | None:
            answer: bool | None = tree.is_every
            for inner in rounds(scope, names):
                if (found := test(scope, inner)) is (not tree.is_every):
                    return not tree.is_every
                answer = None if found is None else answer
            return answer

        return quantify

    @_closure.register
    def _(self, tree: t.Filter) -> Closure:
        items, steps = self.compile(tree.items), self._steps(tree.test)
        test = self.compile(
            tree.test
        )  # once, as nested filters would otherwise double the work at each level
        is_lenient = self._is_lenient

        def select(scope: Scope, names: Names) -> Value:
            listed = semantics.as_list(items(scope, names))
            if tree.may_be_index and is_number(position := test(scope, names)):
                return semantics.item_at(listed, position)
            scope.meter.spend((steps + len(names) // 32) * len(listed))
            passed = []
            for item in listed:
                found = test(scope, names | semantics.item_names(item, tree.names))
                if found is True or not (is_lenient or found is False or semantics.truth(found)):
                    passed.append(item)
            return passed

        return select

    @_closure.register
    def _(self, tree: t.Lambda) -> Closure:
        body, steps, depth = self.compile(tree.body), self._steps(tree.body), t.height(tree.body) + 2

        def function(scope: Scope, names: Names) -> Function:
            def call(*arguments: Value) -> Value:
                meter = scope.meter
                meter.spend(steps + _STEPS_PER_CALL + len(names) // 32)
                if len(arguments) != len(tree.parameters):
                    message = f"A function takes {len(tree.parameters)} arguments, not {len(arguments)}."
                    raise NodeFailure("wrong_type", message)
                if meter.call_depth + depth > _MOST_CALL_DEPTH:
                    raise NodeFailure("limit_exceeded", "Functions call each other too deep. Use a for loop.")
                inner = dict(names)
                for (name, wanted), value in zip(tree.parameters, arguments, strict=True):
                    if wanted.kinds:
                        meter.weigh(value)
                    inner[name] = semantics.coerced(value, wanted) if wanted.kinds else value
                outer = meter.call_depth
                room = _DEPTH_OF_A_STACK - outer % _DEPTH_OF_A_STACK
                try:
                    if depth < room:
                        meter.call_depth += depth
                        return body(scope, inner)
                    meter.spend(_STEPS_PER_STACK)
                    meter.call_depth += room + min(depth, _DEPTH_OF_A_STACK - 1)
                    return semantics.on_a_new_stack(lambda: body(scope, inner))
                finally:
                    meter.call_depth = outer

            return Function(call, tuple(name for name, _ in tree.parameters))

        return function

    @_closure.register
    def _(self, tree: t.Invoke) -> Closure:
        function, arguments = self.compile(tree.function), self._all(tree.arguments)
        return lambda scope, names: semantics.invoked(
            function(scope, names), [argument(scope, names) for argument in arguments], tree.names
        )

    @_closure.register
    def _(self, tree: t.InstanceOf) -> Closure:
        value = self._weighed(self.compile(tree.value))
        return lambda scope, names: semantics.is_instance(value(scope, names), tree.type)

    @_closure.register
    def _(self, tree: t.Table) -> Closure:
        return Matcher(tree, compile_tree)

    @_closure.register
    def _(self, tree: t.Formula) -> Closure:
        inside = _Compiler(tree)
        body, steps = (
            inside._test(tree.body) if tree.is_condition else inside.compile(tree.body),
            t.size(tree.body),
        )

        def formula(scope: Scope, names: Names) -> Json:
            scope.meter.spend(steps)
            own: Names = {}
            for name in tree.names:
                if name in names:
                    own[name] = names[name]
            own[_TYPED] = {}
            if type(value := body(scope, own)) in _AS_IN_JSON:
                return value
            if isinstance(value, _SIZED):
                scope.meter.weigh(value)
            return as_json(value, names_zones=tree.is_lenient) if tree.gives_json else value

        return inside._guarded(formula, 0)


@dataclass(frozen=True, slots=True)
class _Assigned:
    """A scope with the assignments made so far."""

    outer: Scope
    fields: JsonObject
    meter: Meter
    is_binary: bool
    revision: int
    errors: list[str]
    firings: list[Firing]

    def read(self, path: Path) -> Json:
        is_assigned = path.root == "state" and path.head in self.fields
        return follow(self.fields, path.parts) if is_assigned else self.outer.read(path)
