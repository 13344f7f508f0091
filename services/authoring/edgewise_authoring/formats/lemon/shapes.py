"""Brings LEMON's three file shapes (stored record, editor export, tree) to one list of steps and links."""

from collections.abc import Iterator

from edgewise.models.workflows import Loss
from edgewise_authoring.formats.lemon.records import Branch, Drawing, File, Link, Record, Step
from edgewise_core.values import Json, JsonObject, preview

_TREE_TYPES = {"output": "end", "action": "process"}
_OWN_TYPES = ("start", "process", "decision", "calculation", "subprocess", "end", *_TREE_TYPES)
_NATIVE_KEYS = frozenset({"inputs", "config", "writes", "ports"})
_OWN_KEYS = frozenset({"x", "calculation", "output_value", "output_variable", "output_template"})


def recognises(document: JsonObject) -> bool:
    match document:
        case {"flowchart": {"nodes": list()}} | {"tree": {"start": dict()}}:
            return True
        case {"nodes": list(nodes)} if document.keys().isdisjoint(
            {"contract", "schema_version", "input_schema"}
        ):
            edges = document.get("edges")
            return (
                not document.keys().isdisjoint({"variables", "inputs", "output_type"})
                or (
                    isinstance(edges, list)
                    and any(isinstance(edge, dict) and "from" in edge for edge in edges)
                )
                or (any(map(_is_own_node, nodes)) and not any(map(_is_native_node, nodes)))
            )
    return False


def _is_own_node(node: Json) -> bool:
    return isinstance(node, dict) and not _OWN_KEYS.isdisjoint(node)


def _is_native_node(node: Json) -> bool:
    return isinstance(node, dict) and (
        not _NATIVE_KEYS.isdisjoint(node) or node.get("type") not in _OWN_TYPES
    )


def drawing_of(file: File, losses: list[Loss]) -> Drawing:
    drawing = file.flowchart or file
    if file.tree.start and not drawing.nodes:
        drawing = _flatten(file.tree.start, losses)
    steps = [
        step.model_copy(update={"type": _TREE_TYPES.get(step.type, step.type)}) for step in drawing.nodes
    ]
    losses += _unknown_fields(file, steps, drawing.edges)
    losses += (
        Loss(code="doubt", message=f"The file notes a doubt: {preview(doubt, 500)}") for doubt in file.doubts
    )
    return Drawing(nodes=steps, edges=drawing.edges)


def _flatten(start: Branch, losses: list[Loss]) -> Drawing:
    """Where routes merge, a tree repeats the step under its id: in full, or as a bare mention."""
    steps: dict[str, Step] = {}
    written_as: dict[str, list[tuple[Json, str]]] = {}
    links: list[Link] = []

    in_full: dict[str, Branch] = {}
    pending = [start]
    while pending:
        if (branch := pending.pop()).children:
            in_full.setdefault(branch.id, branch)
            pending += reversed(branch.children)

    def place(mention: Branch) -> str:
        branch = mention if mention.children else in_full.get(mention.id, mention)
        content = {key: getattr(branch, key) for key in branch.model_fields_set - {"edge_label", "x", "y"}}
        variants = written_as.setdefault(branch.id, [])
        for earlier, step_id in variants:
            if earlier == content:
                return step_id
        step_id = f"{branch.id}~{len(variants) + 1}" if variants else branch.id
        if variants:
            message = f"The tree has different steps with the id {branch.id!r}; this one became {step_id!r}."
            losses.append(Loss(node_id=step_id, code="id_changed", message=message))
        variants.append((content, step_id))
        steps[step_id] = branch.model_copy(update={"id": step_id})
        for child in branch.children:
            target = place(child)
            links.append(Link.model_validate({"from": step_id, "to": target, "label": child.edge_label}))
        return step_id

    place(start)
    return Drawing(nodes=list(steps.values()), edges=links)


def _unknown_fields(file: File, steps: list[Step], links: list[Link]) -> Iterator[Loss]:
    owners: list[tuple[str | None, str, Record]] = [
        (None, "the file", file),
        (None, "the file's metadata", file.metadata),
        *((None, f"the variable {variable.name}", variable) for variable in file.variables or file.inputs),
        *((step.id, f"the node {step.label or step.id}", step) for step in steps),
        *((link.source, f"the edge to {link.target}", link) for link in links),
    ]
    for node_id, owner, record in owners:
        if names := [name for name, value in (record.model_extra or {}).items() if value not in ("", [], {})]:
            yield Loss(
                node_id=node_id, code="unknown_key", message=f"Not kept from {owner}: {', '.join(names)}."
            )
