"""Accepted and rejected suggestions. They count at once, and need no training."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import islice, product
from uuid import UUID

from sqlalchemy import Text, any_, literal
from sqlalchemy.dialects.postgresql import ARRAY, insert
from sqlmodel import col, select

from edgewise_core.analysis.graph import Link
from edgewise_core.canvas import Canvas, Node
from edgewise_platform.database import Session
from edgewise_platform.web.callers import Caller
from edgewise_reasoner.tables import VerdictRow
from edgewise_reasoner.words import code

_MOST_READ = 2000
_CHANCE_COUNTS_FOR = 2
"""How many verdicts the ranker's own chance weighs as much as."""
_TYPES_COUNT_FOR = 1
"""The most that all the verdicts on other labels of the same two types weigh together."""
_MOST_WELCOMED = 16

_Kind = tuple[str, int]


def _kind(node: Node) -> _Kind:
    return node.type, code(node.title.casefold())


class Verdicts:
    """Those that bear on one canvas."""

    def __init__(
        self, canvas: Canvas, rows: Iterable[VerdictRow] = (), workflow_id: str | None = None
    ) -> None:
        self.rejected_here: set[Link] = set()
        self._kinds = {node.id: _kind(node) for node in canvas.nodes}
        self._by_kinds: dict[tuple[_Kind, _Kind], list[bool]] = defaultdict(list)
        self._by_types: dict[tuple[str, str], list[bool]] = defaultdict(list)
        for row in rows:
            kinds = (row.source_type, row.source_title), (row.target_type, row.target_title)
            self._by_kinds[kinds].append(row.is_accepted)
            self._by_types[row.source_type, row.target_type].append(row.is_accepted)
            if row.workflow_id == workflow_id and not row.is_accepted:
                self.rejected_here.add((row.source, row.target))

    def adjust(self, link: Link, chance: float) -> float:
        verdicts, is_exact = self._on(link)
        if not verdicts:
            return chance
        weight = len(verdicts) if is_exact else min(len(verdicts) / 4, _TYPES_COUNT_FOR)
        accepted = weight * sum(verdicts) / len(verdicts)
        return (accepted + _CHANCE_COUNTS_FOR * chance) / (weight + _CHANCE_COUNTS_FOR)

    def explain(self, link: Link) -> str:
        verdicts, is_exact = self._on(link)
        which = "this edge" if is_exact else "edges between these types"
        accepted, rejected = verdicts.count(True), verdicts.count(False)
        return f"Feedback on {which}: {accepted} accepted, {rejected} rejected." if verdicts else ""

    def welcome_links(self) -> Iterator[Link]:
        """The links between nodes with the types and labels of an edge that was accepted."""
        nodes: dict[_Kind, list[str]] = defaultdict(list)
        for node_id, kind in sorted(self._kinds.items()) if self._by_kinds else ():
            nodes[kind].append(node_id)
        for (source, target), verdicts in self._by_kinds.items():
            if any(verdicts):
                yield from islice(product(nodes[source], nodes[target]), _MOST_WELCOMED)

    def _on(self, link: Link) -> tuple[list[bool], bool]:
        source, target = self._kinds[link[0]], self._kinds[link[1]]
        exact = self._by_kinds.get((source, target))
        return exact or self._by_types.get((source[0], target[0]), []), bool(exact)


async def read_verdicts(
    session: Session, tenant_id: UUID, canvas: Canvas, workflow_id: str | None
) -> Verdicts:
    types = any_(literal(sorted({node.type for node in canvas.nodes}), ARRAY(Text)))
    query = (
        select(VerdictRow)
        .where(
            VerdictRow.tenant_id == tenant_id,
            col(VerdictRow.source_type) == types,
            col(VerdictRow.target_type) == types,
        )
        .order_by(
            (col(VerdictRow.workflow_id) == (workflow_id or "")).desc(), col(VerdictRow.given_at).desc()
        )
        .limit(_MOST_READ)
    )
    return Verdicts(canvas, await session.exec(query), workflow_id)


async def record_verdicts(
    session: Session, caller: Caller, workflow_id: str, canvas: Canvas, verdicts: Mapping[Link, bool]
) -> None:
    kinds, now = {node.id: _kind(node) for node in canvas.nodes}, datetime.now(UTC)
    rows = [
        VerdictRow(
            tenant_id=caller.tenant_id,
            workflow_id=workflow_id,
            source=source,
            target=target,
            is_accepted=is_accepted,
            source_type=kinds[source][0],
            target_type=kinds[target][0],
            source_title=kinds[source][1],
            target_title=kinds[target][1],
            given_by=caller.user,
            given_at=now,
        ).model_dump()
        for (source, target), is_accepted in sorted(verdicts.items())
    ]
    if rows:
        new = insert(VerdictRow).values(rows)
        await session.exec(
            new.on_conflict_do_update(constraint="verdicts_pkey", set_=dict(new.excluded.items()))
        )
