"""The gaps, the overlaps and the rules that never fire, in each decision table of a workflow."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from operator import or_
from typing import NamedTuple

from edgewise.models.proofs import Gap, Overlap, TableAnalysis, Unsettled, Witness
from edgewise_core.analysis.flow import Flow
from edgewise_core.language import tree as t
from edgewise_core.language.kinds import kind_of
from edgewise_core.language.tables.expansion import CONFLICT
from edgewise_core.language.tables.firing import Firing
from edgewise_core.language.tables.index import Rules, members
from edgewise_core.running.rehearsal import Rehearsal
from edgewise_core.running.results import Failed
from edgewise_reasoner.proofs import reasons
from edgewise_reasoner.proofs.job import not_analysed, tables_in
from edgewise_reasoner.proofs.prover import Finding, Model, Prover, Question
from edgewise_reasoner.proofs.table_gaps import MissingRules
from edgewise_reasoner.proofs.table_layout import Layout
from edgewise_reasoner.proofs.table_terms import UpToTable
from edgewise_reasoner.proofs.table_trials import Composer
from edgewise_reasoner.proofs.trees import trees_of
from edgewise_reasoner.proofs.values import JSON, TRUE, Term, every, is_a, no, some

MOST_GAPS = 10
MOST_OVERLAPS = 100
_SHARE_OF_THE_TIME = 0.85
"""The rest is for examples and failures."""


def analyse_tables(prover: Prover, flow: Flow) -> list[TableAnalysis]:
    """Small tables go first, and leave the time that they do not need to the larger ones."""
    tables, found = tables_in(flow), {}
    end = time.monotonic() + (prover.deadline - time.monotonic()) * _SHARE_OF_THE_TIME
    for done, (node, _) in enumerate(sorted(tables, key=lambda each: len(each[1].rules))):
        trees, now = trees_of(prover.programs[0], node), time.monotonic()
        table = next(
            (part for part in t.parts_in(trees.outputs or t.NULL) if isinstance(part, t.Table)), None
        )
        if table is None or now >= end:
            reason = reasons.OUT_OF_TIME if table else "The table cannot be evaluated. Validation says why."
            found[node.id] = not_analysed(node.id, reason)
            continue
        layout, until = Layout(node, trees, table), now + (end - now) * min(2 / (len(tables) - done), 1)
        found[node.id] = _Analysis(
            prover.about(partial(UpToTable, layout=layout), until), layout, flow
        ).result()
    return [found[node.id] for node, _ in tables]


class _Side(NamedTuple):
    """Of a gap: the values of one kind, in one column, that pass none of these rules' cells."""

    at: int
    kind: str
    missed: Rules


class _Clashes(NamedTuple):
    """Whether some rule matches together with one of its rivals, in a way that the hit policy forbids."""

    layout: Layout
    rivals: dict[int, Rules]

    def _is_sure(self, rule: int, other: int) -> bool:
        if self.layout.table.hit_policy == "unique":
            return True
        return None not in (self.layout.constant_results[rule], self.layout.constant_results[other])

    def goal(self, table: UpToTable) -> Term:
        def clashes(rule: int, other: int) -> Term:
            table.theory.keep_to_the_deadline()
            disagree = TRUE if self._is_sure(rule, other) else table.may_disagree(rule, other)
            return every([table.matches(other), disagree])

        overlaps = (
            every([table.matches(rule), some(clashes(rule, other) for other in members(others))])
            for rule, others in self.rivals.items()
        )
        return every([table.is_tried(len(self.layout.table.rows)), some(overlaps)])

    def pairs_in(self, firing: Firing, failure: str | None) -> Iterator[tuple[int, int]]:
        fired = self.layout.fired(firing)
        for rule in members(fired):
            for other in members(fired & self.rivals.get(rule, 0)):
                if self._is_sure(rule, other) or failure == CONFLICT:
                    yield rule, other

    def is_shown_by(self, firing: Firing, failure: str | None) -> bool:
        return any(self.pairs_in(firing, failure))


class _Analysis:
    def __init__(self, prover: Prover, layout: Layout, flow: Flow) -> None:
        self._prover, self._layout, self._rows = prover, layout, layout.table.rows
        self._composer = Composer(layout, flow.input_schema)
        self._found = TableAnalysis(node_id=layout.node.id)
        self._fired: Rules = 0

    def result(self) -> TableAnalysis:
        consulted = self._settle(lambda table: table.is_consulted, lambda _firing, _failure: True)
        if not (consulted.witness or consulted.reason):
            self._found.never_fire = [row.id for row in self._rows]
            return self._found
        for rule in range(len(self._rows)):  # what needs no solver comes first, as time may run out
            self._try_to_fire(rule)
        if self._layout.needs_a_match:
            self._find_gaps()
        if self._layout.table.hit_policy in ("unique", "any"):
            self._find_overlaps()
        idle = self._idle_among(list(range(len(self._rows))))
        self._found.never_fire = [self._rows[rule].id for rule in idle]
        return self._found

    def _leave(self, about: str, reason: str, *rules: int) -> None:
        listed = self._found.unsettled
        if not (entry := next((e for e in listed if (e.about, e.reason) == (about, reason)), None)):
            listed.append(entry := Unsettled(about=about, reason=reason))
        entry.rules += [self._rows[rule].id for rule in rules]

    def _firings(self, run: Rehearsal | None) -> Iterator[tuple[Firing, str | None]]:
        """Each with the code of the node's failure, if it failed."""
        for key, firing in self._layout.firings_in(run):
            result = run and run.trace.results.get(key)
            yield firing, result.code if isinstance(result, Failed) else None

    def _run(self, witness: Witness | None) -> list[tuple[Firing, str | None]]:
        if witness is None:
            return []
        firings = list(self._firings(self._prover.rehearse(witness)[0]))
        for firing, _ in firings:
            self._fired |= self._layout.fired(firing)
            self._composer.learn(witness, firing)
        return firings

    def _settle(
        self,
        goal: Callable[[UpToTable], Term],
        shows: Callable[[Firing, str | None], bool],
        guesses: Iterable[Witness | None] = (),
    ) -> Finding:
        def of_model(model: Model) -> Term:
            assert isinstance(model.first, UpToTable)  # noqa: S101 - the prover was made so
            return goal(model.first)

        for guess in guesses:
            if not self._prover.is_late() and any(shows(*each) for each in self._run(guess)):
                return Finding(guess)
        found = self._prover.settle(
            Question(of_model, lambda run: any(shows(*each) for each in self._firings(run)))
        )
        self._run(found.witness)
        return found

    def _find_gaps(self) -> None:
        layout = self._layout
        known: list[list[_Side]] = []
        missing = MissingRules(layout)

        def is_on(table: UpToTable, side: _Side) -> Term:
            cells = (rules & side.missed for rules in layout.columns[side.at].rules_with.values())
            passes = some(table.passes(next(members(rules)), side.at) for rules in cells if rules)
            return every([is_a(table.values[side.at], side.kind) if side.kind in JSON else TRUE, no(passes)])

        def goal(table: UpToTable) -> Term:
            elsewhere = (no(every(is_on(table, side) for side in gap)) for gap in known)
            return every([table.is_tried(len(self._rows)), no(table.any_matches(layout.all)), *elsewhere])

        def is_new(firing: Firing, _failure: str | None) -> bool:
            if firing.fired:
                return False
            sides = self._sides(firing) if known else []
            return not any(
                all(sides[at].kind == kind and not missed & ~sides[at].missed for at, kind, missed in gap)
                for gap in known
            )

        while (found := self._settle(goal, is_new, [self._composer.inputs_for(0, layout.all)])).witness:
            if len(known) == MOST_GAPS:
                return self._leave("gaps", f"There are more than the {MOST_GAPS} that are listed.")
            firing = next(each[0] for each in self._run(found.witness) if is_new(*each))
            self._found.gaps.append(Gap(when=missing.around(firing.values), **vars(found.witness)))
            gap = self._sides(firing)
            if _missed(gap) != layout.all:
                return self._leave("gaps", "There may be others, as cells depend on more than their column.")
            for side in list(gap):  # without the columns that play no part in it
                if _missed(rest := [each for each in gap if each is not side]) == layout.all:
                    gap = rest
            known.append(gap)
        return self._leave("gaps", found.reason) if found.reason else None

    def _sides(self, firing: Firing) -> list[_Side]:
        columns = self._layout.columns
        return [
            _Side(at, kind_of(each), columns[at].missed_by(each)) for at, each in enumerate(firing.values)
        ]

    def _find_overlaps(self) -> None:
        rivals: dict[int, Rules] = {}
        for rule in range(len(self._rows)):
            if self._prover.is_late():
                return self._leave("overlaps", reasons.OUT_OF_TIME, *range(len(self._rows)))
            rivals[rule] = self._rivals(rule)
        pairs: list[tuple[int, int, Witness]] = []
        for rule, rival, witness in self._overlaps_among(rivals):
            if len(pairs) == MOST_OVERLAPS:
                self._leave("overlaps", f"There are more than the {MOST_OVERLAPS} that are listed.")
                break
            pairs.append((rule, rival, witness))
        for rule, rival, witness in sorted(pairs, key=lambda pair: pair[:2]):
            ids = [self._rows[rule].id, self._rows[rival].id]
            self._found.overlaps.append(Overlap(rules=ids, **vars(witness)))
        return None

    def _rivals(self, rule: int) -> Rules:
        """The later rules that may match with it, and may not."""
        later = self._layout.meeting(rule) >> rule << rule
        if self._layout.table.hit_policy == "unique":
            return later
        results = self._layout.constant_results
        return sum(
            1 << other
            for other in members(later)
            if (results[rule] is None or results[rule] != results[other])
            and [cell.source for cell in self._rows[rule].then] != [c.source for c in self._rows[other].then]
        )

    def _overlaps_among(self, rivals: dict[int, Rules]) -> Iterator[tuple[int, int, Witness]]:
        """Asks about all the pairs at once, and takes those that it finds out of `rivals`."""
        while rivals := {rule: others for rule, others in rivals.items() if others}:
            clashes = _Clashes(self._layout, rivals)
            guesses = (
                self._composer.inputs_for(1 << rule | others & -others, 0) for rule, others in rivals.items()
            )
            found = self._settle(clashes.goal, clashes.is_shown_by, guesses)
            if found.reason and len(rivals) > 1 and not self._prover.is_late():
                for half in _halves(list(rivals)):
                    yield from self._overlaps_among({rule: rivals[rule] for rule in half})
            elif found.reason:
                self._leave("overlaps", found.reason, *rivals)
            if not found.witness:
                return
            for shown in self._run(found.witness):
                for rule, other in clashes.pairs_in(*shown):
                    rivals[rule] &= ~(1 << other)
                    yield rule, other, found.witness

    def _try_to_fire(self, rule: int) -> bool:
        if not (self._fired >> rule & 1 or self._prover.is_late()):
            self._run(self._composer.inputs_for(1 << rule, self._layout.outranking(rule)))
        return bool(self._fired >> rule & 1)

    def _idle_among(self, rules: list[int]) -> Iterator[int]:
        """Asks about them all at once, as an earlier node may rule out hundreds."""
        layout = self._layout

        def goal(table: UpToTable) -> Term:
            def fires(rule: int) -> Term:
                tried = rule if layout.table.hit_policy == "first" else len(self._rows)
                is_outranked = table.any_matches(layout.outranking(rule))
                return every([table.is_tried(tried), table.matches(rule), no(is_outranked)])

            return some(map(fires, rules))

        def shows(firing: Firing, _failure: str | None) -> bool:
            return not set(members(layout.fired(firing))).isdisjoint(rules)

        if not (rules := [rule for rule in rules if not self._try_to_fire(rule)]):
            return
        found = self._settle(goal, shows)
        if found.is_proof:
            yield from rules
        elif found.reason and (len(rules) == 1 or self._prover.is_late()):
            self._leave("never_fire", found.reason, *rules)
        else:
            for half in _halves([rule for rule in rules if not self._fired >> rule & 1]):
                yield from self._idle_among(half)


def _halves(rules: list[int]) -> tuple[list[int], list[int]]:
    return rules[: len(rules) // 2], rules[len(rules) // 2 :]


def _missed(sides: list[_Side]) -> Rules:
    return reduce(or_, (side.missed for side in sides), 0)
