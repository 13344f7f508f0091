from collections.abc import Collection
from typing import Any, Literal

from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.language import tree as t
from edgewise_core.language.operators.modelling import Logic, Term
from edgewise_core.language.operators.table import entry
from edgewise_core.language.operators.texts import LONGEST_TEXT
from edgewise_core.nodes.declaration import Meaning, NodeType, PureConfig
from edgewise_core.values import Json, JsonObject, NodeFailure, as_text, preview, value_too_large

_RESULT_TYPES = {"first": "any", "array": "array", "object": "object", "concat": "string", "merge": "object"}


class Aggregation(PureConfig):
    mode: Literal["first", "array", "object", "concat", "merge"] = "first"
    """`first` gives the first value that is not null. `array` and `object` give the values as they are.
    `concat` joins them as text, and `merge` joins objects, of which the later wins; both pass over nulls."""
    separator: str = ""
    """For `concat`: what goes between the values."""
    deep: bool = True
    """For `merge`: objects under the same key are merged too."""
    flatten: bool = False
    """For `array`: a value that is a list gives its items."""

    def ports(self, declared: Ports) -> Ports:
        values, result = declared.inputs["values"], declared.outputs["result"]
        return Ports(
            inputs={
                "values": values.model_copy(update={"type": "object" if self.mode == "object" else "array"})
            },
            outputs={"result": result.model_copy(update={"type": _RESULT_TYPES[self.mode]})},
        )

    def meaning(self, _inputs: Collection[str]) -> Meaning:
        return Meaning({"result": t.Apply("node:aggregate", (t.Name("values"),), self.model_dump())})


def _model_aggregated(logic: Logic, values: Term, *, mode: str, **_: Any) -> Term | None:
    if mode != "first" or (items := logic.items(values)) is None:
        return None
    first = logic.literal(None)
    for item in reversed(items):
        first = logic.choose(logic.is_a(item, "null"), first, item)
    return first


@entry("node:aggregate", model=_model_aggregated)
def aggregated(
    values: Any, *, mode: str, separator: str, deep: bool, flatten: bool, max_bytes: int = LONGEST_TEXT
) -> Any:
    """Several values as one."""
    if not isinstance(values, dict if mode == "object" else list):
        wanted = "an object" if mode == "object" else "a list"
        raise NodeFailure("wrong_type", f"The mode {mode} takes {wanted}, but got {preview(values)}.")
    present = [value for value in values if value is not None]
    match mode:
        case "first":
            return present[0] if present else None
        case "concat":
            if len(separator) * (len(present) - 1) > max_bytes:
                raise value_too_large(max_bytes)
            return separator.join(map(as_text, present))
        case "merge":
            merged: JsonObject = {}
            for value in present:
                _merge_into(merged, value, deep=deep)
            return merged
        case "array" if flatten:
            return [item for value in values for item in (value if isinstance(value, list) else [value])]
    return values


def _merge_into(merged: JsonObject, later: Json, *, deep: bool) -> JsonObject:
    """Every object inside `merged` that is merged into is its own copy, so no input changes."""
    if not isinstance(later, dict):
        raise NodeFailure("wrong_type", f"The mode merge takes objects, but got {preview(later)}.")
    for key, value in later.items():
        if deep and isinstance(value, dict):
            held = merged.get(key)
            merged[key] = _merge_into(held if isinstance(held, dict) else {}, value, deep=deep)
        else:
            merged[key] = value
    return merged


VARIABLE_AGGREGATOR = NodeType(
    "variable_aggregator",
    "Variable aggregator",
    "Combines several values into one, as where branches meet.",
    "step",
    Aggregation,
    Ports(
        inputs={
            "values": Port(
                type={"type": ["array", "object"]},
                required=True,
                description="What to combine: an object in the mode object, and otherwise a list",
            )
        },
        outputs={"result": Port(description="The combined value")},
    ),
)
