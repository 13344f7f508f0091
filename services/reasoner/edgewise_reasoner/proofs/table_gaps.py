"""The rule that a table lacks: a gap's values, widened column by column until they meet another rule."""

from bisect import bisect_right
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_

from edgewise_core.language.kinds import Value, spelt
from edgewise_core.language.tables.index import BEFORE, Cut, Rules, place_of
from edgewise_reasoner.proofs.table_layout import Layout

_MOST_TEXTS = 50


@dataclass
class _Test:
    """Some stretches of a scale, which a column's cells cut up. Stretch n begins at cut n - 1."""

    scale: Hashable
    cuts: list[Cut]
    meeting: list[Rules]
    """For each stretch, the rules that may pass in it."""
    stretches: Collection[int]
    cell: str

    def met(self) -> Rules:
        return -1 if self.cell == "-" else reduce(or_, (self.meeting[at] for at in self.stretches))


class MissingRules:
    """Those that it gives overlap neither the table's rules nor each other."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._given: list[list[_Test]] = []

    def around(self, values: Sequence[Value]) -> list[str]:
        """The cells under `when`."""
        count = len(self._layout.table.rows)
        everyone = (1 << count + len(self._given)) - 1
        tests = [self._test_of(at, value) for at, value in enumerate(values)]
        if met := reduce(and_, (test.met() for test in tests), everyone):
            # An earlier one has these values too, or it cannot be seen where some cells pass.
            tests = self._given[(met >> count).bit_length() - 1] if met >> count else tests
            return [test.cell for test in tests]
        for at, test in enumerate(tests):
            rivals = reduce(and_, (other.met() for other in tests if other is not test), everyone)
            if not rivals:
                test.cell = "-"
            elif test.cuts:
                self._widen(at, test, rivals)
        self._given.append(tests)
        return [test.cell for test in tests]

    def _test_of(self, at: int, value: Value) -> _Test:
        column, placed = self._layout.columns[at], place_of(value)
        if placed and not isinstance(value, bool):
            cuts, meeting = column.stretches(placed[0], value)
            own = bisect_right(cuts, (placed[1], BEFORE))
            test = _Test(placed[0], cuts, meeting, [own], spelt(value))
        else:
            test = _Test(spelt(value), [], [self._layout.all & ~column.missed_by(value)], [0], spelt(value))
        for rule, given in enumerate((tests[at] for tests in self._given), len(self._layout.table.rows)):
            if given.cell == "-" or given.scale == test.scale:
                for stretch in range(len(test.meeting)) if given.cell == "-" else given.stretches:
                    test.meeting[stretch] |= 1 << rule
        return test

    def _widen(self, at: int, test: _Test, rivals: Rules) -> None:
        cuts, (own,) = test.cuts, test.stretches
        free = {stretch for stretch, rules in enumerate(test.meeting) if not rules & rivals}
        constants = self._layout.columns[at].constants

        def bound(cut: int) -> str:
            return spelt(constants[test.scale, cuts[cut][0]])

        points = {stretch for stretch in range(1, len(cuts)) if cuts[stretch - 1][0] == cuts[stretch][0]}
        taken = set(range(len(test.meeting))) - free
        if test.scale == "string" and own in points:
            test.stretches = sorted({own, *sorted(free & points)[:_MOST_TEXTS]})
            test.cell = ", ".join(map(bound, test.stretches))
            return
        if test.scale == "string" and taken <= points and 0 < len(taken) <= _MOST_TEXTS:
            test.stretches, test.cell = free, f"not({', '.join(map(bound, sorted(taken)))})"
            return
        first = max((stretch + 1 for stretch in taken if stretch < own), default=0)
        last = min((stretch - 1 for stretch in taken if stretch > own), default=len(cuts))
        test.stretches = range(first, last + 1)
        has_start, has_end = cuts[first - 1][1] == BEFORE, last < len(cuts) and cuts[last][1] != BEFORE
        if not taken:  # only rules about null, or about another kind of value, are in the way
            test.cell = f"< {bound(0)}, >= {bound(0)}"
        elif first == 0:
            test.cell = f"<{'=' * has_end} {bound(last)}"
        elif last == len(cuts):
            test.cell = f">{'=' * has_start} {bound(first - 1)}"
        elif first != last or first not in points:
            test.cell = f"{'(['[has_start]}{bound(first - 1)}..{bound(last)}{')]'[has_end]}"
