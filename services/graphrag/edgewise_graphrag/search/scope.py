"""What one question is asked of, and what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, TypeAlias
from uuid import UUID

from sqlalchemy import ColumnElement, and_, or_, true
from sqlmodel import col, select

from edgewise.models.common import Notice
from edgewise.models.queries import FactChange, Question
from edgewise_graphrag.parts import Parts
from edgewise_graphrag.sql import Query, Record, fetch
from edgewise_graphrag.tables import FactRow
from edgewise_platform.versions import WORKFLOWS

NodeRef: TypeAlias = tuple[str, str]
"""A workflow's id and a node's."""


class Ref(NamedTuple):
    """The key of a fact within a tenant."""

    workflow_id: str
    kind: str
    key: str
    from_version: int

    @classmethod
    def to(cls, row: Record) -> "Ref":
        """For a row that starts with `REF`."""
        return cls(*row[: len(cls._fields)])


REF = (col(FactRow.workflow_id), col(FactRow.kind), col(FactRow.key), col(FactRow.from_version))


class Hit(NamedTuple):
    ref: Ref
    reason: str
    score: float = 1.0
    change: FactChange | None = None


@dataclass(frozen=True, slots=True)
class Scope:
    """One version of one workflow, or all workflows at one moment."""

    parts: Parts
    question: Question
    tenant_id: UUID
    moment: datetime
    workflow_id: str | None = None
    version: int | None = None
    warnings: list[Notice] = field(default_factory=list)

    @property
    def ever_held(self) -> ColumnElement[bool]:
        """Whether a fact belongs to these workflows, in whatever version."""
        mine = col(FactRow.tenant_id) == self.tenant_id
        if self.workflow_id:
            return and_(mine, col(FactRow.workflow_id) == self.workflow_id)
        archived = select(WORKFLOWS.c.workflow_id).where(
            WORKFLOWS.c.tenant_id == self.tenant_id, WORKFLOWS.c.archived_at <= self.moment
        )
        return and_(mine, col(FactRow.workflow_id).not_in(archived))

    @property
    def is_current(self) -> ColumnElement[bool]:
        start: Any = col(FactRow.from_version if self.workflow_id else FactRow.valid_from)
        end: Any = col(FactRow.until_version if self.workflow_id else FactRow.valid_until)
        point = self.version if self.workflow_id else self.moment
        return and_(start <= point, or_(end.is_(None), end > point))

    @property
    def holds(self) -> ColumnElement[bool]:
        return and_(self.ever_held, self.is_current)

    def wants(self, kinds: Sequence[str]) -> ColumnElement[bool]:
        """Whether a fact is of one of these kinds and, if it is an edge, passes the question's filters."""
        floor, relation_type = self.question.confidence_floor, self.question.relation_type
        edge = and_(
            col(FactRow.confidence) >= floor if floor else true(),
            col(FactRow.relation_type) == relation_type if relation_type else true(),
        )
        return or_(*(and_(col(FactRow.kind) == kind, edge if kind == "edge" else true()) for kind in kinds))

    async def fetch(self, query: Query) -> Sequence[Record]:
        return await fetch(self.parts.database, query)
