"""What can be seen of a table without the solver."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cache, cached_property, reduce
from itertools import accumulate
from operator import and_, or_, xor

from edgewise_core.language import tree as t
from edgewise_core.language.closures import compile_tree
from edgewise_core.language.feel.parser import SUBJECT
from edgewise_core.language.kinds import Value, identity
from edgewise_core.language.scope import Given
from edgewise_core.language.tables.expansion import otherwise, rank_of
from edgewise_core.language.tables.firing import Firing
from edgewise_core.language.tables.index import (
    ColumnIndex,
    Cut,
    Flips,
    Rules,
    constant_of,
    flips_of,
    members,
    passing_values,
    place_of,
)
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.running.compiled import NodeTrees
from edgewise_core.running.rehearsal import Rehearsal
from edgewise_core.running.results import StepKey
from edgewise_core.values import NodeFailure
from edgewise_core.values.paths import Path


class _Column:
    def __init__(self, cells: Sequence[t.Formula]) -> None:
        self.index = ColumnIndex(cells)
        self.cells = {cell.source: cell for cell in cells}
        self.rules_with: dict[str, Rules] = defaultdict(int)
        for rule, cell in enumerate(cells):
            self.rules_with[cell.source] |= 1 << rule
        self._all = (1 << len(cells)) - 1
        self._flips = {
            source: flips
            for source, cell in self.cells.items()
            if (flips := flips_of(cell.body)) and t.NULL not in t.parts_in(cell.body)
        }
        self._stretches = cache(self._along)
        self.meeting = cache(self._meeting)

    def _along(self, scale: Hashable) -> tuple[dict[Cut, int], list[Rules], Rules]:
        """The stretch that starts at each cut, the rules that pass in each, and those of other scales."""
        own: dict[str, Flips] = {source: each for source, each in self._flips.items() if each.scale == scale}
        cuts = sorted({cut for each in own.values() for cut in each.cuts})
        starts = {cut: at for at, cut in enumerate(cuts, 1)}
        flipped = [0] * (len(cuts) + 1)
        for source, each in own.items():
            for at in (*[0] * each.starts_true, *map(starts.__getitem__, each.cuts)):
                flipped[at] ^= self.rules_with[source]
        return starts, list(accumulate(flipped, xor)), self._all - sum(map(self.rules_with.__getitem__, own))

    def _meeting(self, source: str) -> Rules:
        """The rules whose cell may pass a value that this cell passes.

        Two cells that both pass a value off their scale only deny constants, and so meet on the scale too.
        """
        if not (flips := self._flips.get(source)):
            return self._all
        starts, passing, found = self._stretches(flips.scale)
        ends = [*[0] * flips.starts_true, *map(starts.__getitem__, flips.cuts), len(passing)]
        for start, end in zip(ends[::2], ends[1::2], strict=False):
            found = reduce(or_, passing[start:end], found)
        return found

    def stretches(self, scale: Hashable, value: Value) -> tuple[list[Cut], list[Rules]]:
        """The cuts on the value's scale, and the rules that may pass before, between and after them."""
        starts, passing, others = self._stretches(scale)
        known, passed = self.index.look_up(value)
        others &= passed | ~known
        return list(starts), [rules | others for rules in passing]

    @cached_property
    def constants(self) -> dict[tuple[Hashable, object], Value]:
        """Those that the cells name, by their scale and their place on it."""
        values = (constant_of(part) for cell in self.cells.values() for part in t.parts_in(cell.body))
        return {place: value for value in values if value is not None and (place := place_of(value))}

    @cached_property
    def samples(self) -> list[Value]:
        found = (value for cell in self.cells.values() for value in passing_values(cell.body))
        return list({repr(value): value for value in found}.values())

    def missed_by(self, value: Value) -> Rules:
        """The rules whose cell the value is sure not to pass."""
        known, passed = self.index.look_up(value)
        missed = known & ~passed
        for source, cell in self.cells.items():
            if self.rules_with[source] & ~known and _reads_only_its_value(cell):
                with suppress(NodeFailure):
                    passes = compile_tree(cell)(Given(), {SUBJECT: value})
                    missed |= 0 if passes else self.rules_with[source]
        return missed


def _reads_only_its_value(cell: t.Formula) -> bool:
    return set(cell.names) <= {SUBJECT} and not any(isinstance(part, t.Read) for part in t.parts_in(cell))


class Layout:
    def __init__(self, node: TypedNode, trees: NodeTrees, table: t.Table) -> None:
        self.node, self.inputs, self.table = node, trees.inputs, table
        self.all: Rules = (1 << len(table.rows)) - 1
        self.columns = [_Column([row.when[at] for row in table.rows]) for at in range(len(table.inputs))]
        self.needs_a_match = isinstance(otherwise(table), t.Mistake) or otherwise(table) == t.NULL
        self._places = {row.id: rule for rule, row in enumerate(table.rows)}
        self._is_own: dict[int, tuple[t.Table, bool]] = {}

    def firings_in(self, run: Rehearsal | None) -> list[tuple[StepKey, Firing]]:
        def is_own(table: t.Table) -> bool:  # a DMN table's cell may consult another
            if id(table) not in self._is_own:
                self._is_own[id(table)] = table, table == self.table
            return self._is_own[id(table)][1]

        return [
            (key, firing)
            for key, firing in (run.trace.firings if run else ())
            if key.node_id == self.node.id and not key.calls and is_own(firing.table)
        ]

    def fired(self, firing: Firing) -> Rules:
        return sum(1 << self._places[row.id] for row in firing.fired)

    def meeting(self, rule: int) -> Rules:
        """The other rules that may match together with it."""
        cells = zip(self.columns, self.table.rows[rule].when, strict=True)
        return reduce(and_, (column.meeting(cell.source) for column, cell in cells), self.all & ~(1 << rule))

    def outranking(self, rule: int) -> Rules:
        """Those that are sure to keep it from firing wherever they match."""
        if self.table.hit_policy == "first":
            return self.meeting(rule) & (1 << rule) - 1
        if self.table.hit_policy != "priority" or (own := self._ranks.get(rule)) is None:
            return 0
        return sum(1 << other for other in members(self.meeting(rule)) if self._ranks.get(other, own) < own)

    @cached_property
    def _ranks(self) -> dict[int, tuple[Value, int]]:
        table, found = self.table, {}
        if all(_reads_only_its_value(column.allowed) for column in table.outputs if column.allowed):
            for rule, row in enumerate(table.rows):
                if self.constant_results[rule] is not None:
                    with suppress(NodeFailure):
                        if (rank := compile_tree(rank_of(table, row))(Given(), {})) is not None:
                            found[rule] = rank, rule
        return found

    @cached_property
    def constant_results(self) -> list[Hashable]:
        """By rule, something that is equal for equal results. None if they depend on the run."""

        def of(row: t.Row) -> Hashable:
            if all(map(_reads_only_its_value, row.then)):
                with suppress(NodeFailure):
                    return identity([compile_tree(cell)(Given(), {}) for cell in row.then])
            return None

        return list(map(of, self.table.rows))

    def input_read_by(self, at: int) -> Path | None:
        """The input that a column tests as it is. In a DMN table, that is a guess by its name."""

        def path_of(tree: t.Tree | None) -> Path | None:
            match tree:
                case t.Formula(body=inner) | t.Typed(value=inner) | t.First((inner, t.NULL)):
                    return path_of(inner)
                case t.Read(path) if path.root == "input":
                    return path
                case t.Name(name):
                    return Path("input", (name,))
                case t.Member(whole, name) if around := path_of(whole):
                    return Path("input", (*around.parts, name))
            return None

        found = path_of(self.table.inputs[at].value)
        return found if found and found.parts and all(isinstance(each, str) for each in found.parts) else None

    @cached_property
    def texts(self) -> list[str]:
        return [value for column in self.columns for value in column.samples if isinstance(value, str)]
