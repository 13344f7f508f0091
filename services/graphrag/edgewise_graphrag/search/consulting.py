"""What a condition or a decision table can still decide when only some of what it reads is known."""

from edgewise_core.language import tree as t
from edgewise_core.language.closures import Closure, compile_tree
from edgewise_core.language.feel.parser import SUBJECT
from edgewise_core.language.scope import Scope


class PartialChoice:
    def __init__(self, choice: t.If, passed_over: tuple[type[Exception], ...]) -> None:
        """A test that raises one of `passed_over` may or may not hold."""
        branches = (*choice.branches, (t.TRUE, choice.otherwise))
        self._branches = [(compile_tree(test), compile_tree(outcome)) for test, outcome in branches]
        self._passed_over = passed_over

    def possible(self, scope: Scope) -> set[str]:
        found = set[str]()
        for test, outcome in self._branches:
            try:
                if test(scope, {}) is True:
                    return found | {str(outcome(scope, {}))}
            except self._passed_over:
                found.add(str(outcome(scope, {})))
        return found


class PartialTable:
    def __init__(self, table: t.Table, passed_over: tuple[type[Exception], ...]) -> None:
        """A cell that raises one of `passed_over` may or may not match."""
        self._table, self._passed_over = table, passed_over
        self._tests: dict[tuple[int, str], Closure] = {}

    def possible(self, scope: Scope) -> dict[str, bool] | None:
        """Whether each rule that may match surely does, by its id. None if no cell can be judged."""
        verdicts: dict[tuple[int, str], bool | None] = {}

        def passes(at: int, cell: t.Formula) -> bool | None:
            if (key := (at, cell.source)) not in verdicts:
                try:
                    verdicts[key] = self._test(at, cell)(scope, {}) is True
                except self._passed_over:
                    verdicts[key] = None
            return verdicts[key]

        found = dict[str, bool]()
        for row in self._table.rows:
            said = {passes(at, cell) for at, cell in enumerate(row.when) if cell.body != t.TRUE}
            if False not in said:
                found[row.id] = None not in said
                if found[row.id] and self._table.hit_policy == "first":
                    break
        return found if any(each is not None for each in verdicts.values()) else None

    def _test(self, at: int, cell: t.Formula) -> Closure:
        if (key := (at, cell.source)) not in self._tests:
            self._tests[key] = compile_tree(t.Let(((SUBJECT, self._table.inputs[at].value or t.NULL),), cell))
        return self._tests[key]
