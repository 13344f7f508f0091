"""What changed between two canvases, down to the field."""

from collections.abc import Sequence
from typing import TypeVar

from pydantic import Field

from edgewise_core.canvas import Canvas, Edge, Node
from edgewise_core.changes.aligning import name_of
from edgewise_core.changes.fields import FieldChange, Record, field_changes
from edgewise_core.changes.renames import NODE_DRAWING, edge_renames, node_renames, with_nodes_renamed
from edgewise_core.values import JsonObject

_Part = TypeVar("_Part", Node, Edge)
EDGE_DRAWING = frozenset({"type", "style", "targetHandle", "sourceHandle"})
"""Where a source handle names an outcome, the outcome changes with it."""
_WORDING = {"relation_type", "relation_label", "relation_wording", "metadata"}
_DETAILS = {"name", "description", "domain", "tags", "numbers"}
_MOST_NAMED = 3


class Modified(Record):
    id: str
    changes: list[FieldChange]


class Renamed(Record):
    old_id: str
    id: str


class NodeChanges(Record):
    added: list[Node]
    removed: list[Node]
    modified: list[Modified]
    renamed: list[Renamed] = Field(default_factory=list)
    """All the rest of a diff goes by the new ids. A reference that only follows a rename is no change."""
    order: list[str] | None
    """All ids in their new order, unless that is simply the kept ones and then the added ones."""


class EdgeChanges(Record):
    added: list[Edge]
    removed: list[Edge]
    modified: list[Modified]
    renamed: list[Renamed] = Field(default_factory=list)
    """Those that join the same nodes under another id."""
    order: list[str] | None


class CanvasDiff(Record):
    summary: str
    nodes: NodeChanges
    edges: EdgeChanges
    contract: list[FieldChange]
    details: list[FieldChange]
    """Changes to the name, description, domain, tags and numbers."""
    moved: list[Modified]
    """Changes to nodes' positions, sizes and styles."""
    reworded: list[Modified] = Field(default_factory=list)
    """Changes to the wording that the server derives for edges, and to how they are drawn."""

    def counts(self) -> dict[str, int]:
        """A renamed node counts as modified."""
        kinds = ("added", "removed", "modified")
        return {
            f"{part}_{kind}": len(getattr(getattr(self, part), kind))
            for part in ("nodes", "edges")
            for kind in kinds
        } | {"nodes_modified": len({n.id for n in self.nodes.modified} | {n.id for n in self.nodes.renamed})}


def content(part: Node | Edge) -> JsonObject:
    """Without the server's bookkeeping."""
    return part.model_dump(exclude={"derived"})


def diff(old: Canvas, new: Canvas) -> CanvasDiff:
    old, new_ids, new_edge_ids = following_renames(old, new)
    nodes = NodeChanges(
        added=_only_in(new.nodes, old.nodes),
        removed=_only_in(old.nodes, new.nodes),
        modified=_modified(old.nodes, new.nodes),
        renamed=[Renamed(old_id=old_id, id=new_id) for old_id, new_id in new_ids.items()],
        order=_order(old.nodes, new.nodes),
    )
    # A rename sets `sorts_as` so that nothing changes.
    sorts_as = {node.id: node.sorts_as for node in new.nodes}
    in_place = {new_id for old_id, new_id in new_ids.items() if sorts_as[new_id] == old_id}
    nodes.modified, moved = _set_aside(
        nodes.modified, [NODE_DRAWING | ({"sorts_as"} if n.id in in_place else set()) for n in nodes.modified]
    )
    edges = edge_changes(old, new)
    edges.renamed = [Renamed(old_id=old_id, id=new_id) for old_id, new_id in new_edge_ids.items()]
    was, now = ({edge.id: set(edge.derived or ()) for edge in canvas.edges} for canvas in (old, new))
    edges.modified, reworded = _set_aside(
        edges.modified, [EDGE_DRAWING | (_WORDING & was[edge.id] & now[edge.id]) for edge in edges.modified]
    )
    found = CanvasDiff(
        summary="",
        nodes=nodes,
        edges=edges,
        contract=list(field_changes(old.contract.model_dump(), new.contract.model_dump())),
        details=list(field_changes(old.model_dump(include=_DETAILS), new.model_dump(include=_DETAILS))),
        moved=moved,
        reworded=reworded,
    )
    found.summary = summarise(found, old, new)
    return found


def following_renames(old: Canvas, new: Canvas) -> tuple[Canvas, dict[str, str], dict[str, str]]:
    """The old canvas under the new one's ids, and the renames of nodes and of edges that give it."""
    if _outline(old) == _outline(new) or not old.nodes:
        return old, {}, {}
    before, after = old.model_dump(), new.model_dump()
    new_ids, old_ids = node_renames(before, after), {node.id for node in old.nodes}
    # One that takes the id of a removed node is shown as a change to that node.
    while taken := [was for was, now in new_ids.items() if now in old_ids and now not in new_ids]:
        for was in taken:
            del new_ids[was]
    before = with_nodes_renamed(before, new_ids)
    edge_ids = edge_renames(before["edges"], after["edges"])
    if new_ids or edge_ids:
        edges = [e | {"id": edge_ids[e["id"]]} if e.get("id") in edge_ids else e for e in before["edges"]]
        old = Canvas.model_validate(before | {"edges": edges})
    return old, new_ids, edge_ids


def _outline(canvas: Canvas) -> object:
    return {node.id for node in canvas.nodes}, {(edge.id, edge.route) for edge in canvas.edges}


def edge_changes(old: Canvas, new: Canvas) -> EdgeChanges:
    """By id alone, and with every field."""
    return EdgeChanges(
        added=_only_in(new.edges, old.edges),
        removed=_only_in(old.edges, new.edges),
        modified=_modified(old.edges, new.edges),
        order=_order(old.edges, new.edges),
    )


def _set_aside(
    parts: list[Modified], minor_fields: list[frozenset[str]]
) -> tuple[list[Modified], list[Modified]]:
    major: list[Modified] = []
    minor: list[Modified] = []
    for part, fields in zip(parts, minor_fields, strict=True):
        for listed, is_minor in ((major, False), (minor, True)):
            if changes := [c for c in part.changes if (c.pointer.split("/")[1] in fields) == is_minor]:
                listed.append(Modified(id=part.id, changes=changes))
    return major, minor


def _only_in(parts: list[_Part], others: list[_Part]) -> list[_Part]:
    other_ids = {other.id for other in others}
    return [part for part in parts if part.id not in other_ids]


def _modified(old: list[_Part], new: list[_Part]) -> list[Modified]:
    before = {part.id: part for part in old}
    kept = (
        (part.id, field_changes(content(before[part.id]), content(part))) for part in new if part.id in before
    )
    return [
        Modified(id=str(part_id), changes=listed) for part_id, changes in kept if (listed := list(changes))
    ]


def _order(old: list[_Part], new: list[_Part]) -> list[str] | None:
    new_ids: list[str] = [str(part.id) for part in new]
    present: set[str] = set(new_ids)
    expected = dict.fromkeys([*(part.id for part in old if part.id in present), *new_ids])
    return None if list(expected) == new_ids else new_ids


def summarise(found: CanvasDiff, old: Canvas, new: Canvas) -> str:
    """`old` goes by the new ids."""
    titles = {node.id: node.title for node in (*old.nodes, *new.nodes)}
    arrows = {edge.id: f"{titles[edge.source]} → {titles[edge.target]}" for edge in (*old.edges, *new.edges)}
    clauses = [
        _clause("renamed", "node", [f"{node.old_id} to {node.id}" for node in found.nodes.renamed]),
        _clause("added", "node", [node.title for node in found.nodes.added]),
        _clause("removed", "node", [node.title for node in found.nodes.removed]),
        _clause(
            "changed",
            "node",
            [f"{titles[node.id]} ({_in_words(node.changes)})" for node in found.nodes.modified],
        ),
        _clause("added", "edge", [arrows[edge.id] for edge in found.edges.added]),
        _clause("removed", "edge", [arrows[edge.id] for edge in found.edges.removed]),
        _clause("changed", "edge", [arrows[edge.id] for edge in found.edges.modified]),
        f"changed the contract's {_fields(found.contract)}" if found.contract else "",
        f"changed the {_fields(found.details)}" if found.details else "",
        _clause("moved", "node", [titles[node.id] for node in found.moved]),
    ]
    text = "; ".join(filter(None, clauses))
    text = text or _clause("reworded or redrew", "edge", [arrows[edge.id] for edge in found.reworded])
    text = text or _clause("changed the id of", "edge", [arrows[edge.id] for edge in found.edges.renamed])
    text = text or ("reordered the lists" if found.nodes.order or found.edges.order else "no changes")
    return f"{text[0].upper()}{text[1:]}."


def _fields(changes: Sequence[FieldChange]) -> str:
    return ", ".join(top_fields(changes))


def _in_words(changes: Sequence[FieldChange]) -> str:
    """Of a node. Those of a table are told by rule and column."""
    rules: dict[str, list[str]] = {"added": [], "removed": [], "moved": [], "changed": []}
    columns: dict[str, list[str]] = {verb: [] for verb in rules}
    cells, told, others = [], [], []
    for change in changes:
        is_move = change.pointer.endswith("/after") and not (change.rule_id and change.column)
        holder, name = (rules, change.rule_id) if change.rule_id else (columns, change.column)
        if change.rule_id and change.column:
            cells += [f"{change.column} of rule {change.rule_id}"] * (change.change == "modified")
        elif name:
            is_whole = change.change != "modified" and isinstance(change.old or change.new, dict)
            holder[change.change if is_whole else "moved" if is_move else "changed"].append(name)
        elif words := _logic_in_words(change):
            told.append(words)
        else:
            others.append(change)
    clauses = [
        *([_fields(changes)] if told[_MOST_NAMED:] else [_fields(others), *told]),
        *(_clause(verb, "column", list(dict.fromkeys(names))) for verb, names in columns.items()),
        *(_clause(verb, "rule", names) for verb, names in rules.items()),
        _clause("changed", "cell", cells),
    ]
    return ", ".join(filter(None, clauses))


def _logic_in_words(change: FieldChange) -> str | None:
    *_, holder, last = change.pointer.split("/")
    if change.old_pointer and {last, change.old_pointer.rpartition("/")[2]} == {"any", "all"}:
        return f"{change.old} to {change.new}"
    if holder == "branches" and change.change != "modified" and (name := name_of(change.new or change.old)):
        return f"{change.change} branch {name}"
    return None


def top_fields(changes: Sequence[FieldChange]) -> list[str]:
    return list(dict.fromkeys(change.pointer.split("/")[1] for change in changes))


def _clause(verb: str, noun: str, names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED:
        return f"{verb} {len(names):,} {noun}s"
    return f"{verb} {noun}{'s' if len(names) > 1 else ''} {', '.join(names)}" if names else ""
