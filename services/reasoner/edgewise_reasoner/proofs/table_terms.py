"""One table as terms: what reaches it, and which rules match. Only what a question needs is translated."""

from dataclasses import replace
from functools import cache

import z3

from edgewise_core.canvas.context import RunContext
from edgewise_core.language.tables.expansion import as_a_whole, result_of
from edgewise_core.language.tables.index import Rules, members
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.running.compiled import NodeTrees
from edgewise_core.running.program import Program
from edgewise_core.values.paths import Path
from edgewise_reasoner.proofs import values as v
from edgewise_reasoner.proofs.behaviours import Version
from edgewise_reasoner.proofs.cells import Cells
from edgewise_reasoner.proofs.frames import Behaviour, Frame
from edgewise_reasoner.proofs.standard import restored
from edgewise_reasoner.proofs.table_layout import Layout
from edgewise_reasoner.proofs.theory import Theory
from edgewise_reasoner.proofs.translating import Translator
from edgewise_reasoner.proofs.values import FALSE, Term, every, no, some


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
        self._cells = cells = Cells(self._translator, self._table)
        self.values, self.matches, self.passes = cells.values, cells.matches, cells.passes
        self.is_consulted = every([runs, cells.is_consulted])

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
        names = {name: v.present(each) for name, each in values.items()}
        if self._table.is_lenient:
            names = {name: restored(self.theory, each) for name, each in names.items()}
        return translator.seeing(names), runs

    def _read_in_a_round(self, path: Path) -> Term:
        if path.root == "input":
            return self.top.read(path, None)
        value = self.terms.unknown(f"{path} in a round", [], v.JSON | {"missing"})
        return self.terms.doubt(value, "the rounds of a container")

    def any_matches(self, rules: Rules) -> Term:
        self.theory.keep_to_the_deadline()
        return some(map(self.matches, members(rules)))

    def is_tried(self, count: int) -> Term:
        """The table is consulted, and no cell of its first so many rules fails the node."""
        return every([self.is_consulted, no(some(self._cells.failing[:count]))])

    def may_disagree(self, one: int, other: int) -> Term:
        table = self._table
        results = (
            self._translator.value(as_a_whole(table, result_of(table, table.rows[rule])))
            for rule in (one, other)
        )
        return no(self.terms.equal(*map(v.present, results)))
