"""Puts inputs for a rule together, column by column, so that a large table needs few calls of the solver."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from edgewise.models.proofs import Witness
from edgewise_core.language import tree as t
from edgewise_core.language.kinds import Value, as_json
from edgewise_core.language.tables.firing import Firing
from edgewise_core.language.tables.index import Rules
from edgewise_core.values import Json, JsonObject, NodeFailure, schemas
from edgewise_core.values.paths import Path, follow
from edgewise_core.values.schemas import Checker
from edgewise_reasoner.proofs.table_layout import Layout
from edgewise_reasoner.proofs.trials import with_value


class Composer:
    def __init__(self, layout: Layout, schema: JsonObject) -> None:
        self._layout, self._schema = layout, schema
        self._direct = [layout.input_read_by(at) for at in range(len(layout.columns))]
        self._base: Witness | None = None
        self._options: list[dict[Rules, tuple[Witness | None, dict[Path, Json]]]] = [
            {passed: (None, {path: value}) for passed, value in self._samples(at, path)} if path else {}
            for at, path in enumerate(self._direct)
        ]
        """For each column, by the rules that its value may pass: the inputs that gave it that value."""

    def _may_pass(self, at: int, value: Value) -> Rules:
        known, passed = self._layout.columns[at].index.look_up(value)
        return self._layout.all & (passed | ~known)

    def _samples(self, at: int, path: Path) -> Iterator[tuple[Rules, Json]]:
        declared, seen = schemas.look_up(self._schema, path.parts), set()
        with suppress(schemas.SchemaError, NodeFailure):  # then runs have to supply the values
            checker = Checker(declared.schema if declared else {})
            for value in self._layout.columns[at].samples:
                passed = self._may_pass(at, value)
                if passed not in seen and not checker.violations(as_json(value)):
                    seen.add(passed)
                    yield passed, as_json(value)

    def learn(self, witness: Witness, firing: Firing) -> None:
        self._base = witness
        for at, value in enumerate(firing.values):
            if (passed := self._may_pass(at, value)) not in self._options[at]:
                given = {path: follow(witness.inputs, path.parts) for path in self._sources(at, witness)}
                self._options[at][passed] = None if self._direct[at] else witness, given

    def _sources(self, at: int, witness: Witness) -> Iterable[Path]:
        """The inputs that a column's value is likely to come from."""
        if path := self._direct[at]:
            return [path]
        formula = self._layout.table.inputs[at].value or t.NULL
        reads = [part.path for part in t.parts_in(formula) if isinstance(part, t.Read)]
        if reads and all(path.root == "input" and path.parts for path in reads):
            return [Path("input", path.parts[:1]) for path in reads]
        taken = {path.head for path in self._direct if path}
        return [Path("input", (name,)) for name in witness.inputs if name not in taken]

    def inputs_for(self, wanted: Rules, shunned: Rules) -> Witness | None:
        """A guess at a run in which all the wanted rules match, and none of the shunned."""
        if (base := self._base) is None:
            return None
        values: dict[Path, Json] = {}
        for options in self._options:
            suiting = (passed for passed in options if passed & wanted == wanted)
            if shunned:
                best = min(suiting, key=lambda passed: (passed & shunned).bit_count(), default=None)
            else:
                best = next(suiting, None)
            if best is None:
                return None
            shunned &= best
            base, values = options[best][0] or base, values | options[best][1]
        inputs = base.inputs
        for path, value in values.items():
            inputs = with_value(inputs, path.parts, value)
        return base.model_copy(update={"inputs": inputs})
