"""Takes in the canvases that a caller sent."""

from collections.abc import Iterator
from itertools import islice
from typing import TypeVar

from pydantic import ValidationError

from edgewise.refusals import Invalid, over_limit
from edgewise_core.canvas import Canvas, CanvasFields, Edge, Node
from edgewise_core.canvas.diagnostics import Diagnostic, Place
from edgewise_core.language.checking import did_you_mean
from edgewise_core.values import Json
from edgewise_core.values.limits import Limits

_Part = TypeVar("_Part", Node, Edge)
_MOST_WARNINGS = 100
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
