"""The members of each set, as rows. Every row has an `id` and a `workflow_id`."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Float,
    FromClause,
    Subquery,
    Text,
    and_,
    case,
    cast,
    func,
    literal,
    true,
    union_all,
)
from sqlalchemy.orm import class_mapper

from edgewise.models.selections import SetName
from edgewise_graphrag.search.scope import Scope
from edgewise_graphrag.sql import Query, pick
from edgewise_graphrag.tables import FactRow
from edgewise_platform.database import readable
from edgewise_platform.run_records import RUNS
from edgewise_platform.versions import PUBLICATIONS, VERSIONS

FACTS = class_mapper(FactRow).local_table
KINDS = {"workflows": "workflow", "nodes": "node", "edges": "edge", "fields": "field"}
"""Of the facts that are the members of a set."""
_COLUMNS = (
    *("workflow_id", "kind", "key", "from_version", "traits", "size", "parts", "callee", "container"),
    *("source", "target", "outcome", "relation_type"),
)


def id_of(workflow_id: Any, *keys: Any) -> ColumnElement[str]:  # noqa: ANN401 - columns
    return func.concat_ws("/", workflow_id, *keys, type_=Text)


def has_any(query: Query, outer: FromClause) -> ColumnElement[bool]:
    """With OFFSET, PostgreSQL looks for each outer row by an index, and stops at the first that it finds."""
    return query.correlate(outer).offset(0).exists()


@dataclass(frozen=True, slots=True)
class Sets:
    scope: Scope
    with_others: bool
    """The selection leads out of the one workflow that is asked."""
    top_level_only: bool
    """Runs record no steps inside containers, so a question about them leaves those out."""

    def rows(self, name: SetName, *, ever: bool = False) -> Subquery:
        """With `ever`, the facts of every version."""
        if name in KINDS:
            return self._facts(KINDS[name], ever=ever)
        return {"changes": self._changes, "publications": self._publications, "runs": self._runs}[name]()

    def current(self, facts: FromClause) -> ColumnElement[bool]:
        """For facts that are looked up from others, whose workflow is thus known to count."""
        sees = self.scope.sees(facts.c, with_others=self.with_others)
        return and_(facts.c.tenant_id == self.scope.tenant_id, sees)

    def _owned(self, rows: FromClause) -> ColumnElement[bool]:
        return self.scope.owns(rows.c, with_others=self.with_others)

    def _passes(self, facts: FromClause) -> ColumnElement[bool]:
        """Whether an edge passes the question's filters."""
        floor, relation_type = self.scope.question.confidence_floor, self.scope.question.relation_type
        return and_(
            facts.c.confidence >= floor if floor else true(),
            facts.c.relation_type == relation_type if relation_type else true(),
        )

    def orders(self, facts: FromClause) -> ColumnElement[bool]:
        """Whether a fact puts its source before its target."""
        is_an_edge = and_(facts.c.kind == "edge", facts.c.role.is_(None), self._passes(facts))
        return and_(self.current(facts), is_an_edge | (facts.c.kind == "order"))

    def _facts(self, kind: str, *, ever: bool) -> Subquery:
        facts = FACTS.alias()
        identity = facts.c.workflow_id if kind == "workflow" else id_of(facts.c.workflow_id, facts.c.key)
        query = pick(identity.label("id"), *(facts.c[name] for name in _COLUMNS))
        query = query.where(self._owned(facts), facts.c.kind == kind, true() if ever else self.current(facts))
        if kind == "node":
            query = query.where(facts.c.role != "note")
        if kind == "edge":
            query = query.where(self._passes(facts))
        return (query.where(facts.c.container.is_(None)) if self.top_level_only else query).subquery()

    def saves(self) -> Subquery:
        """One change of each version that has any, for conditions that hold of all its changes or none."""
        facts, saved = FACTS.alias(), VERSIONS.alias()
        started = and_(facts.c.from_version == saved.c.version, facts.c.was_added | facts.c.was_modified)
        changed = pick(facts.c.key).where(
            facts.c.tenant_id == self.scope.tenant_id,
            facts.c.workflow_id == saved.c.workflow_id,
            started | and_(facts.c.until_version == saved.c.version, facts.c.was_removed),
            self._can_change(facts),
        )
        query = pick(
            id_of(saved.c.workflow_id, saved.c.version).label("id"),
            saved.c.workflow_id,
            saved.c.version,
            saved.c.created_at.label("time"),
            saved.c.created_by.label("author"),
        )
        return query.where(self._owned(saved), self._has_happened(saved), has_any(changed, saved)).subquery()

    def _can_change(self, facts: FromClause) -> ColumnElement[bool]:
        return facts.c.kind.in_(["workflow", "node"]) | and_(facts.c.kind == "edge", self._passes(facts))

    def _has_happened(self, saved: FromClause) -> ColumnElement[bool]:
        if self.scope.workflow_id and not self.with_others:
            return saved.c.version <= self.scope.version
        return saved.c.created_at <= self.scope.moment

    def _changes(self) -> Subquery:
        """The starts and ends of facts."""
        queries, scope = [], self.scope
        for action in ("added", "modified", "removed"):
            facts, saved = FACTS.alias(), VERSIONS.alias()
            version = facts.c.until_version if action == "removed" else facts.c.from_version
            query = pick(
                id_of(facts.c.workflow_id, version).label("id"),
                *(
                    facts.c[name]
                    for name in ("workflow_id", "kind", "key", "from_version", "source", "target")
                ),
                facts.c.changed,
                facts.c.kind.label("part"),
                literal(action).label("action"),
                version.label("version"),
                saved.c.created_at.label("time"),
                saved.c.created_by.label("author"),
            ).where(
                self._owned(facts),
                facts.c[f"was_{action}"],
                self._can_change(facts),
                saved.c.tenant_id == scope.tenant_id,
                saved.c.workflow_id == facts.c.workflow_id,
                saved.c.version == version,
                self._has_happened(saved),
            )
            queries.append(query)
        return union_all(*queries).subquery()

    def _publications(self) -> Subquery:
        made = PUBLICATIONS.alias()
        last = func.max(made.c.number).over(partition_by=made.c.workflow_id)
        query = pick(
            id_of(made.c.workflow_id, made.c.number).label("id"),
            made.c.workflow_id,
            made.c.version,
            made.c.published_at.label("time"),
            made.c.published_by.label("author"),
            case((made.c.number == last, "live"), else_="replaced").label("state"),
        )
        return query.where(self._owned(made), made.c.published_at <= self.scope.moment).subquery()

    def _runs(self) -> Subquery:
        runs, moment = RUNS.alias(), self.scope.moment
        query = pick(
            cast(runs.c.id, Text).label("id"),
            runs.c.id.label("run_id"),
            *(runs.c[name] for name in ("workflow_id", "version", "outcome", "path")),
            case((runs.c.finished_at > moment, "running"), else_=runs.c.status).label("status"),
            runs.c.started_at.label("time"),
            runs.c.started_by.label("author"),
            cast(runs.c.usage["total_tokens"].as_string(), BigInteger).label("tokens"),
            cast(func.extract("epoch", runs.c.finished_at - runs.c.started_at), Float).label("seconds"),
            readable(runs.c.error)["node_id"].as_string().label("failed_at"),
        )
        return query.where(self._owned(runs), ~runs.c.is_dry, runs.c.started_at <= moment).subquery()
