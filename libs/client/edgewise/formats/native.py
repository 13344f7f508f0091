"""Our own canvas: bare, with a `workflow_id` beside its fields, or inside a reply of the API."""

from edgewise.formats.format import Format, Translation
from edgewise.formats.history import History
from edgewise.intake import assemble, refuse_oversized, unknown_keys
from edgewise.models.workflows import Loss
from edgewise_core.canvas import CanvasFields
from edgewise_core.values import JsonObject
from edgewise_core.values.limits import Limits

# Other tools' files that also have a list of nodes.
_FOREIGN_KEYS = frozenset({"connections", "input_schema"})
_BESIDE_THE_CANVAS = ("workflow_id", "history")


def is_bundle(document: JsonObject) -> bool:
    return "bundle_version" in document


def _canvas_in(document: JsonObject) -> JsonObject:
    return document["canvas"] if isinstance(document.get("canvas"), dict) else document


def _recognises(document: JsonObject) -> bool:
    canvas = _canvas_in(document)
    return "nodes" in canvas and canvas.get("schema_version", 1) == 1 and _FOREIGN_KEYS.isdisjoint(canvas)


def _translate(document: JsonObject, limits: Limits) -> Translation:
    fields = {key: value for key, value in _canvas_in(document).items() if key not in _BESIDE_THE_CANVAS}
    refuse_oversized(fields, limits)
    for past in document["history"] if isinstance(document.get("history"), list) else ():
        refuse_oversized(past.get("canvas") if isinstance(past, dict) else None, limits)
    sent = CanvasFields.model_validate(fields)
    losses = [
        Loss(node_id=found.node_id, code=found.code, message=found.message) for found in unknown_keys(sent)
    ]
    if is_bundle(document):
        message = "Of a bundle, only the first canvas is imported: no sub-workflow, activity or check."
        losses.append(Loss(code="bundle_parts_ignored", message=message))
    origin_id = document.get("workflow_id")
    history = History.model_validate(document).history
    return Translation(
        assemble(sent), origin_id if isinstance(origin_id, str) else None, losses, history=history
    )


NATIVE = Format("edgewise", _recognises, _translate)
