"""A whole LEMON file as a canvas."""

from collections import Counter

from edgewise.formats.format import Translation
from edgewise.intake import refuse_oversized
from edgewise.models.workflows import Loss
from edgewise_authoring.formats.lemon.links import edges_of
from edgewise_authoring.formats.lemon.records import File, Step
from edgewise_authoring.formats.lemon.shapes import drawing_of
from edgewise_authoring.formats.lemon.steps import StepTranslator
from edgewise_authoring.formats.lemon.variables import RESULT, Variables
from edgewise_core.analysis.graph import Graph
from edgewise_core.canvas import Canvas
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits
from edgewise_platform.refusals import Invalid

_UNSAVED_ID = "draft"
"""The editor gives this id to every flowchart that was never saved."""


def translate(document: JsonObject, limits: Limits) -> Translation:
    refuse_oversized(document.get("flowchart") or document, limits)
    file = File.model_validate(document)
    losses: list[Loss] = []
    drawing = drawing_of(file, losses)
    refuse_oversized(vars(drawing), limits)
    steps = drawing.nodes
    for step_id, times in Counter(step.id for step in steps).most_common(1):
        if times > 1:
            raise Invalid("invalid_file", f"{times} nodes have the id {step_id!r}. Give each its own.")

    edges = edges_of(drawing, losses)
    graph = Graph((step.id for step in steps), ((edge.source, edge.target) for edge in edges))
    variables = Variables(file.variables or file.inputs, steps, graph, losses)
    translator = StepTranslator(variables, file.output_type, losses)
    notes = {output.name: output.description for output in file.outputs}
    nodes = [_appearance(step, notes) | translator.translate(step) for step in steps]
    for node in nodes:  # only now is it known which steps must write state
        node["writes"] = {
            target: {"path": str(path)} for target, path in variables.writes[node["id"]].items()
        }

    details = {
        key: getattr(file, key) or getattr(file.metadata, key)
        for key in ("name", "description", "domain", "tags")
    }
    contract = {
        "input": variables.input_schema,
        "state": {"type": "object", "properties": variables.state} if variables.state else None,
        # Requiring the result fails a run that stops short of an end, as LEMON does.
        "output": {
            "type": "object",
            "properties": {RESULT: _result_schema(file, steps)},
            "required": [RESULT],
        },
    }
    # LEMON computes with floats, and prints their results.
    parts = {"numbers": "binary", "contract": contract, "nodes": nodes, "edges": edges}
    canvas = Canvas.model_validate(details | parts)
    return Translation(canvas, file.id if file.id not in ("", _UNSAVED_ID) else None, losses)


def _appearance(step: Step, output_notes: dict[str, str]) -> JsonObject:
    note = output_notes.get(step.label, "") if step.type == "end" else step.calculation.output.description
    return {
        "id": step.id,
        "label": step.label or None,
        "description": step.description or note,
        "position": None if step.x is None or step.y is None else {"x": step.x, "y": step.y},
        "data": {"color": step.color} if step.color else None,
    }


def _result_schema(file: File, steps: list[Step]) -> JsonObject:
    """It has no type, as an end that only has a label gives text whatever the workflow declares."""
    labels = {step.label for step in steps if step.type == "end"}
    described = [output for output in file.outputs if output.name not in labels]
    text = "; ".join(": ".join(filter(None, (output.name, output.description))) for output in described)
    return {"description": text} if text else {}
