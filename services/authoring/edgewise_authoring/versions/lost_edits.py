"""Finds what a save with no base would take away from another writer."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import groupby, islice
from typing import NamedTuple

from sqlalchemy import func
from sqlmodel import col, select

from edgewise_authoring.tables import VersionRow
from edgewise_core.canvas import Canvas, Edge, Node
from edgewise_core.canvas.marks import INPUTS
from edgewise_core.values import Json, JsonObject, canonical
from edgewise_core.values.paths import MISSING, Part, follow
from edgewise_platform.database import Session
from edgewise_platform.web.callers import Caller

_RECENT = timedelta(days=7)
_MOST_TURNS = 50


class Turn(NamedTuple):
    """Versions in a row by one writer."""

    writer: str
    first: int
    last: int


async def others_turns(session: Session, caller: Caller, workflow_id: str, after: int) -> list[Turn]:
    """The recent ones after a version, newest first. The first version changed nothing."""
    query = (
        select(VersionRow.version, VersionRow.written_by, VersionRow.key_id)
        .filter_by(tenant_id=caller.tenant_id, workflow_id=workflow_id)
        .where(VersionRow.version > max(after, 1), VersionRow.created_at > func.now() - _RECENT)
        .order_by(col(VersionRow.version).desc())
    )
    # Two keys may share a name. A user is one writer, whichever key or login they use.
    own = caller.user, None if caller.user_id else caller.key_id
    by_writer = groupby(
        await session.exec(query), lambda row: (row[1], row[2] if row[1].startswith("key:") else None)
    )
    others = ((writer[0], [row[0] for row in rows]) for writer, rows in by_writer if writer != own)
    return [Turn(name, versions[-1], versions[0]) for name, versions in islice(others, _MOST_TURNS)]


class Values(NamedTuple):
    """One place in four canvases: around another writer's turn, in the latest version, and in the save."""

    before: Json
    after: Json
    latest: Json
    sent: Json

    def at(self, part: Part) -> "Values":
        return Values(*(follow(value, [part]) for value in self))


def authored(canvas: Canvas) -> JsonObject:
    """By node id and by edge route, and without what the server derived."""
    return canvas.model_dump(exclude={"nodes", "edges"}) | {
        "nodes": {node.id: _without_derived(node) for node in canvas.nodes},
        "edges": {" ".join(filter(None, edge.route)): _without_derived(edge) for edge in canvas.edges},
    }


def _without_derived(part: Node | Edge) -> JsonObject:
    marks = part.derived or {}
    fields = part.model_dump(exclude={"id", "derived", *marks})
    inputs = {name: each for name, each in fields.get("inputs", {}).items() if INPUTS + name not in marks}
    return fields | {"inputs": inputs} if isinstance(part, Node) else fields


def lost_places(values: Values, *, is_stale: bool, at: tuple[Part, ...] = ()) -> Iterator[tuple[Part, ...]]:
    """Where the save puts back what the turn changed. One from a stale copy may not replace it either."""
    before, after, latest, sent = values
    if _same(before, after) or _same(latest, sent):
        return
    parts: list[Part] = []
    if all(isinstance(value, dict) for value in (after, latest, sent)):
        parts = list(after | before if isinstance(before, dict) else after)
    elif all(isinstance(value, list) for value in values):
        if len({len(value) for value in values}) == 1:
            parts = list(range(len(after)))
        elif _loses_items(values, is_stale=is_stale):
            yield at
    elif _same(sent, before) or (is_stale and _same(latest, after)):
        yield at
    for part in parts:
        yield from lost_places(values.at(part), is_stale=is_stale, at=(*at, part))


def _loses_items(lists: Values, *, is_stale: bool) -> bool:
    """Both may add to one list, such as the required inputs."""
    before, after, latest, sent = (set(map(canonical, items)) for items in lists)
    dropped, brought_back = (after - before) & (latest - sent), (before - after) & (sent - latest)
    return bool(brought_back or (dropped and (is_stale or len(sent) < len(latest))))


def _same(one: Json, other: Json) -> bool:
    return one is other if one is MISSING or other is MISSING else canonical(one) == canonical(other)
