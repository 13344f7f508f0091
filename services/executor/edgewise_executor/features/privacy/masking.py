"""What the API shows of a run, without what is sensitive in it."""

from edgewise.comparisons import worded
from edgewise.models.common import Notice
from edgewise.models.conditions import Compared
from edgewise.models.runs import Run, Wait
from edgewise.models.steps import RunEvent, StateWrite, Step
from edgewise.models.tables import TableUse
from edgewise_core.nodes.answer import ANSWER_FIELD
from edgewise_core.running.sensitivity import Sensitivity
from edgewise_core.values.paths import Path
from edgewise_core.values.sensitive import MASK, Marks, masked, masked_fields, within


def masked_run(run: Run, sensitivity: Sensitivity) -> Run:
    error = run.error
    if error and sensitivity.touches(error.node_id):
        error = error.model_copy(update={"message": MASK})
    return run.model_copy(
        update={
            "inputs": masked_fields(run.inputs, sensitivity.input),
            "output": masked_fields(run.output, sensitivity.output),
            "error": error,
            "waiting": [masked_wait(wait, sensitivity) for wait in run.waiting],
            "masked": True,
        }
    )


def wholly_masked(run: Run) -> Run:
    """One that has ended."""
    values = {name: masked_fields(getattr(run, name), marks=True) for name in ("inputs", "output")}
    error = run.error and run.error.model_copy(update={"message": MASK})
    return run.model_copy(update=values | {"error": error, "masked": True})


def masked_wait(wait: Wait, sensitivity: Sensitivity) -> Wait:
    marks = sensitivity.inside(wait.calls).inputs_of(wait.node_id)
    prompt = MASK if within(marks, ["prompt"]) else wait.prompt
    return wait.model_copy(
        update={"prompt": prompt, "details": masked(wait.details, within(marks, ["details"]))}
    )


def masked_step(step: Step, sensitivity: Sensitivity) -> Step:
    own, node_id = sensitivity.inside(step.calls), step.node_id
    if not own.touches(node_id):
        return step
    return step.model_copy(
        update={
            "inputs": masked_fields(step.inputs, own.inputs_of(node_id)),
            "outputs": masked_fields(step.outputs, own.outputs_of(node_id)),
            "error": step.error and Notice(code=step.error.code, message=MASK),
            "notes": [MASK for _ in step.notes],
            "nulled": [MASK for _ in step.nulled],
            "compared": [_masked_test(test, own, node_id) for test in step.compared],
            "tables": [_masked_use(use, own.columns_of(node_id)) for use in step.tables],
            "writes": [_masked_write(write, own.state) for write in step.writes],
        }
    )


def _masked_test(test: Compared, sensitivity: Sensitivity, node_id: str) -> Compared:
    values = [
        each.model_copy(update={"value": None, "withheld": "masked"})
        if not each.withheld and any(sensitivity.at(Path.parse(read), node_id) for read in each.reads)
        else each
        for each in test.values
    ]
    return (
        test if values == test.values else worded(test.model_copy(update={"values": values, "holds": None}))
    )


def _masked_write(write: StateWrite, state: Marks) -> StateWrite:
    marks = within(state, Path.parse(write.target).parts)
    return write.model_copy(update={"value": masked(write.value, marks)})


def _masked_use(use: TableUse, columns: Marks) -> TableUse:
    """The nearest rule would tell how near the value came."""
    nearest = None if columns else use.nearest
    return use.model_copy(update={"inputs": masked_fields(use.inputs, columns), "nearest": nearest})


def masked_event(event: RunEvent, sensitivity: Sensitivity) -> RunEvent:
    return event.model_copy(
        update={
            "step": event.step and masked_step(event.step, sensitivity),
            "wait": event.wait and masked_wait(event.wait, sensitivity),
            "run": event.run and masked_run(event.run, sensitivity),
        }
    )


def may_stream(calls: tuple[str, ...], node_id: str, sensitivity: Sensitivity) -> bool:
    """Whether the text of a step may be shown as it arrives."""
    return not (sensitivity.inside(calls).outputs_of(node_id) or within(sensitivity.output, [ANSWER_FIELD]))
