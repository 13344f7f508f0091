"""What one question is asked of, and what it finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias
from uuid import UUID

from sqlalchemy import ColumnElement, and_, case, func, literal, or_, true
from sqlmodel import col, select

from edgewise.models.common import Notice
from edgewise.models.queries import FactChange, Question, Tally
from edgewise_graphrag.parts import Parts
from edgewise_graphrag.sql import Query, Record, fetch
from edgewise_graphrag.tables import FactRow
from edgewise_platform.rollouts import ROLLOUTS
from edgewise_platform.versions import PUBLICATIONS, VERSIONS, WORKFLOWS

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
    version: int | None = None
    """If it is not the one that was searched."""
    extra: Mapping[str, object] = MappingProxyType({})
    """More fields of its result."""


class Page(NamedTuple):
    hits: list[Hit]
    total: int
    tally: Sequence[Tally] = ()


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
    guessed: dict[str, int] = field(default_factory=dict)
    """The words that name no node, and how many of those nearest in meaning were taken for each."""
    is_live: bool = False
    """Each workflow is seen in its published version."""

    def owns(self, rows: Any, *, with_others: bool = False) -> ColumnElement[bool]:  # noqa: ANN401 - columns
        """Whether a row belongs to these workflows. `with_others` adds the rest of the library."""
        archived = WORKFLOWS.alias()
        gone = select(archived.c.workflow_id).where(
            archived.c.tenant_id == self.tenant_id, archived.c.archived_at <= self.moment
        )
        ways = [rows.workflow_id == self.workflow_id] if self.workflow_id else []
        ways += [rows.workflow_id.not_in(gone)] if with_others or not self.workflow_id else []
        return and_(rows.tenant_id == self.tenant_id, or_(*ways))

    def sees(self, facts: Any, *, with_others: bool = False) -> ColumnElement[bool]:  # noqa: ANN401 - columns
        """Whether a fact holds in the version that is looked at."""

        def at(start: Any, end: Any, point: object) -> ColumnElement[bool]:  # noqa: ANN401
            return and_(start <= point, or_(end.is_(None), end > point))

        if self.is_live:
            anywhere = at(facts.from_version, facts.until_version, self.live_version(facts.workflow_id))
        else:
            anywhere = at(facts.valid_from, facts.valid_until, self.moment)
        if not self.workflow_id:
            return anywhere
        here = at(facts.from_version, facts.until_version, self.version)
        return case((facts.workflow_id == self.workflow_id, here), else_=anywhere) if with_others else here

    def live_version(self, workflow_id: Any) -> ColumnElement[int]:  # noqa: ANN401 - a column
        made = PUBLICATIONS.alias()
        its_own = select(made.c.version).where(
            made.c.tenant_id == self.tenant_id,
            made.c.workflow_id == workflow_id,
            made.c.published_at <= self.moment,
        )
        return its_own.order_by(made.c.published_at.desc()).limit(1).correlate_except(made).scalar_subquery()

    def latest_version(self, workflow_id: Any) -> ColumnElement[int]:  # noqa: ANN401 - a column
        saved = VERSIONS.alias()
        its_own = select(func.max(saved.c.version)).where(
            saved.c.tenant_id == self.tenant_id,
            saved.c.workflow_id == workflow_id,
            saved.c.created_at <= self.moment,
        )
        then = its_own.correlate_except(saved).scalar_subquery()
        return (
            case((workflow_id == self.workflow_id, literal(self.version)), else_=then)
            if self.workflow_id
            else then
        )

    @property
    def is_on_trial(self) -> ColumnElement[bool]:
        """Whether a row of `ROLLOUTS` is under way."""
        has_not_ended = or_(ROLLOUTS.c.ended_at.is_(None), ROLLOUTS.c.ended_at > self.moment)
        return and_(
            ROLLOUTS.c.tenant_id == self.tenant_id, ROLLOUTS.c.started_at <= self.moment, has_not_ended
        )

    @property
    def ever_held(self) -> ColumnElement[bool]:
        """Whether a fact belongs to these workflows, in whatever version."""
        return self.owns(FactRow)

    @property
    def is_current(self) -> ColumnElement[bool]:
        return self.sees(FactRow)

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
