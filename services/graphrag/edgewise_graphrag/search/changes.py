"""What was added, removed and modified: the starts and ends of facts."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, and_, func, literal, or_, union_all
from sqlmodel import col

from edgewise.models.queries import Action, FactChange, Plan
from edgewise_graphrag.search.listing import Listing, touches
from edgewise_graphrag.search.scope import REF, Hit, NodeRef, Ref, Scope
from edgewise_graphrag.sql import Record, pick
from edgewise_graphrag.tables import FactRow
from edgewise_platform.versions import VERSIONS


def changes(scope: Scope, plan: Plan, linked: list[set[NodeRef]], kinds: Sequence[str]) -> Listing:
    """The newest first. `linked` has the nodes of each mention."""
    ways: dict[Action, tuple[Any, ColumnElement[bool]]] = {
        "added": (FactRow.from_version, col(FactRow.was_added).is_(True)),
        "modified": (FactRow.from_version, col(FactRow.was_modified).is_(True)),
        "removed": (FactRow.until_version, col(FactRow.was_removed).is_(True)),
    }
    queries = []
    for action, (version, is_that) in ways.items():
        if plan.actions and action not in plan.actions:
            continue
        its_version = and_(
            VERSIONS.c.tenant_id == FactRow.tenant_id,
            VERSIONS.c.workflow_id == FactRow.workflow_id,
            VERSIONS.c.version == version,
        )
        made = VERSIONS.c.version, VERSIONS.c.created_at, VERSIONS.c.created_by
        query = pick(*REF, literal(action).label("action"), *made).where(
            its_version, is_that, scope.ever_held
        )
        queries.append(query.where(scope.wants(kinds), *map(touches, linked), *_bounds(scope, plan)))
    rows = union_all(*queries).subquery()
    return Listing(scope, rows, _hit, first_by=[rows.c.created_at.desc(), rows.c.version.desc()])


def _hit(row: Record) -> Hit:
    change = FactChange(
        action=row.action, version=row.version, changed_at=row.created_at, changed_by=row.created_by
    )
    return Hit(
        Ref.to(row), f"It was {row.action} in version {row.version} by {row.created_by}.", change=change
    )


def _bounds(scope: Scope, plan: Plan) -> list[ColumnElement[bool]]:
    version, moment = VERSIONS.c.version, VERSIONS.c.created_at
    bounds = [version <= scope.version if scope.workflow_id else moment <= scope.moment]
    if plan.version is not None:
        bounds.append(version <= plan.version)
    if plan.since_version is not None:
        bounds.append(version > plan.since_version)
    if plan.last_versions:
        others = VERSIONS.alias()
        newest = pick(func.max(others.c.version)).where(
            others.c.tenant_id == scope.tenant_id,
            others.c.workflow_id == VERSIONS.c.workflow_id,
            others.c.version <= scope.version if scope.workflow_id else others.c.created_at <= scope.moment,
        )
        bounds.append(version > newest.scalar_subquery() - plan.last_versions)
    if plan.until:
        bounds.append(moment <= plan.until)
    if plan.since:
        bounds.append(moment > plan.since)
    if plan.author:
        author, asked = func.lower(VERSIONS.c.created_by), func.lower(plan.author)
        bounds.append(or_(author == asked, func.split_part(author, "@", 1) == asked))
    return bounds
