"""One table as terms: what reaches it, and which rules match. Only what a question needs is translated."""

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from functools import cache, cached_property
from typing import NamedTuple

import z3

from edgewise_core.canvas.context import RunContext
from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import SUBJECT
from edgewise_core.language.tables.expansion import result_of
from edgewise_core.language.tables.index import Rules, flips_of, members
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.running.compiled import NodeTrees
from edgewise_core.running.program import Program
from edgewise_core.values.paths import Path
from edgewise_reasoner.proofs import values as v
from edgewise_reasoner.proofs.applying import Theory
from edgewise_reasoner.proofs.behaviours import Version
from edgewise_reasoner.proofs.frames import Behaviour, Frame
from edgewise_reasoner.proofs.table_layout import Layout
from edgewise_reasoner.proofs.terms import Mode
from edgewise_reasoner.proofs.translating import Translator
from edgewise_reasoner.proofs.values import FALSE, TRUE, Term, every, is_a, no, some


class _Test(NamedTuple):
    """If it is neither, it fails, or is null in a DMN table."""

    is_true: Term
    is_false: Term


class UpToTable(Version):
    """A program in which nothing is known of the nodes that cannot come before the table."""

    def __init__(
        self, theory: Theory, program: Program, given: Term, context: RunContext, *, layout: Layout
    ) -> None:
        flow, self._layout, self._table = program.flow, layout, layout.table
        self._outermost = [layout.node.id, *flow.containers_around(layout.node.id)][-1]
        self._before = flow.ancestors(self._outermost)
        super().__init__(theory, program, given, context)
        self.terms.suggest(layout.texts)
        self._translator, runs = self._at_the_table()
        columns = [self._column(at, column) for at, column in enumerate(self._table.inputs)]
        self.values = list(map(v.present, columns))
        self._cells: dict[tuple[int, str], _Test] = {}
        self.matches, self._is_past = cache(self._matches), cache(self._beyond)
        allowed = (
            self._cell(at, column.allowed).is_true
            for at, column in enumerate(self._table.inputs)
            if column.allowed
        )
        self.is_consulted = every([runs, no(some(map(v.is_absent, columns))), *allowed])

    def behaviour(
        self, frame: Frame, node: TypedNode, trees: NodeTrees, translator: Translator, runs: Term
    ) -> Behaviour:
        if frame.caller or self._before & frame.flow.graph.bit(node.id):
            return super().behaviour(frame, node, trees, translator, runs)
        return Behaviour(v.make("context", z3.FreshInt()), self._one_of(node, f"later {node.id}", []))

    def _at_the_table(self) -> tuple[Translator, Term]:
        node, top = self._layout.node, self.top
        ran = top.steps.get(self._outermost) if node.id in top.flow.reachable else None
        translator = top.translator(node.id)
        if node.id != self._outermost:
            translator = replace(translator, read=cache(self._read_in_a_round))
        values = {name: translator.value(tree) for name, tree in self._layout.inputs.items()}
        runs = every([ran.runs if ran else FALSE, no(some(map(v.is_absent, values.values())))])
        return replace(translator, names={name: v.present(each) for name, each in values.items()}), runs

    def _read_in_a_round(self, path: Path) -> Term:
        if path.root == "input":
            return self.top.read(path, None)
        value = self.terms.unknown(f"{path} in a round", [], v.JSON | {"missing"})
        return self.terms.doubt(value, "the rounds of a container")

    def _column(self, at: int, column: t.Column) -> Term:
        if not self._table.is_lenient:
            return self._translator.value(column.value or t.NULL)
        if self.terms.mode is Mode.SEARCH and (path := self._layout.input_read_by(at)):
            given, kinds = self.top.read(path, None), self._layout.kinds_tested(at)
            if times := sorted(kinds.intersection(v.TEMPORAL)):
                return self.theory.times.parsed(given, *times)
            self.terms.preferences.append(is_a(given, *sorted(kinds & v.JSON)) if kinds & v.JSON else TRUE)
            return given
        return self.terms.doubt(self.terms.unknown(f"column {at}", [], v.PRESENT | {v.RICH}), "a DMN input")

    def _cell(self, at: int, cell: t.Formula) -> _Test:
        if (key := (at, cell.source)) not in self._cells:
            self.theory.keep_to_the_deadline()
            self._cells[key] = self._by_its_cuts(at, cell) or self._translated(at, cell)
        return self._cells[key]

    def _by_its_cuts(self, at: int, cell: t.Formula) -> _Test | None:
        """As the index has it, which is much quicker than translating it."""
        if cell.body == t.TRUE:
            return _Test(TRUE, FALSE)
        flips, value = flips_of(cell.body), self.values[at]
        is_number = is_a(value, "number")
        if not flips or flips.scale != "number":
            return None
        if not is_number.eq(TRUE) and (not cell.is_lenient or t.NULL in t.parts_in(cell.body)):
            return None
        is_past = [self._is_past(at, *cut) for cut in flips.cuts]
        stretches = list(zip([TRUE, *is_past], [*is_past, FALSE], strict=True))
        passes = some(every([start, no(end)]) for start, end in stretches[not flips.starts_true :: 2])
        if not is_number.eq(TRUE):  # only a cell that denies constants passes a value of another kind
            denies = flips.starts_true and len(flips.cuts) % 2 == 0
            passes = v.choose(is_number, passes, self._translated(at, cell).is_true if denies else FALSE)
        return _Test(passes, no(passes))

    def _beyond(self, at: int, place: Decimal, is_after: int) -> Term:
        amount, bound = v.amount(self.values[at]), self.terms.real(place)
        return amount > bound if is_after else amount >= bound

    def _translated(self, at: int, cell: t.Formula) -> _Test:
        translator = replace(self._translator, names={**self._translator.names, SUBJECT: self.values[at]})

        def test(body: t.Tree) -> _Test:
            found = translator.value(replace(cell, body=body, is_lenient=False))
            is_boolean, truth = is_a(found, "boolean"), v.field(found, "boolean")
            return _Test(every([is_boolean, truth]), every([is_boolean, no(truth)]))

        def with_three_values(body: t.Tree) -> _Test:
            match body:
                case t.Apply("not", (inner,)):
                    return _Test(*reversed(with_three_values(inner)))
                case t.And(parts) | t.Or(parts):
                    true, false = zip(*map(with_three_values, parts), strict=True)
                    is_and = isinstance(body, t.And)
                    return _Test(every(true), some(false)) if is_and else _Test(some(true), every(false))
            if flips_of(body):  # one comparison with a constant, which is null just where it would fail
                return test(body)
            true_, false_ = (self.terms.doubt(z3.FreshBool(), "a cell of a DMN table") for _ in range(2))
            return _Test(true_, every([false_, no(true_)]))

        return with_three_values(cell.body) if cell.is_lenient else test(cell.body)

    def passes(self, rule: int, at: int) -> Term:
        return self._cell(at, self._table.rows[rule].when[at]).is_true

    def _matches(self, rule: int) -> Term:
        self.theory.keep_to_the_deadline()
        return every(self.passes(rule, at) for at in range(len(self.values)))

    def any_matches(self, rules: Rules) -> Term:
        self.theory.keep_to_the_deadline()
        return some(map(self.matches, members(rules)))

    def is_tried(self, count: int) -> Term:
        """The table is consulted, and no cell of its first so many rules fails the node."""
        return every([self.is_consulted, no(some(fails for rule, fails in self._failing if rule < count))])

    @cached_property
    def _failing(self) -> list[tuple[int, Term]]:
        def failures(row: t.Row) -> Iterable[Term]:
            tests = [self._cell(at, cell) for at, cell in enumerate(row.when)]
            for at, cell in enumerate(row.when):
                if not (fails := neither(at, cell.source)).eq(FALSE):
                    yield every([*(earlier.is_true for earlier in tests[:at]), fails])

        @cache
        def neither(at: int, source: str) -> Term:
            test = self._cells[at, source]
            return FALSE if test.is_false.eq(no(test.is_true)) else no(some(test))

        rows = () if self._table.is_lenient else self._table.rows
        return [(rule, fails) for rule, row in enumerate(rows) for fails in failures(row)]

    def may_disagree(self, one: int, other: int) -> Term:
        table = self._table
        if table.is_lenient:
            return TRUE
        results = (self._translator.value(result_of(table, table.rows[rule])) for rule in (one, other))
        return no(self.terms.equal(*map(v.present, results)))
