"""Answers that may hold every fact of a library, so the database orders, counts and cuts them."""

from collections.abc import Callable, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Subquery, Text, func, literal, or_, tuple_
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import col

from edgewise_graphrag.search.scope import REF, Hit, NodeRef, Ref, Scope
from edgewise_graphrag.sql import Record, pick
from edgewise_graphrag.tables import FactRow


class Page(NamedTuple):
    hits: list[Hit]
    total: int


@dataclass(frozen=True, slots=True)
class Listing:
    scope: Scope
    rows: Subquery
    """Their columns start with `REF`."""
    hit_of: Callable[[Record], Hit]
    first_by: Sequence[ColumnElement[Any]] = ()

    async def page(self, offset: int, size: int) -> Page:
        [(total,)] = await self.scope.fetch(pick(func.count()).select_from(self.rows))
        query = pick(self.rows).order_by(*self._order).offset(offset).limit(size)
        return Page(list(map(self.hit_of, await self.scope.fetch(query))) if offset < total else [], total)

    async def first_of_each_workflow(self) -> list[Hit]:
        place = func.row_number().over(partition_by=self.rows.c.workflow_id, order_by=self._order)
        placed = pick(self.rows, place.label("place")).subquery()
        return list(map(self.hit_of, await self.scope.fetch(pick(placed).where(placed.c.place == 1))))

    @property
    def _order(self) -> list[ColumnElement[Any]]:
        return [*self.first_by, *(self.rows.c[name] for name in Ref._fields)]


def everything(scope: Scope, linked: Sequence[AbstractSet[NodeRef]], kinds: Sequence[str]) -> Listing:
    kinds = kinds[:1] if scope.question.relation_type else kinds
    return _facts(scope, "All were asked for.", scope.wants(kinds), *map(touches, linked))


def mismatches(scope: Scope, linked: Sequence[AbstractSet[NodeRef]], kind: str) -> Listing:
    """The edges whose types do not fit, or the nodes that they lead to."""
    misfits = scope.wants(["edge"]), col(FactRow.is_mismatch).is_(True), *map(touches, linked)
    if kind == "edge":
        return _facts(scope, "What its source gives does not fit what its target needs.", *misfits)
    targets = pick(FactRow.workflow_id, FactRow.target).where(scope.holds, *misfits).correlate(None)
    is_a_target = tuple_(col(FactRow.workflow_id), col(FactRow.key)).in_(targets)
    return _facts(scope, "What it is given does not fit what it needs.", scope.wants(["node"]), is_a_target)


def touches(nodes: AbstractSet[NodeRef]) -> ColumnElement[bool]:
    """Whether a fact is one of these nodes, or has one at an end."""
    columns = (literal(list(part), ARRAY(Text)) for part in zip(*nodes, strict=True))
    listed = pick(func.unnest(*columns).table_valued("workflow_id", "key").render_derived())
    ends = func.coalesce(FactRow.source, FactRow.key), col(FactRow.target)
    return or_(*(tuple_(col(FactRow.workflow_id), end).in_(listed) for end in ends))


def _facts(scope: Scope, reason: str, *conditions: ColumnElement[bool]) -> Listing:
    rows = pick(*REF).where(scope.holds, *conditions).subquery()
    return Listing(scope, rows, lambda row: Hit(Ref.to(row), reason))
