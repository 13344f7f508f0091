"""What a table means, in the tree's other constructs. Proofs and exports are made from this."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, TypeAlias

from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import SUBJECT
from edgewise_core.language.operators.table import entry
from edgewise_core.language.tree import Tree

NO_MATCH = "no_rule_matches"
CONFLICT = "rules_conflict"
NOT_ALLOWED = "value_not_allowed"
FAILURES = (NO_MATCH, CONFLICT, NOT_ALLOWED)

Hits: TypeAlias = Sequence[tuple[Tree, t.Row]]
"""Rules, each with whether it matches."""

_ZERO, _ONE, _NOTHING = t.Literal(Decimal(0)), t.Literal(Decimal(1)), t.ListOf(())


def without_tables(tree: Tree) -> Tree:
    return expanded(tree) if isinstance(tree, t.Table) else t.with_children(tree, without_tables)


def expanded(table: t.Table) -> Tree:
    if table.hit_policy == "first":  # it never looks at the rules after the one that matches
        result = outcome(table, [(match_of(row), row) for row in table.rows])
    else:
        matches = tuple((f" match {at}", match_of(row)) for at, row in enumerate(table.rows))
        hits = [(t.Name(name), row) for (name, _), row in zip(matches, table.rows, strict=True)]
        result = t.Let(matches, outcome(table, hits))
    for at, column in reversed(list(enumerate(table.inputs))):
        if column.allowed:
            result = t.If(
                ((test_of(column.allowed, at), result),), refusal(column, f"column {column.name!r}")
            )
    return as_a_whole(table, with_columns(table, result))


def column_name(at: int) -> str:
    return f" column {at}"  # no name in a formula starts with a space


def with_columns(table: t.Table, body: Tree) -> Tree:
    """The body sees the value of each input column."""
    return t.Let(tuple((column_name(at), each.value or t.NULL) for at, each in enumerate(table.inputs)), body)


def test_of(cell: t.Formula, at: int) -> Tree:
    return t.Let(((SUBJECT, t.Name(column_name(at))),), cell)


def match_of(row: t.Row) -> Tree:
    """Whether a rule matches. It stands inside `with_columns`."""
    tests = tuple(test_of(cell, at) for at, cell in enumerate(row.when) if cell.body != t.TRUE)
    return t.And(tests) if tests else t.TRUE


def as_a_whole(table: t.Table, body: Tree) -> Tree:
    """In a lenient table, the failures of the table itself become null too."""
    if not table.is_lenient:
        return body
    names = (name for part in t.parts_in(body) if isinstance(part, t.Formula) for name in part.names)
    return t.Formula("", body, is_lenient=True, names=tuple(dict.fromkeys(names)), gives_json=False)


def refusal(column: t.Column, place: str) -> t.Mistake:
    allowed = column.allowed.source[:200] if column.allowed else ""
    return t.Mistake(f"The value in {place} is not one of those allowed: {allowed}.", code=NOT_ALLOWED)


def conflict(table: t.Table) -> t.Mistake:
    cause = "Rules that match disagree" if table.hit_policy == "any" else "More than one rule matches"
    return t.Mistake(f"{cause}, and the hit policy is {table.hit_policy}.", code=CONFLICT)


def outcome(table: t.Table, hits: Hits) -> Tree:
    if not hits:
        return otherwise(table)
    if table.hit_policy in ("first", "unique"):
        first = t.If(tuple((match, result_of(table, row)) for match, row in hits), otherwise(table))
        return _unless_two_match(table, hits, first) if table.hit_policy == "unique" and hits[1:] else first
    combine = {"any": _agreed, "priority": _foremost, "output_order": _ranked}.get(table.hit_policy, _listed)
    combined = _aggregated(table, hits) if table.aggregation else combine(table, hits)
    return t.If(((t.Or(tuple(match for match, _ in hits)), combined),), otherwise(table))


def otherwise(table: t.Table) -> Tree:
    """When no rule matches. A list, a sum and a count of no results are answers; nothing else is."""
    if any(column.value for column in table.outputs):
        defaults = _joined(
            table, [if_allowed(each, each.value) if each.value else t.NULL for each in table.outputs]
        )
        return t.ListOf((defaults,)) if table.gives_lists and not table.is_lenient else defaults
    if table.gives_lists:
        return _NOTHING
    if table.aggregation == "count" or (table.aggregation == "sum" and not table.is_lenient):
        return _joined(table, [_ZERO] * len(table.outputs))
    return (
        t.NULL if table.is_lenient else t.Mistake("No rule matches, and there is no default.", code=NO_MATCH)
    )


def _joined(table: t.Table, values: Sequence[Tree]) -> Tree:
    names = (column.name for column in table.outputs)
    return t.ObjectOf(tuple(zip(names, values, strict=True))) if values[1:] else values[0]


def if_allowed(column: t.Column, cell: t.Formula) -> Tree:
    if column.allowed is None:
        return cell
    return t.Let(((SUBJECT, cell),), t.If(((column.allowed, t.Name(SUBJECT)),), refusal(column, cell.place)))


def result_of(table: t.Table, row: t.Row) -> Tree:
    return _joined(table, list(map(if_allowed, table.outputs, row.then)))


def _unless_two_match(table: t.Table, hits: Hits, result: Tree) -> Tree:
    """Goes by halves, so that the tree grows with the rules and not with their pairs."""
    names: list[tuple[str, Tree]] = []
    clashes: list[Tree] = []

    def some(part: Hits) -> Tree:
        if len(part) == 1:
            return part[0][0]
        halves = some(part[: len(part) // 2]), some(part[len(part) // 2 :])
        clashes.append(t.And(halves))
        names.append((f" some {len(names)}", t.Or(halves)))
        return t.Name(names[-1][0])

    some(hits)
    return t.Let(tuple(names), t.If(((t.Or(tuple(clashes)), conflict(table)),), result))


def _first_of(choices: Sequence[tuple[Tree, Tree]]) -> Tree:
    """One of the tests is known to hold."""
    return t.If(tuple(choices[:-1]), choices[-1][1]) if choices[1:] else choices[0][1]


def _agreed(table: t.Table, hits: Hits) -> Tree:
    results, first = [(match, result_of(table, row)) for match, row in hits], t.Name(" first")
    same = (t.If(((match, t.Apply("comparison:eq", (first, each))),), t.TRUE) for match, each in results)
    return t.Let(((first.name, _first_of(results)),), t.If(((t.And(tuple(same)), first),), conflict(table)))


def rank_of(table: t.Table, row: t.Row) -> Tree:
    """The lower, the earlier its results stand among the allowed values. Earlier columns count for more."""
    terms: list[Tree] = [_ZERO]
    weight = 1
    for column, cell in reversed(list(zip(table.outputs, row.then, strict=True))):
        if allowed := column.allowed:
            tests = allowed.body.parts if isinstance(allowed.body, t.Or) else (allowed.body,)
            places = tuple((test, t.Literal(Decimal(at * weight))) for at, test in enumerate(tests))
            place = replace(
                allowed, body=t.If(places, t.Literal(Decimal(len(tests) * weight))), is_condition=False
            )
            terms.insert(0, t.Let(((SUBJECT, if_allowed(column, cell)),), place))
            weight *= len(tests) + 1
    return terms[0] if len(terms) <= 2 else t.Apply("sum", (t.ListOf(tuple(terms)),))  # noqa: PLR2004


def _foremost(table: t.Table, hits: Hits) -> Tree:
    last = t.Literal(Decimal("1E+33"))
    ranks = [
        (f" rank {at}", t.If(((match, rank_of(table, row)),), last)) for at, (match, row) in enumerate(hits)
    ]
    best = t.Apply("min", (t.ListOf(tuple(t.Name(name) for name, _ in ranks)),))
    choices = [
        (t.Apply("=", (t.Name(name), t.Name(" best"))), result_of(table, row))
        for (name, _), (_, row) in zip(ranks, hits, strict=True)
    ]
    return t.Let((*ranks, (" best", best)), _first_of(choices))


def _gathered(items: Sequence[tuple[Tree, Tree]]) -> Tree:
    return t.Apply(
        "concatenate", tuple(t.If(((match, t.ListOf((item,))),), _NOTHING) for match, item in items)
    )


def _listed(table: t.Table, hits: Hits) -> Tree:
    return _gathered([(match, result_of(table, row)) for match, row in hits])


def _ranked(table: t.Table, hits: Hits) -> Tree:
    pairs = [(match, t.ListOf((rank_of(table, row), result_of(table, row)))) for match, row in hits]
    return t.Apply("node:by rank", (_gathered(pairs),))


@entry("node:by rank")
def by_rank(pairs: list[list[Any]]) -> list[Any]:
    """Of pairs of a rank and a result: the results, lowest rank first."""
    ranks = [rank for rank, _ in pairs]
    return [pairs[at][1] for at in sorted(range(len(pairs)), key=ranks.__getitem__)]


def _aggregated(table: t.Table, hits: Hits) -> Tree:
    def of_column(at: int, column: t.Column) -> Tree:
        values = [
            (match, _ONE if table.aggregation == "count" else if_allowed(column, row.then[at]))
            for match, row in hits
        ]
        if table.aggregation in ("sum", "count"):
            return t.Apply("sum", (t.ListOf(tuple(t.If((each,), _ZERO) for each in values)),))
        first = t.Name(" first")
        every = t.ListOf((first, *(t.If((each,), first) for each in values)))
        return t.Let(((first.name, _first_of(values)),), t.Apply(str(table.aggregation), (every,)))

    return _joined(table, [of_column(at, column) for at, column in enumerate(table.outputs)])
