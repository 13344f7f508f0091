"""The operations on nodes and edges."""

from pydantic import ValidationError

from edgewise_core.canvas import ERROR, OK, Edge, Node
from edgewise_core.canvas.marks import intact_marks, renew_marks
from edgewise_core.changes.editing.draft import PARENT_FIELDS, Draft, EditError
from edgewise_core.changes.editing.rewriting import rewrite_prior_outcome, with_key_renamed
from edgewise_core.language.expressions import Expression
from edgewise_core.nodes.catalog import BUILT_IN_TYPES, Catalog
from edgewise_core.values import JsonObject
from edgewise_core.values.model import Model, faults
from edgewise_core.values.paths import Path


def checked(kind: type[Model], fields: JsonObject) -> JsonObject:
    try:
        return kind.model_validate(fields, extra="forbid").model_dump()
    except ValidationError as error:
        location, message = next(faults(error.errors()))
        place = f"{'.'.join(map(str, location))}: " if location else ""
        raise EditError(f"{place}{message}.") from None


def updated(kind: type[Node | Edge], part: JsonObject, changes: JsonObject) -> JsonObject:
    """What is set here is the author's, even if it is just what had been derived."""
    if "id" in changes:
        raise EditError("An id cannot be set. To change a node's, use rename_node.")
    fields = {name: value for name, value in (part | changes).items() if value is not None}
    if "derived" in fields and "derived" not in changes:
        fields["derived"] = {
            at: mark for at, mark in fields["derived"].items() if at.partition(".")[0] not in changes
        }
    return checked(kind, fields)


def set_expression(draft: Draft, node_id: str, group: str, key: str, expression: Expression | None) -> None:
    node = draft.node(node_id)
    if expression is not None:
        node.setdefault(group, {})[key] = expression.model_dump()
    elif node.get(group, {}).pop(key, None) is None:
        raise EditError(f"{node_id} has no {key!r} among its {group}.")
    node.get("derived", {}).pop(f"{group}.{key}", None)
    draft.note_set(node_id, f"{group}.{key}")


def refuse_loose_ends(draft: Draft, edge: JsonObject) -> None:
    draft.node(edge["source"])
    draft.node(edge["target"])


def remove_node(draft: Draft, node_id: str) -> None:
    draft.node(node_id)
    doomed = [node_id]
    while doomed:
        if draft.nodes.pop(gone := doomed.pop(), None) is None:  # a draft's containers may hold each other
            continue
        draft.former_ids.pop(gone, None)
        for key in draft.edges_at(gone):
            del draft.edges[key]
        doomed += [node["id"] for node in draft.nodes_in(gone) if node.get("parent") == gone]


def rename_node(draft: Draft, old: str, new: str) -> None:
    draft.node(old)
    draft.refuse_taken(new)
    draft.rename_in_paths(Path.of("context", "rounds", old), new)
    draft.rename_in_paths(Path.of("nodes", old), new, keeps_derived=True)
    edges = draft.edges_at(old)
    draft.move_node(old, new)
    holders = [(draft.nodes_in(old), PARENT_FIELDS), (edges.values(), ("source", "target"))]
    for parts, fields in (*holders, ([draft.contract], ("entry",))):
        for part in parts:
            for field in fields:
                if part.get(field) == old:
                    _replace_keeping_mark(part, field, new)


def rename_output(draft: Draft, node_id: str, old: str, new: str) -> None:
    node = draft.node(node_id)
    if not Catalog().resolve(Node.model_validate(node)).config.passes_on_inputs():
        raise EditError(f"The outputs of {node_id} follow from its type, and cannot be renamed.")
    inputs = node.get("inputs", {})
    if old not in inputs or new in inputs:
        listed = ", ".join(inputs) or "none"
        raise EditError(f"The outputs of {node_id} are: {listed}. Rename one of them to a new name.")
    node["inputs"] = with_key_renamed(inputs, old, new)
    draft.rename_in_paths(Path.of("nodes", node_id, old), new)


def rename_branch(draft: Draft, node_id: str, old: str, new: str) -> None:
    node = draft.node(node_id)
    edges = [edge for edge in draft.edges_at(node_id).values() if edge["source"] == node_id]
    if "ports" in node:  # an external node's outcomes are only those on its edges
        if not any(edge.get("outcome") == old for edge in edges):
            raise EditError(f"No edge of {node_id} has the outcome {old!r}.")
    elif config := _config_with_outcome_renamed(node, old, new):
        if _config_with_outcome_renamed(node, new, old):
            raise EditError(f"{node_id} already has an outcome {new!r}.")
        node["config"] = config
    else:
        raise EditError(f"{node_id} has no branch {old!r} that can be renamed.")
    if taken := [edge["target"] for edge in edges if edge.get("outcome") == new]:
        raise EditError(
            f"The branch would take over the edge that leads from {node_id} to {taken[0]} on {new!r}. "
            "Remove that edge, or give it another outcome, first."
        )

    _rename_prior_outcome(draft, node_id, old, new)
    for edge in edges:
        for field in ("outcome", "sourceHandle"):
            if edge.get(field) == old:
                _replace_keeping_mark(edge, field, new)


def rename_workflow_outcome(draft: Draft, old: str, new: str) -> None:
    outcomes = draft.contract["outcomes"]
    if old not in outcomes or new in outcomes:
        raise EditError(
            f"The workflow's outcomes are {', '.join(outcomes)}. Rename one of them to a new name."
        )
    if old == OK and not any(map(is_end, draft.nodes.values())):
        raise EditError(f"With no end node every run ends {OK!r}. Add an end first.")
    draft.contract["outcomes"] = [new if outcome == old else outcome for outcome in outcomes]
    for node in draft.nodes.values():
        if is_end(node) and (config := _config_with_outcome_renamed(node, old, new)):
            node["config"] = config


def is_end(node: JsonObject) -> bool:
    return (
        "ports" not in node and node["type"] in BUILT_IN_TYPES and BUILT_IN_TYPES[node["type"]].kind == "end"
    )


def _config_with_outcome_renamed(node: JsonObject, old: str, new: str) -> JsonObject | None:
    if ERROR in (old, new):
        raise EditError(f"The outcome {ERROR!r} is reserved for failures.")
    node_type = BUILT_IN_TYPES.get(node["type"])
    return node_type.config.with_outcome_renamed(node.get("config", {}), old, new) if node_type else None


def _rename_prior_outcome(draft: Draft, source: str, old: str, new: str) -> None:
    """In the nodes that test which outcome of the source led to them."""
    edges = draft.edges_at(source).values()
    for target in {e["target"] for e in edges if e["source"] == source and e.get("outcome") in (old, None)}:
        config = draft.nodes[target].get("config")
        if (renamed := rewrite_prior_outcome(config, old, new)) != config:
            arriving = (e for e in draft.edges_at(target).values() if e["target"] == target)
            if others := {e["source"] for e in arriving if e.get("outcome") == old} - {source}:
                raise EditError(f"{target} tests for {old!r}, which also reaches it from {min(others)}.")
            draft.node(target)["config"] = renamed


def _replace_keeping_mark(part: JsonObject, field: str, new: str) -> None:
    marks = intact_marks(part)
    part[field] = new
    renew_marks(part, marks)
