"""Restates a selection for the kind of result that `search_type` asks for."""

from collections.abc import Iterator

from edgewise.models.queries import SearchType
from edgewise.models.selections import AllMet, AnyMet, Compare, Criterion, Has, Selection, all_of, any_of, is_


def projected(selection: Selection, search_type: SearchType, *, is_of_one_workflow: bool) -> Selection:
    """One that has no counterpart of that kind stays as it is. Workflows are gathered from any, later."""
    where = selection.where
    if selection.of == "changes" and search_type in ("edges", "entities"):
        part = is_("part", "edge" if search_type == "edges" else "node")
        return selection.model_copy(update={"where": all_of(where, part)})
    if selection.top or selection.tally:
        return selection
    wants_parts = search_type in ("edges", "entities") or (is_of_one_workflow and _rests_on_nodes(where))
    if selection.of == "workflows" and wants_parts and (reasons := list(_nodes_sought(where))):
        nodes = all_of(any_of(*reasons), Has(has="workflow", where=where))
        selection = selection.model_copy(update={"of": "nodes", "where": nodes})
    if (selection.of, search_type) == ("nodes", "edges"):
        ends = (Has(has=end, where=selection.where) for end in ("source", "target"))
        return selection.model_copy(update={"of": "edges", "where": any_of(*ends)})
    if (selection.of, search_type) == ("edges", "entities"):
        return selection.model_copy(update={"of": "nodes", "where": Has(has="incoming", where=where)})
    return selection


def _rests_on_nodes(criterion: Criterion | None) -> bool:
    """Not if a workflow can meet it with no such node, as by a trigger."""
    match criterion:
        case AllMet(all=items):
            return any(map(_rests_on_nodes, items))
        case AnyMet(any=items):
            return all(map(_rests_on_nodes, items))
    return any(_nodes_sought(criterion))


def _nodes_sought(criterion: Criterion | None) -> Iterator[Criterion]:
    match criterion:
        case AllMet(all=items) | AnyMet(any=items):
            for item in items:
                yield from _nodes_sought(item)
        case Has(has="nodes", where=where) if where:
            yield where
        case Compare(op="gt" | "gte" | "eq", value=value) if value:
            yield from _nodes_sought(criterion.measure.of)
