"""What a batch does beyond what it says."""

from collections.abc import Mapping

from edgewise_core.canvas import Canvas
from edgewise_core.catalog import Catalog
from edgewise_core.certainty import Certainty
from edgewise_core.diagnostics import Diagnostic, errors_in
from edgewise_core.editing.draft import Draft
from edgewise_core.flow import Flow
from edgewise_core.validation import validate

_BROKEN = ("unknown_path", "not_an_ancestor", "never_set", "unbound_input", "unknown_entry")


def broken_bindings(before: Flow, draft: Draft, after: list[Diagnostic]) -> list[Diagnostic]:
    """Of the diagnostics after a batch, those on bindings that worked before it and that it did not set."""
    faulty = {(found.node_id, found.field) for found in errors_in(validate(before)) if found.code in _BROKEN}

    def worked(found: Diagnostic) -> bool:
        if found.node_id is not None and found.node_id not in draft.former_ids:
            return False
        node_id, field = found.node_id and draft.former_ids[found.node_id], found.field or ""
        was_set = any((node_id, part) in draft.set_fields for part in (field, *_prefixes(field)))
        is_new_need = found.code == "unbound_input" and (node_id, "type") in draft.set_fields
        return (node_id, field) not in faulty and not was_set and not is_new_need

    return [found for found in errors_in(after) if found.code in _BROKEN and worked(found)]


def _prefixes(field: str) -> list[str]:
    parts = field.split(".")
    return [parts[0], ".".join(parts[:2])]


def keeping_order(canvas: Canvas, former_ids: Mapping[str, str], catalog: Catalog) -> Canvas:
    """Ties in the fixed order go by id, so a rename could change a result. Then the node sorts as it did."""
    renamed = {node_id: former for node_id, former in former_ids.items() if node_id != former}
    if not renamed:
        return canvas
    nodes = [
        node.model_copy(update={"sorts_as": node.sorts_as or renamed[node.id]})
        if node.id in renamed
        else node
        for node in canvas.nodes
    ]
    as_before = canvas.model_copy(update={"nodes": nodes})
    flow = Flow(canvas, catalog)
    is_concurrent = any(Certainty(flow).beside.values())
    return as_before if is_concurrent and flow.graph.order != Flow(as_before, catalog).graph.order else canvas
