"""What changed between two canvases, down to the field."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from edgewise_core.canvas import Canvas, Edge, Node
from edgewise_core.values import Json, JsonObject, canonical
from edgewise_core.values.paths import MISSING, Part, pointer

_Part = TypeVar("_Part", Node, Edge)
_LAYOUT = {"position", "width", "height", "measured"}
_MOST_NAMED = 3


class _Record(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class FieldChange(_Record):
    pointer: str
    """A JSON pointer into the node, edge, contract or canvas."""
    change: Literal["added", "removed", "modified"]
    old: Json = None
    new: Json = None


class Modified(_Record):
    id: str
    changes: list[FieldChange]


class NodeChanges(_Record):
    added: list[Node]
    removed: list[Node]
    modified: list[Modified]
    order: list[str] | None
    """All ids in their new order, unless that is simply the kept ones and then the added ones."""


class EdgeChanges(_Record):
    added: list[Edge]
    removed: list[Edge]
    modified: list[Modified]
    order: list[str] | None


class CanvasDiff(_Record):
    summary: str
    nodes: NodeChanges
    edges: EdgeChanges
    contract: list[FieldChange]
    details: list[FieldChange]
    """Changes to the name, description, domain and tags."""
    moved: list[Modified]
    """Changes to nodes' positions and sizes."""

    def counts(self) -> dict[str, int]:
        kinds = ("added", "removed", "modified")
        return {
            f"{part}_{kind}": len(getattr(getattr(self, part), kind))
            for part in ("nodes", "edges")
            for kind in kinds
        }


def content(part: Node | Edge) -> JsonObject:
    """Without the server's bookkeeping."""
    return part.model_dump(exclude={"derived"})


def diff(old: Canvas, new: Canvas) -> CanvasDiff:
    edited, moved = [], []
    for node in _modified(old.nodes, new.nodes):
        layout = [change for change in node.changes if change.pointer.split("/")[1] in _LAYOUT]
        moved += [Modified(id=node.id, changes=layout)] if layout else []
        if len(layout) < len(node.changes):
            rest = [change for change in node.changes if change.pointer.split("/")[1] not in _LAYOUT]
            edited.append(Modified(id=node.id, changes=rest))
    details = {"name", "description", "domain", "tags"}
    found = CanvasDiff(
        summary="",
        nodes=NodeChanges(
            added=_only_in(new.nodes, old.nodes),
            removed=_only_in(old.nodes, new.nodes),
            modified=edited,
            order=_order(old.nodes, new.nodes),
        ),
        edges=EdgeChanges(
            added=_only_in(new.edges, old.edges),
            removed=_only_in(old.edges, new.edges),
            modified=_modified(old.edges, new.edges),
            order=_order(old.edges, new.edges),
        ),
        contract=list(field_changes(old.contract.model_dump(), new.contract.model_dump())),
        details=list(field_changes(old.model_dump(include=details), new.model_dump(include=details))),
        moved=moved,
    )
    found.summary = summarise(found, old, new)
    return found


def field_changes(old: Json, new: Json, at: tuple[Part, ...] = ()) -> Iterator[FieldChange]:
    """A list that changes length is reported whole."""
    if old is MISSING:
        yield FieldChange(pointer=pointer(at), change="added", new=new)
    elif new is MISSING:
        yield FieldChange(pointer=pointer(at), change="removed", old=old)
    elif canonical(old) == canonical(new):
        return
    elif isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from field_changes(old.get(key, MISSING), new.get(key, MISSING), (*at, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from field_changes(before, after, (*at, index))
    else:
        yield FieldChange(pointer=pointer(at), change="modified", old=old, new=new)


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
    titles = {node.id: node.title for node in (*old.nodes, *new.nodes)}
    arrows = {edge.id: f"{titles[edge.source]} → {titles[edge.target]}" for edge in (*old.edges, *new.edges)}
    clauses = [
        _clause("added", "node", [node.title for node in found.nodes.added]),
        _clause("removed", "node", [node.title for node in found.nodes.removed]),
        _clause(
            "changed",
            "node",
            [f"{titles[node.id]} ({_fields(node.changes)})" for node in found.nodes.modified],
        ),
        _clause("added", "edge", [arrows[edge.id] for edge in found.edges.added]),
        _clause("removed", "edge", [arrows[edge.id] for edge in found.edges.removed]),
        _clause("changed", "edge", [arrows[edge.id] for edge in found.edges.modified]),
        f"changed the contract's {_fields(found.contract)}" if found.contract else "",
        f"changed the {_fields(found.details)}" if found.details else "",
        _clause("moved", "node", [titles[node.id] for node in found.moved]),
    ]
    text = "; ".join(filter(None, clauses))
    text = text or ("reordered the lists" if found.nodes.order or found.edges.order else "no changes")
    return f"{text[0].upper()}{text[1:]}."


def _fields(changes: Sequence[FieldChange]) -> str:
    return ", ".join(top_fields(changes))


def top_fields(changes: Sequence[FieldChange]) -> list[str]:
    return list(dict.fromkeys(change.pointer.split("/")[1] for change in changes))


def _clause(verb: str, noun: str, names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED:
        return f"{verb} {len(names):,} {noun}s"
    return f"{verb} {noun}{'s' if len(names) > 1 else ''} {', '.join(names)}" if names else ""
