"""Finds the facts that best match a question, by an exact scan of those that pass the filters."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from pgvector.sqlalchemy import VECTOR
from sqlalchemy import ColumnElement, Float, and_, case, cast, func, literal, or_
from sqlalchemy.orm import aliased
from sqlmodel import col, select

from edgewise.models.queries import Question
from edgewise_graphrag.index.facts import in_words
from edgewise_graphrag.tables import FactRow, TextRow
from edgewise_platform.database import Session
from edgewise_platform.versions import VERSIONS, WORKFLOWS

_WEAKEST_MATCH = 0.15
"""About what the default model gives two unrelated texts."""


@dataclass(frozen=True, slots=True)
class Extent:
    """Which facts a question is about: one version of one workflow, or all workflows at one time."""

    tenant_id: UUID
    workflow_id: str | None = None
    version: int | None = None
    moment: datetime | None = None

    def holds(self, fact: type[FactRow]) -> ColumnElement[bool]:
        mine = col(fact.tenant_id) == self.tenant_id
        if self.workflow_id:
            has_ended = func.coalesce(col(fact.until_version) <= self.version, False)
            return and_(
                mine,
                col(fact.workflow_id) == self.workflow_id,
                col(fact.from_version) <= self.version,
                ~has_ended,
            )
        if self.moment:
            has_ended = func.coalesce(col(fact.valid_until) <= self.moment, False)
            archived = WORKFLOWS.c.archived_at <= self.moment
            return and_(mine, col(fact.valid_from) <= self.moment, ~has_ended, self._not(archived, fact))
        return and_(
            mine, col(fact.until_version).is_(None), self._not(WORKFLOWS.c.archived_at.is_not(None), fact)
        )

    def _not(self, is_archived: ColumnElement[bool], fact: type[FactRow]) -> ColumnElement[bool]:
        archived = select(WORKFLOWS.c.workflow_id).where(WORKFLOWS.c.tenant_id == self.tenant_id, is_archived)
        return col(fact.workflow_id).not_in(archived)


class Meaning(NamedTuple):
    model: str
    vector: list[float]


class Match(NamedTuple):
    fact: FactRow
    score: float
    is_by_meaning: bool


async def best_matches(
    session: Session, extent: Extent, question: Question, kinds: tuple[str, ...], meaning: Meaning | None
) -> tuple[list[Match], int]:
    """The best `top_k`, and how many match in all. A text that has no vector yet is matched by its words."""
    asked = func.to_tsvector("english", in_words(question.query))
    shared = func.length(TextRow.words) - func.length(
        func.ts_delete(TextRow.words, func.tsvector_to_array(asked))
    )
    score: ColumnElement[float] = cast(shared, Float) / func.greatest(func.length(asked), 1)
    has_vector: ColumnElement[bool] = literal(value=False)
    if meaning:
        has_vector = col(TextRow.model).is_not_distinct_from(meaning.model)
        distance = col(TextRow.embedding).op("<=>", return_type=Float)(literal(meaning.vector, VECTOR))
        score = case((has_vector, 1 - distance), else_=score)

    query = (
        select(FactRow, score, has_vector, func.count().over())
        .join(
            TextRow,
            and_(col(TextRow.tenant_id) == FactRow.tenant_id, col(TextRow.digest) == FactRow.text_digest),
        )
        .where(extent.holds(FactRow), col(FactRow.kind).in_(kinds), _passes_filters(question))
        .where(score > case((has_vector, _WEAKEST_MATCH), else_=0.0))
        .order_by(score.desc(), col(FactRow.workflow_id), col(FactRow.kind), col(FactRow.key))
        .limit(question.top_k)
    )
    rows = (await session.exec(query)).all()
    return [Match(fact, found, is_by_meaning) for fact, found, is_by_meaning, _ in rows], rows[0][
        3
    ] if rows else 0


def _passes_filters(question: Question) -> ColumnElement[bool]:
    is_wanted = col(FactRow.confidence) >= question.confidence_floor
    if question.relation_type:
        is_wanted &= col(FactRow.relation_type) == question.relation_type
    return or_(col(FactRow.kind) != "edge", is_wanted)


async def edges_within(session: Session, extent: Extent, question: Question) -> list[FactRow]:
    query = select(FactRow).where(extent.holds(FactRow), FactRow.kind == "edge", _passes_filters(question))
    return list(await session.exec(query.order_by(col(FactRow.key))))


async def provenance(
    session: Session, extent: Extent, workflow_ids: set[str]
) -> dict[str, tuple[int, list[str]]]:
    """By workflow: the version that was searched, and its tags then."""
    whole = aliased(FactRow)
    latest = select(func.max(VERSIONS.c.version)).where(
        VERSIONS.c.tenant_id == extent.tenant_id, VERSIONS.c.workflow_id == whole.workflow_id
    )
    if extent.moment:
        latest = latest.where(VERSIONS.c.created_at <= extent.moment)
    query = select(whole, latest.scalar_subquery()).where(
        extent.holds(whole), whole.kind == "workflow", col(whole.workflow_id).in_(workflow_ids)
    )
    return {
        fact.workflow_id: (extent.version or version, fact.detail["tags"])
        for fact, version in await session.exec(query)
    }
