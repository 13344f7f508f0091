"""Evaluates a table through its index. Results and failures are those of its expansion."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import chain, islice
from typing import TypeAlias

from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import SUBJECT
from edgewise_core.language.kinds import Value, quoted
from edgewise_core.language.scope import Scope
from edgewise_core.language.tables import expansion
from edgewise_core.language.tables.firing import Firing, Miss
from edgewise_core.language.tables.index import ColumnIndex, Rules, members
from edgewise_core.language.tree import Tree
from edgewise_core.values import Json, NodeFailure, equal
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Meter
from edgewise_core.values.paths import Path

_Names: TypeAlias = dict[str, Value]
_Closure: TypeAlias = Callable[[Scope, _Names], Value]

_RULES_PER_STEP = 512
_MOST_NAMED = 10
_MOST_TRIED_FOR_THE_NEAREST = 200
_LIMITS_ASIDE = Limits(max_formula_steps=20_000)
_VALUES = " values"


@dataclass(frozen=True, slots=True)
class _Aside:
    """For the search for the nearest rule. A run must go the same way whether or not anyone asks for it."""

    read: Callable[[Path], Json]
    is_binary: bool
    revision: int
    meter: Meter = field(default_factory=lambda: Meter(_LIMITS_ASIDE))
    errors: list[str] = field(default_factory=list)
    firings: list[Firing] = field(default_factory=list)


class Matcher:
    def __init__(self, table: t.Table, compile_tree: Callable[[Tree], _Closure]) -> None:
        def part(tree: Tree) -> _Closure:
            return compile_tree(expansion.as_a_whole(table, tree))

        rows, self._table = table.rows, table
        self._all: Rules = (1 << len(rows)) - 1
        self._gives_one = not (table.aggregation or table.gives_lists)
        self._indexes = [ColumnIndex([row.when[at] for row in rows]) for at in range(len(table.inputs))]
        self._columns = [compile_tree(column.value or t.NULL) for column in table.inputs]
        self._guards = [
            (at, compile_tree(column.allowed), part(expansion.refusal(column, f"column {column.name!r}")))
            for at, column in enumerate(table.inputs)
            if column.allowed
        ]
        self._otherwise, self._conflict = part(expansion.otherwise(table)), part(expansion.conflict(table))
        aggregating = t.Apply(
            "sum" if table.aggregation == "count" else table.aggregation or "sum", (t.Name(_VALUES),)
        )
        self._aggregate = compile_tree(
            t.Formula("", aggregating, is_lenient=table.is_lenient, names=(_VALUES,), gives_json=False)
        )
        # A cell is compiled when it is first needed, and in a large table few ever are.
        self._test = cache(lambda rule, at: compile_tree(rows[rule].when[at]))
        self._result = cache(lambda rule: part(expansion.result_of(table, rows[rule])))
        self._rank = cache(lambda rule: part(expansion.rank_of(table, rows[rule])))
        self._cell = cache(
            lambda rule, at: part(expansion.if_allowed(table.outputs[at], rows[rule].then[at]))
        )

    def __call__(self, scope: Scope, names: _Names) -> Value:
        table, values = self._table, [column(scope, names) for column in self._columns]
        for at, is_allowed, refuse in self._guards:
            if not is_allowed(scope, names | {SUBJECT: values[at]}):
                return _explained(refuse, scope, names, partial("It is {}.".format, quoted(values[at])))
        scope.meter.spend(1 + len(values) * (1 + len(table.rows) // _RULES_PER_STEP))
        rules = self._matching(scope, names, values)
        if rules and table.hit_policy == "priority":
            rules = [min(rules, key=lambda rule: self._rank(rule)(scope, names))]
        scope.meter.spend(len(rules))
        scope.firings.append(firing := Firing(table, values, [table.rows[rule] for rule in rules]))
        if not rules:
            firing.nearest = partial(self._nearest, scope, dict(names), values)
            return _explained(self._otherwise, scope, names, partial(_about_the_nearest, firing))
        return self._combined(scope, names, rules, firing)

    def _combined(self, scope: Scope, names: _Names, rules: Sequence[int], firing: Firing) -> Value:
        table = self._table
        if len(rules) == 1 and self._gives_one:
            return self._result(rules[0])(scope, names)
        if table.aggregation:
            return self._aggregated(scope, names, rules)
        if table.hit_policy == "output_order":
            return expansion.by_rank(
                [[self._rank(each)(scope, names), self._result(each)(scope, names)] for each in rules]
            )
        results = (self._result(rule)(scope, names) for rule in rules)
        if table.gives_lists:
            return list(results)
        if table.hit_policy == "any":
            first = next(results)
            if all(equal(first, other) for other in results):
                return first
        return _explained(self._conflict, scope, names, partial(_about_the_conflict, firing))

    def _matching(self, scope: Scope, names: _Names, values: Sequence[Value]) -> list[int]:
        """A rule is passed over only if its cells, from the left, would come to false without failing."""
        left, sure, known_by_column = self._all, self._all, []
        for index, value in zip(self._indexes, values, strict=True):
            known, passed = index.look_up(value)
            if sure is self._all and known == sure:  # as in most tables
                left &= passed
            else:
                sure &= known
                left &= ~sure | passed
            known_by_column.append(passed)
        if left.bit_count() == 1 and left & sure:  # the index alone has found the only one
            return [left.bit_length() - 1]
        rules = []
        for rule in members(left):
            is_match = True
            for at, passed in enumerate(known_by_column):
                if not passed >> rule & 1:
                    found = self._test(rule, at)(scope, names | {SUBJECT: values[at]})
                    is_match = is_match and found
                    if found is False:  # as `and` does, a lenient table goes on after null
                        break
            if is_match:
                rules.append(rule)
                if self._table.hit_policy == "first":
                    break
        return rules

    def _aggregated(self, scope: Scope, names: _Names, rules: Sequence[int]) -> Value:
        results = {}
        for at, column in enumerate(self._table.outputs):
            is_count = self._table.aggregation == "count"
            values = [len(rules)] if is_count else [self._cell(rule, at)(scope, names) for rule in rules]
            if self._table.aggregation in ("min", "max"):
                values.insert(0, values[0])
            results[column.name] = self._aggregate(scope, {_VALUES: values})
        return results if len(results) > 1 else results.popitem()[1]

    def _nearest(self, scope: Scope, names: _Names, values: Sequence[Value]) -> Miss | None:
        """The rule with the fewest cells that fail. Of several, the one whose bound is closest."""
        aside = _Aside(scope.read, scope.is_binary, scope.revision)
        looked_up = [index.look_up(value) for index, value in zip(self._indexes, values, strict=True)]

        def fails(rule: int, at: int) -> bool:
            known, passed = looked_up[at]
            if known >> rule & 1:
                return not passed >> rule & 1
            try:
                return not self._test(rule, at)(aside, names | {SUBJECT: values[at]})
            except NodeFailure:
                return True

        best: Miss | None = None
        likeliest = self._by_misses(values, [known & ~passed for known, passed in looked_up])
        for fewest, rule in islice(likeliest, _MOST_TRIED_FOR_THE_NEAREST):
            if best and len(best.columns) <= max(fewest, 1):
                break
            columns = [at for at in range(len(values)) if fails(rule, at)]
            if columns and (best is None or len(columns) < len(best.columns)):
                best = Miss(self._table.rows[rule], columns)
        return best

    def _by_misses(self, values: Sequence[Value], missed: Sequence[Rules]) -> Iterator[tuple[int, int]]:
        """Each rule, after how many of its cells the index knows to fail."""
        tiers = [self._all]
        for rules in missed:
            tiers = [
                same & ~rules | fewer & rules for same, fewer in zip([*tiers, 0], [0, *tiers], strict=True)
            ]
        for count, tier in enumerate(tiers):
            close = sorted(
                neighbour
                for index, value, rules in zip(self._indexes, values, missed, strict=True)
                if tier & rules
                for neighbour in index.neighbours(value, tier & rules)
            )
            yield from ((count, rule) for rule in chain((rule for _, rule in close), members(tier)))


def _explained(closure: _Closure, scope: Scope, names: _Names, explain: Callable[[], str]) -> Value:
    """Adds what only this evaluation knows to a failure of the table itself."""
    try:
        return closure(scope, names)
    except NodeFailure as failure:
        if failure.code in expansion.FAILURES and not failure.is_located:
            failure.message = f"{failure.message} {explain()}".rstrip()
        raise


def _about_the_nearest(firing: Firing) -> str:
    if not (miss := firing.nearest and firing.nearest()):
        return ""
    causes = (
        f"{firing.table.inputs[at].name} is {quoted(firing.values[at])}, "
        f"and the rule needs {miss.row.when[at].source[:100]}"
        for at in miss.columns[:_MOST_NAMED]
    )
    return f"The nearest is rule {miss.row.id!r}: {'; '.join(causes)}."


def _about_the_conflict(firing: Firing) -> str:
    more = len(firing.fired) - _MOST_NAMED
    named = ", ".join(repr(row.id) for row in firing.fired[:_MOST_NAMED])
    return f"They are {named}{f' and {more:,} more' * (more > 0)}."
