"""How the steps of a walk are shown, whether the run is stored or only previewed."""

from collections.abc import Callable, Sequence

from edgewise.models.common import Notice
from edgewise.models.steps import StateWrite, UntimedStep
from edgewise.models.tables import FailedCell, NearestRule, TableUse
from edgewise_core.canvas import ERROR
from edgewise_core.language.kinds import Value, as_json, quoted
from edgewise_core.language.tables.firing import Firing
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.declaration import Excused, Finished
from edgewise_core.running.explaining import Written
from edgewise_core.running.results import Failed, StepKey
from edgewise_core.running.setup import Setup
from edgewise_core.values import Json, JsonObject, NodeFailure

_MOST_TABLE_USES = 20


def describe_step(key: StepKey, node: TypedNode, status: str, setup: Setup) -> JsonObject:
    """The fields that a step has from its start."""
    stand_in = setup.makes_up(node) and status != "skipped"
    return key._asdict() | {"type": node.type.name, "status": status, "stand_in": stand_in}


def table_uses(
    firings: Sequence[Firing], redacted: Callable[[JsonObject], JsonObject] = dict
) -> list[TableUse]:
    return [
        TableUse(
            inputs=redacted(
                {
                    column.name: shown_value(value)
                    for column, value in zip(each.table.inputs, each.values, strict=True)
                }
            ),
            fired=[row.id for row in each.fired],
            nearest=_nearest(each),
        )
        for each in firings[:_MOST_TABLE_USES]
    ]


def state_writes(writes: list[Written], shown: Callable[[JsonObject], JsonObject] = dict) -> list[StateWrite]:
    """`shown` is given each value under its target. One that it leaves out is null."""
    return [
        StateWrite(target=str(target), reducer=reducer, value=shown({str(target): new}).get(str(target)))
        for target, reducer, new in writes
    ]


def shown_value(value: Value) -> Json:
    try:
        return as_json(value)
    except NodeFailure:  # a range or a function
        return quoted(value, 200)


def _nearest(firing: Firing) -> NearestRule | None:
    if not (miss := firing.nearest and firing.nearest()):
        return None
    failed = [
        FailedCell(column=firing.table.inputs[at].name, cell=miss.row.when[at].source) for at in miss.columns
    ]
    return NearestRule(rule_id=miss.row.id, failed=failed)


def note_result(step: UntimedStep, result: Finished | Failed | None) -> None:
    if isinstance(result, Finished):
        step.status, step.outputs, step.outcome = "succeeded", result.outputs, result.outcome
        step.error = None
        step.nulled = list(result.errors) if isinstance(result, Excused) else []
    elif result:
        step.status, step.outcome, step.error = "failed", ERROR, Notice.model_validate(result)
    else:
        step.status = "cancelled"
