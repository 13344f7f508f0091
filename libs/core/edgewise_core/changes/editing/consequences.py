"""What a batch does beyond what it says."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from edgewise_core.analysis.flow import Flow
from edgewise_core.analysis.validation import validate
from edgewise_core.canvas import Canvas
from edgewise_core.canvas.diagnostics import Diagnostic, Place, errors_in
from edgewise_core.changes.editing.draft import Draft
from edgewise_core.language.expressions import describe
from edgewise_core.nodes.catalog import Catalog

_BROKEN = (
    "unknown_path",
    "unknown_name",
    "not_an_ancestor",
    "never_set",
    "unbound_input",
    "unknown_entry",
    "type_mismatch",
)


def broken_bindings(before: Flow, draft: Draft, after: list[Diagnostic]) -> list[Diagnostic]:
    """The bindings that worked before a batch and no longer do, though it did not set them itself."""
    current_ids: dict[str | None, str | None] = {None: None} | {
        old: new for new, old in draft.former_ids.items()
    }
    earlier = [
        found.model_copy(update={"node_id": current_ids[found.node_id]})
        for found in validate(before)
        if found.node_id in current_ids
    ]
    was, now = (
        [
            found
            for found in errors_in(listed)
            if found.code in _BROKEN and draft.was_left_alone(found.node_id, found.field)
        ]
        for listed in (earlier, after)
    )
    # Counted by node, as a rename in the same batch changes the wording of a fault that was already there.
    more = Counter(found.node_id for found in now) - Counter(found.node_id for found in was)
    old_faults = {(found.node_id, found.message) for found in was}
    broken = [
        found for found in now if found.node_id in more and (found.node_id, found.message) not in old_faults
    ]

    # A removed variable leaves no error behind if the schema is open, or another has taken its name.
    listed = {(found.node_id, found.field) for found in broken}
    return broken + [
        Place(current_ids[user.former_id], user.field).error(
            "unknown_path", f"{variable} is removed.", "Choose another value."
        )
        for variable, users in draft.orphans.items()
        for user in users
        if user.former_id in current_ids
        and draft.was_left_alone(current_ids[user.former_id], user.field)
        and (current_ids[user.former_id], user.field) not in listed
    ]


def handovers(
    before: tuple[Canvas, Catalog], draft: Draft, after: tuple[Canvas, Catalog]
) -> Iterator[Diagnostic]:
    """Edges that would go to another branch, as branches traded names. Validation sees any other slip."""
    outcomes = {edge.id: edge.outcome for edge in before[0].edges}
    unmoved = defaultdict(list)
    for edge in after[0].edges:
        if edge.outcome and edge.outcome == outcomes.get(edge.id):
            unmoved[edge.source].append(edge)
    earlier = {node.id: node for node in before[0].nodes}
    for node in after[0].nodes:
        former_id = draft.former_ids.get(node.id)
        if former_id and node.id in unmoved and (former_id, "config") in draft.set_fields:
            was = before[1].resolve(earlier[former_id]).config.explain_outcomes()
            traded = _traded(was, after[1].resolve(node).config.explain_outcomes())
            for edge in unmoved[node.id]:
                if new := traded.get(edge.outcome or ""):
                    yield Place.of_edge(edge).error(
                        "edge_handed_over",
                        f"The branch of {node.title} that leads to {edge.target} is now named {new!r}, "
                        f"and its edge would go to the one now named {edge.outcome!r}.",
                        "Use rename_outcome, which takes a branch's edges along.",
                    )


def _traded(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """Given why each outcome is taken: those whose names went round in a ring, with their new names."""
    names = {reason: name for name, reason in after.items()}
    moved = {old: names[why] for old, why in before.items() if why in names and after.get(old) != why}
    traded: dict[str, str] = {}
    while moved:
        first, name = moved.popitem()
        chain = {first: name}
        while name in moved:
            chain[name] = moved.pop(name)
            name = chain[name]
        traded |= chain if name == first else {}
    return traded


def rebindings(edited: Canvas, completed: Canvas) -> Iterator[Diagnostic]:
    """Derived bindings that now have another source."""
    for sent, node in zip(edited.nodes, completed.nodes, strict=True):
        for name, old in sent.inputs.items():
            new = node.inputs.get(name, old)
            if new is not old and new.model_dump() != old.model_dump():
                now, then = describe(new)[:200], describe(old)[:200]
                message = f"The {name} of {node.title} now comes from {now}, no longer from {then}."
                yield Place(node.id, f"inputs.{name}").warning(
                    "rebound", message, "If that is wrong, choose its source yourself."
                )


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
    is_concurrent = any(flow.certainty.beside.values())
    return as_before if is_concurrent and flow.graph.order != Flow(as_before, catalog).graph.order else canvas
