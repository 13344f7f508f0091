"""Which of a table's rules match, as terms. Only the cells that are asked about are translated."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import SUBJECT
from edgewise_core.language.kinds import Value
from edgewise_core.language.operators.modelling import DATE
from edgewise_core.language.tables.index import Flips, flips_of
from edgewise_core.values.times import Date
from edgewise_reasoner.proofs import values as v
from edgewise_reasoner.proofs.choices import first_of
from edgewise_reasoner.proofs.values import FALSE, TRUE, Term, choose, every, is_a, no, some

if TYPE_CHECKING:
    from edgewise_reasoner.proofs.translating import Translator

_ANY_CONSTANT: dict[Hashable, Value] = {"number": Decimal(0), DATE: Date(1), "string": ""}


class _Test(NamedTuple):
    passes: Term
    fails: Term
    """It fails the node, which no cell of a DMN table does."""


class Cells:
    def __init__(self, translator: "Translator", table: t.Table) -> None:
        self._translator, self._table, self._terms = translator, table, translator.theory.terms
        columns = [translator.value(column.value or t.NULL) for column in table.inputs]
        self.values = list(map(v.present, columns))
        self._tests: dict[tuple[int, str], tuple[_Test, list[Term | None]]] = {}
        self._by_shape: dict[tuple[int, str], _Test] = {}
        self.matches, self._is_past = cache(self._matches), cache(self._beyond)
        allowed = (
            self._test(at, each.allowed).passes for at, each in enumerate(table.inputs) if each.allowed
        )
        self.is_consulted = every([no(some(map(v.is_absent, columns))), *allowed])

    def passes(self, rule: int, at: int) -> Term:
        return self._test(at, self._table.rows[rule].when[at]).passes

    def _matches(self, rule: int) -> Term:
        self._translator.theory.keep_to_the_deadline()
        return every(self.passes(rule, at) for at in range(len(self.values)))

    @cached_property
    def failing(self) -> list[Term]:
        """By rule, whether a cell fails the node when the rule is tried."""

        def failures(row: t.Row) -> Iterator[Term]:
            tests = [self._test(at, cell) for at, cell in enumerate(row.when)]
            for at, test in enumerate(tests):
                if not test.fails.eq(FALSE):
                    yield every([*(earlier.passes for earlier in tests[:at]), test.fails])

        return [FALSE if self._table.is_lenient else some(failures(row)) for row in self._table.rows]

    def is_refused_or_fails(self) -> Term:
        fails = some(self.failing)
        if self._table.hit_policy == "first" and not fails.eq(FALSE):
            is_last = [some([self.matches(rule), each]) for rule, each in enumerate(self.failing)]
            failures = [v.make("boolean", each) for each in self.failing]
            fails = v.is_true(
                first_of(self._translator.theory, is_last, failures, self._terms.literal(value=False))
            )
        return some([no(self.is_consulted), fails])

    def _test(self, at: int, cell: t.Formula) -> _Test:
        work = self._translator.load.worked_on
        if (key := (at, cell.source)) in self._tests:
            work += self._tests[key][1]
        else:
            self._translator.theory.keep_to_the_deadline()
            before = len(work)
            self._tests[key] = self._by_its_cuts(at, cell) or self._translated(at, cell), work[before:]
        return self._tests[key][0]

    def _translated(self, at: int, cell: t.Formula) -> _Test:
        found = self._translator.seeing({SUBJECT: self.values[at]}).value(cell)
        return _Test(v.is_true(found), v.is_absent(found))

    def _by_its_cuts(self, at: int, cell: t.Formula) -> _Test | None:
        """As the index has it, which is much quicker than translating it."""
        if cell.body == t.TRUE:
            return _Test(TRUE, FALSE)
        flips = flips_of(cell.body)
        if not flips or flips.scale not in _ANY_CONSTANT or (passes := self._on_its_scale(at, flips)) is None:
            return None
        self._translator.load.worked_on += [self.values[at]] * t.size(cell.body)
        if (is_on_it := is_a(self.values[at], str(flips.scale))).eq(TRUE):
            return _Test(passes, FALSE)
        # To a value of another kind, it makes no difference which constants the cell has.
        shape = _with_constant(cell.body, t.Literal(_ANY_CONSTANT[flips.scale]))
        if (key := (at, repr(shape))) not in self._by_shape:
            self._by_shape[key] = self._translated(at, replace(cell, body=shape))
        off_it = self._by_shape[key]
        return _Test(choose(is_on_it, passes, off_it.passes), every([no(is_on_it), off_it.fails]))

    def _on_its_scale(self, at: int, flips: Flips) -> Term | None:
        if flips.scale == "string":
            texts = [text for text, _ in flips.cuts]
            if texts[::2] != texts[1::2]:  # it has a range of texts
                return None
            value = v.field(self.values[at], "string")
            is_named = some(value == v.field(self._terms.literal(text), "string") for text in texts[::2])
            return no(is_named) if flips.starts_true else is_named
        is_past = [self._is_past(at, flips.scale, *cut) for cut in flips.cuts]
        stretches = list(zip([TRUE, *is_past], [*is_past, FALSE], strict=True))
        return some(every([start, no(end)]) for start, end in stretches[not flips.starts_true :: 2])

    def _beyond(self, at: int, scale: str, place: Decimal | int, is_after: int) -> Term:
        measure, bound = v.field(self.values[at], scale), place if scale == DATE else self._terms.real(place)
        return measure > bound if is_after else measure >= bound


def _with_constant(test: t.Tree, constant: t.Literal) -> t.Tree:
    match test:
        case t.Apply(sign, (t.Name(name), _)):
            return t.Apply(sign, (t.Name(name), constant))
    return replace(t.with_children(test, lambda part: _with_constant(part, constant)), at=0)
