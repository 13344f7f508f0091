from collections.abc import Sequence

from edgewise.comparisons import comparisons
from edgewise.models.steps import UntimedStep
from edgewise.steps import describe_step, note_result, state_writes, table_uses
from edgewise_core.language.tables.firing import Firing
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.explaining import Examiner, Test, Written
from edgewise_core.running.results import Failed, StepKey
from edgewise_core.running.setup import Setup
from edgewise_core.values import JsonObject


class Tracer(Examiner):
    """Keeps every step of a walk that has no effects, in the order in which they began."""

    def __init__(self, setup: Setup) -> None:
        super().__init__()
        self._setup = setup
        self.steps: dict[StepKey, UntimedStep] = {}

    def began(self, key: StepKey, node: TypedNode, inputs: JsonObject | None) -> None:
        self.steps[key] = UntimedStep(**describe_step(key, node, "running", self._setup), inputs=inputs)

    def skipped(self, key: StepKey, node: TypedNode) -> None:
        self.steps[key] = UntimedStep(**describe_step(key, node, "skipped", self._setup))

    def compared(self, key: StepKey, tests: list[Test]) -> None:
        self.steps[key].compared = comparisons(tests)

    def consulted(self, key: StepKey, firings: Sequence[Firing]) -> None:
        self.steps[key].tables = table_uses(firings)

    def wrote(self, key: StepKey, writes: list[Written]) -> None:
        self.steps[key].writes = state_writes(writes)

    def ended(self, key: StepKey, result: Finished | Failed | None) -> None:
        if step := self.steps.get(key):  # unless the step limit stopped it before it began
            note_result(step, result)
