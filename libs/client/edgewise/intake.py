"""Takes in the canvases and the values that a caller sent."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TypeVar

from pydantic import ValidationError

from edgewise.refusals import Invalid, over_limit, pointing_at
from edgewise_core.canvas import Canvas, CanvasFields, Edge, Node
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.language.checking import did_you_mean
from edgewise_core.nodes.sub_workflow import output_of
from edgewise_core.running.program import Program
from edgewise_core.running.stand_ins import StandIn
from edgewise_core.values import Json, JsonObject, NodeFailure
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Meter
from edgewise_core.values.schemas import Violation, json_types, properties, summarise

_Part = TypeVar("_Part", Node, Edge)
_MOST_WARNINGS = 100
_MOST_HINTS = 5
# The passing state of an editor, which React Flow keeps on its nodes, edges and canvas.
_EDITOR_STATE = frozenset(
    {
        "selected",
        "dragging",
        "resizing",
        "positionAbsolute",
        "internals",
        "handles",
        "isInitialized",
        "viewport",
    }
)


def refuse_oversized(document: Json, limits: Limits) -> None:
    """Looks at the raw JSON, so that the refusal comes before the work of reading it."""
    for key, limit in (("nodes", limits.max_nodes), ("edges", limits.max_edges)):
        parts = document.get(key) if isinstance(document, dict) else None
        if isinstance(parts, list) and len(parts) > limit:
            raise over_limit(f"max_{key}", f"The canvas has {len(parts):,} {key}; it may have {limit:,}")


def assemble(sent: CanvasFields, earlier: Canvas | None = None) -> Canvas:
    """The fields that were sent, laid over the earlier canvas. Refuses a result that is malformed."""
    fields = {
        name: getattr(sent if earlier is None or name in sent.model_fields_set else earlier, name)
        for name in CanvasFields.model_fields
    }
    fields |= {key: list(map(_without_unknown_keys, fields[key])) for key in ("nodes", "edges")}
    try:
        return Canvas.model_validate(fields)
    except ValidationError as error:
        raise Invalid.document("malformed_canvas", error.errors()) from None


def _without_unknown_keys(part: _Part) -> _Part:
    if not part.model_extra:
        return part
    return type(part).model_validate(part.model_dump(exclude=set(part.model_extra)))


def unknown_keys(sent: CanvasFields) -> list[Diagnostic]:
    """Warnings for the keys that `assemble` drops."""
    return list(islice(_unknown_keys(sent), _MOST_WARNINGS))


def _unknown_keys(sent: CanvasFields) -> Iterator[Diagnostic]:
    parts: list[CanvasFields | Node | Edge] = [sent, *sent.nodes, *sent.edges]
    for part in parts:
        for key in sorted((part.model_extra or {}).keys() - _EDITOR_STATE):
            if isinstance(part, Node):
                place, owner = Place(part.id, key), f"The node {part.title}"
            elif isinstance(part, Edge):
                place, owner = Place(field=key, edge_id=part.id), f"The edge {part.source} → {part.target}"
            else:
                place, owner = Place(field=key), "The canvas"
            remedy = f"{did_you_mean(key, type(part).model_fields)}Your own keys can go in a node's data."
            yield place.warning(
                "unknown_key", f"{owner} has an unknown key {key!r}, which was not saved.", remedy
            )


def refuse_large_values(
    values: JsonObject, limits: Limits, stand_ins: Mapping[str, StandIn] | None = None
) -> None:
    meter = Meter(limits)
    for name, value in (*values.items(), *((key, each.outputs) for key, each in (stand_ins or {}).items())):
        try:
            meter.check(value)
        except NodeFailure:
            what = f"The value of {name[:80]!r} is over {limits.max_value_bytes:,} bytes"
            raise over_limit("max_value_bytes", what) from None


def check_outputs(program: Program, wanted: list[str]) -> None:
    known = output_of(program.flow.canvas)["properties"]
    for at, name in enumerate(wanted):
        if name not in known:
            why = (
                f"There is no output {name[:100]!r}. The outputs are: {', '.join(list(known)[:50]) or 'none'}"
            )
            raise Invalid.fields("invalid_request", pointing_at([Violation([at], why)], "outputs"))


def check_inputs(program: Program, inputs: JsonObject, limits: Limits) -> None:
    refuse_large_values(inputs, limits)
    if violations := program.input_violations(inputs):
        detail = f"The inputs break the workflow's contract: {summarise(violations)}."
        hints = dict.fromkeys(_hints(program.flow.canvas.contract.input, inputs, violations))
        raise Invalid("invalid_inputs", " ".join([detail, *hints]), errors=pointing_at(violations, "inputs"))


def _hints(contract: Json, inputs: JsonObject, violations: list[Violation]) -> Iterator[str]:
    """For a misspelt name, and for a number that is written as in a spreadsheet."""
    fields = properties(contract)
    for name in (str(at[0]) for at, _ in violations[:_MOST_HINTS] if len(at) == 1 and at[0] in fields):
        if name not in inputs:
            if did_you_mean(name, (each for each in inputs if each not in fields)):
                yield f"Check the spelling of {name[:64]!r}, capitals included."
        elif isinstance(inputs[name], str) and json_types(fields[name]) in ({"number"}, {"integer"}):
            yield "Write a number plainly, such as 300000, or 0.4 for 40%."
