"""Turns conditions and measures into SQL."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, assert_never

from sqlalchemy import (
    ColumnElement,
    Float,
    Subquery,
    Text,
    and_,
    any_,
    case,
    cast,
    false,
    func,
    literal,
    or_,
    true,
)
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import class_mapper

from edgewise.models.selections import (
    LIMITS,
    RATES,
    RELATIONS,
    AllMet,
    AnyMet,
    Attribute,
    Compare,
    Criterion,
    During,
    Has,
    InVersions,
    Is,
    Like,
    Measure,
    NoneMet,
    Operator,
    Same,
    SetName,
)
from edgewise_graphrag.search.scope import NodeRef
from edgewise_graphrag.selecting.relations import among, changes_of, followed_back, spent_by_nodes
from edgewise_graphrag.selecting.sets import KINDS, Sets, has_any
from edgewise_graphrag.sql import Query, pick
from edgewise_graphrag.tables import TermRow
from edgewise_platform.default_model import MODELS
from edgewise_platform.rollouts import ROLLOUTS
from edgewise_platform.run_records import TRIGGERS

OPERATORS: Mapping[Operator, Callable[[Any, Any], Any]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "lte": operator.le,
    "gt": operator.gt,
    "gte": operator.ge,
}
ADDED_UP = ("count", "tokens", "seconds")
"""With nothing to add up, these figures are 0. The others then have no value."""
_TERMS = class_mapper(TermRow).local_table
_IDS = {"workflow": "workflow_id", "id": "key"}


@dataclass(frozen=True, slots=True)
class Compiler:
    sets: Sets
    linked: Mapping[str, set[NodeRef]]
    """The nodes that each `like` means."""

    def members(self, name: SetName, where: Criterion | None, *, ever: bool = False) -> Subquery:
        rows = self.sets.rows(name, ever=ever)
        return pick(rows).where(self.holds(name, rows, where)).subquery() if where else rows

    def holds(self, name: SetName, rows: Subquery, criterion: Criterion) -> ColumnElement[bool]:  # noqa: C901, PLR0911
        match criterion:
            case AllMet():
                return and_(true(), *(self.holds(name, rows, each) for each in criterion.all))
            case AnyMet():
                return or_(false(), *(self.holds(name, rows, each) for each in criterion.any))
            case NoneMet():
                return self.holds(name, rows, AnyMet(any=criterion.none)).self_group().is_not(true())
            case Is():
                return self._is(name, rows, criterion)
            case Like():
                ids = ["/".join(node) for node in self.linked[criterion.like]]
                return among(rows.c.id, pick(func.unnest(literal(ids, ARRAY(Text)))))
            case During(since=since, until=until):
                return and_(
                    rows.c.time > since if since else true(), rows.c.time <= until if until else true()
                )
            case InVersions():
                return self._in_versions(rows, criterion)
            case Has():
                return self._has(name, rows, criterion)
            case Same():
                return among(rows.c.id, pick(self.shared(criterion).c.id))
            case Compare():
                return self._compares(name, rows, criterion)
        assert_never(criterion)

    def values(self, name: SetName, rows: Subquery, attribute: Attribute) -> Query:
        """The `value`s of an attribute, each beside the row's `id`."""
        if _is_a_trait(name, attribute):
            traits = pick(rows.c.id, func.unnest(rows.c.traits).label("trait")).subquery()
            rest = func.substr(traits.c.trait, len(attribute) + 2).label("value")
            return pick(traits.c.id, rest).where(func.starts_with(traits.c.trait, f"{attribute}:"))
        if attribute == "trigger":
            scope = self.sets.scope
            return pick(rows.c.id, TRIGGERS.c.kind.label("value")).where(
                TRIGGERS.c.tenant_id == scope.tenant_id,
                TRIGGERS.c.workflow_id == rows.c.workflow_id,
                TRIGGERS.c.created_at <= scope.moment,
            )
        if attribute == "rollout":
            kind = case((ROLLOUTS.c.share > 0, "canary"), else_="shadow").label("value")
            own = ROLLOUTS.c.workflow_id == rows.c.workflow_id
            return pick(rows.c.id, kind).where(self.sets.scope.is_on_trial, own)
        value = func.unnest(rows.c.changed) if attribute == "setting" else self._column(name, rows, attribute)
        return pick(rows.c.id, value.label("value"))

    def shared(self, same: Same) -> Subquery:
        """The `id` of each node that meets the condition, with each `value` by which it does."""

        def values(where: Criterion | None) -> Subquery:
            found = self.values("nodes", self.members("nodes", where), same.same).subquery()
            place = func.split_part(found.c.id, "/", 1) if same.elsewhere else found.c.id
            names = func.count().over(partition_by=found.c.id)
            rows = pick(found, place.label("place"), names.label("names")).subquery()
            # An import puts "default" beside the file's own model, which is the one that tells them apart.
            return pick(rows).where((rows.c.value != "default") | (rows.c.names == 1)).subquery()

        own, others = values(None), values(same.where)
        ends = func.min(others.c.place).label("first"), func.max(others.c.place).label("last")
        held = pick(others.c.value, *ends).group_by(others.c.value).subquery()
        is_shared = or_(held.c.first != own.c.place, held.c.last != own.c.place).self_group()
        query = pick(own.c.id, own.c.value).select_from(own).outerjoin(held, held.c.value == own.c.value)
        return query.where(is_shared.is_not(true()) if same.differs else is_shared).subquery()

    def own_figure(self, name: SetName, rows: Subquery, measure: Measure) -> ColumnElement[Any] | None:
        """None unless the row itself has it."""
        if (name, measure) == ("workflows", Measure(of=Has(has="nodes"))) and not self.sets.top_level_only:
            return rows.c.size
        if measure.of:
            return None
        if measure.figure in LIMITS:
            each, start = (
                func.unnest(rows.c.traits).table_valued("trait").render_derived(),
                f"{measure.figure}:",
            )
            figure = pick(cast(func.substr(each.c.trait, len(start) + 1), Float))
            return figure.where(func.starts_with(each.c.trait, start)).correlate(rows).scalar_subquery()
        if measure.figure in RATES:
            return _ended_as(rows, RATES[measure.figure])
        return rows.c[measure.figure.removeprefix("mean_")]

    def figures(self, name: SetName, measure: Measure) -> Subquery:
        """The `figure` of each `subject` from which the measure's relation leads anywhere."""
        assert measure.of  # noqa: S101 - see own_figure
        if measure.distinct:
            nodes = self.members("nodes", measure.of.where)
            values = self.values("nodes", nodes, measure.distinct).subquery()
            rows = pick(
                func.split_part(values.c.id, "/", 1).label("subject"), values.c.value.label("id")
            ).subquery()
        elif name == "nodes" and measure.figure in ("tokens", "seconds", "mean_seconds"):
            rows = spent_by_nodes(self.members("runs", measure.of.where))
        else:
            rows = self._related(name, measure.of, is_counted=True)
        figure: ColumnElement[Any]
        match measure.figure:
            case "count":
                figure = func.count(rows.c.id.distinct())
            case "time":
                figure = func.max(rows.c.time)
            case "mean_seconds":
                figure = func.avg(rows.c.seconds)
            case "failure_rate" | "success_rate":
                figure = func.avg(_ended_as(rows, RATES[measure.figure]))
            case _:
                figure = func.coalesce(func.sum(rows.c[measure.figure]), 0)
        return pick(rows.c.subject, figure.label("figure")).group_by(rows.c.subject).subquery()

    def _related(self, name: SetName, has: Has, *, is_counted: bool) -> Subquery:
        if (name, has.has) == ("workflows", "changes") and _is_of_versions(has.where):
            saves = self.sets.saves()
            found = pick(saves).where(self.holds("changes", saves, has.where or AllMet(all=[]))).subquery()
        else:
            found = self.members(RELATIONS[name][has.has], has.where)
        avoided = self.members("nodes", has.avoiding) if has.avoiding else None
        return followed_back(self.sets, name, has, found, avoided, is_counted=is_counted)

    def _has(self, name: SetName, rows: Subquery, has: Has) -> ColumnElement[bool]:
        if has.has == "workflow":
            return among(rows.c.workflow_id, pick(self.members("workflows", has.where).c.id))
        if name == "workflows" and has.has in KINDS and _is_common(has.where):
            own = self.members(RELATIONS[name][has.has], has.where)
            return has_any(pick(own.c.key).where(own.c.workflow_id == rows.c.workflow_id), rows)
        if name == "changes":
            return changes_of(self.members("nodes", has.where, ever=True), rows)
        return among(rows.c.id, pick(self._related(name, has, is_counted=False).c.subject))

    def _compares(self, name: SetName, rows: Subquery, compare: Compare) -> ColumnElement[bool]:
        def passes(figure: ColumnElement[Any]) -> ColumnElement[bool]:
            return and_(OPERATORS[compare.op](cast(figure, Float), compare.value))

        if (own := self.own_figure(name, rows, compare.measure)) is not None:
            return passes(own)
        figures = self.figures(name, compare.measure)
        if compare.measure.figure in ADDED_UP and OPERATORS[compare.op](0, compare.value):
            return ~among(rows.c.id, pick(figures.c.subject).where(~passes(figures.c.figure)))
        return among(rows.c.id, pick(figures.c.subject).where(passes(figures.c.figure)))

    def _in_versions(self, rows: Subquery, versions: InVersions) -> ColumnElement[bool]:
        version, bounds = cast(rows.c.version, Float), list[ColumnElement[bool]]()
        if versions.first is not None:
            bounds.append(version >= versions.first)
        if versions.last is not None:
            bounds.append(version <= versions.last)
        if versions.newest:
            bounds.append(version > self.sets.scope.latest_version(rows.c.workflow_id) - versions.newest)
        return and_(true(), *bounds)

    def _is(self, name: SetName, rows: Subquery, criterion: Is) -> ColumnElement[bool]:
        attribute = criterion.attribute
        if _is_a_trait(name, attribute):
            terms = pick(literal(f"{attribute}:") + _TERMS.c.value).where(
                _TERMS.c.tenant_id == self.sets.scope.tenant_id,
                _TERMS.c.attribute == attribute,
                _matches(_TERMS.c.folded, criterion),
            )
            if attribute == "model":  # a node has the tenant's name for a model, and not the server's
                served = pick(literal("model:") + MODELS.c.name).where(
                    MODELS.c.tenant_id == self.sets.scope.tenant_id,
                    _matches(func.lower(MODELS.c.model), criterion),
                )
                terms = pick(terms.union(served).subquery())
            return rows.c.traits.bool_op("&&")(
                func.array(terms.distinct().scalar_subquery(), type_=ARRAY(Text))
            )
        if attribute == "setting":
            each = func.unnest(rows.c.changed).table_valued("word").render_derived()
            return pick(each.c.word).where(_matches(each.c.word, criterion)).correlate(rows).exists()
        if attribute in ("trigger", "rollout"):
            had = self.values(name, self.sets.rows(name), attribute).subquery()
            return among(rows.c.id, pick(had.c.id).where(_matches(had.c.value, criterion)))
        column = self._column(name, rows, attribute)
        if attribute in _IDS and criterion.one_of:
            return column == any_(literal(criterion.one_of, ARRAY(Text)))
        spellings = [column, func.split_part(column, "@", 1)] if attribute == "author" else [column]
        return or_(*(_matches(func.lower(each), criterion) for each in spellings))

    def _column(self, name: SetName, rows: Subquery, attribute: Attribute) -> ColumnElement[Any]:
        if attribute != "state" or name == "publications":
            return rows.c[_IDS.get(attribute, attribute)]
        scope = self.sets.scope
        live, latest = scope.live_version(rows.c.workflow_id), scope.latest_version(rows.c.workflow_id)
        if name == "changes":
            return case((rows.c.version <= live, "published"), else_="unpublished")
        return case((live.is_(None), "unpublished"), (live == latest, "live"), else_="ahead")


def _ended_as(runs: Subquery, status: str) -> ColumnElement[int]:
    """1 or 0, and null for a run that has not ended."""
    return case((runs.c.status == status, 1), (runs.c.status.in_(("succeeded", "failed", "cancelled")), 0))


def _is_of_versions(criterion: Criterion | None) -> bool:
    match criterion:
        case AllMet(all=items) | AnyMet(any=items) | NoneMet(none=items):
            return all(map(_is_of_versions, items))
        case Is():
            return criterion.attribute in ("workflow", "author", "state")
    return criterion is None or isinstance(criterion, During | InVersions)


def _is_common(criterion: Criterion | None) -> bool:
    """Whether it only rules some out, so that no index finds the rest and most workflows soon show one."""
    match criterion:
        case AllMet(all=items):
            return all(map(_is_common, items))
        case NoneMet(none=items):
            return all(isinstance(each, Is) for each in items)
    return criterion is None


def _is_a_trait(name: SetName, attribute: Attribute) -> bool:
    return name in KINDS and attribute not in (*_IDS, "state", "trigger", "rollout", "relation_type")


def _matches(folded: ColumnElement[Any], criterion: Is) -> ColumnElement[bool]:
    ways = []
    if criterion.one_of:
        ways.append(folded == any_(literal([value.lower() for value in criterion.one_of], ARRAY(Text))))
    if criterion.contains:
        ways.append(func.strpos(folded, criterion.contains.lower()) > 0)
    return or_(*ways) if ways else folded.is_not(None)
