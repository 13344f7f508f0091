"""How the steps of a walk are shown, whether the run is stored or only previewed."""

from edgewise.models.common import Notice
from edgewise.models.steps import UntimedStep
from edgewise_core.canvas import ERROR
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.declaration import Finished
from edgewise_core.running.results import Failed, StepKey
from edgewise_core.running.setup import Setup
from edgewise_core.values import JsonObject


def describe_step(key: StepKey, node: TypedNode, status: str, setup: Setup) -> JsonObject:
    """The fields that a step has from its start."""
    stand_in = setup.makes_up(node) and status != "skipped"
    return key._asdict() | {"type": node.type.name, "status": status, "stand_in": stand_in}


def note_result(step: UntimedStep, result: Finished | Failed | None) -> None:
    if isinstance(result, Finished):
        step.status, step.outputs, step.outcome = "succeeded", result.outputs, result.outcome
        step.error = None
    elif result:
        step.status, step.outcome, step.error = "failed", ERROR, Notice.model_validate(result)
    else:
        step.status = "cancelled"
