"""From a selection to a page of hits. The database filters, ranks, counts and cuts."""

from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Subquery, func, null, true
from sqlalchemy.exc import DBAPIError

from edgewise.models.queries import FactChange, FactPublication, FactRun, Mention, Tally
from edgewise.models.selections import EVENTS, RATES, AllMet, Has, Like, Same, Selection, SetName, is_
from edgewise_graphrag.search.linking import link, link_kind, note_unknown
from edgewise_graphrag.search.scope import Hit, NodeRef, Page, Ref, Scope
from edgewise_graphrag.selecting.conditions import ADDED_UP, Compiler
from edgewise_graphrag.selecting.relations import CROSSING, LINEAGE
from edgewise_graphrag.selecting.sets import Sets
from edgewise_graphrag.sql import QUERY_CANCELED, Query, Record, fetch_in_bulk, pick
from edgewise_platform.refusals import Invalid

_MOST_TALLIED = 200
_SHOWN = (
    *("id", "workflow_id", "kind", "key", "from_version"),
    *("version", "time", "author", "action", "status", "outcome"),
)


async def evaluate(
    scope: Scope, selection: Selection, offset: int, reason: str, *, by_workflow: bool
) -> Page:
    """With `by_workflow`, each workflow that has a member stands for its members."""
    followed = {(name, part.has) for name, part in selection.parts() if isinstance(part, Has)}
    relations = {relation for _, relation in followed}
    compares = any(isinstance(part, Same) for _, part in selection.parts())
    sets = Sets(
        scope,
        with_others=compares or not relations.isdisjoint(CROSSING),
        top_level_only=not followed.isdisjoint({("nodes", "runs"), ("edges", "runs"), ("nodes", "failures")}),
    )
    compiler = Compiler(sets, await _linked(scope, selection))
    members = compiler.members(selection.of, selection.where)
    leads_out = not relations.isdisjoint(LINEAGE) or any(
        part == Has(has="callers", where=is_("workflow", scope.workflow_id or "-"))
        for _, part in selection.parts()
    )
    if scope.workflow_id and selection.of != "workflows" and not (leads_out or compares):
        members = pick(members).where(members.c.workflow_id == scope.workflow_id).subquery()
    queries = [
        _page(compiler, selection, members, by_workflow=by_workflow)
        .offset(offset)
        .limit(scope.question.top_k)
    ]
    if selection.tally:
        values = compiler.values(selection.of, members, selection.tally).subquery()
        for part in selection.where.all if isinstance(selection.where, AllMet) else [selection.where]:
            if isinstance(part, Same) and part.same == selection.tally:  # a node may have others too
                shared = compiler.shared(part)
                values = pick(values).intersect(pick(shared)).subquery()
        count = func.count(values.c.id.distinct())
        counted = pick(values.c.value, count).where(values.c.value.is_not(None)).group_by(values.c.value)
        queries.append(counted.order_by(count.desc(), values.c.value).limit(_MOST_TALLIED))
    try:
        rows, *tallied = await fetch_in_bulk(scope.parts.database, *queries)
    except DBAPIError as error:
        if getattr(error.orig, "sqlstate", None) != QUERY_CANCELED:
            raise
        raise Invalid(
            "query_too_costly",
            "This takes too long to work out. Ask about fewer workflows, or a shorter time.",
        ) from None
    tally = [Tally(value=value, count=count) for each in tallied for value, count in each]
    hits = [_hit(selection.of, row, reason) for row in rows]
    return Page(hits, rows[0].total if rows else 0, tally)


async def _linked(scope: Scope, selection: Selection) -> dict[str, set[NodeRef]]:
    linked = {}
    for text in sorted({part.like for _, part in selection.parts() if isinstance(part, Like)}):
        mention = Mention(text=text)
        is_of_the_past = selection.of == "changes"
        linked[text] = await (
            link(scope, mention, in_any_version=True) if is_of_the_past else link_kind(scope, mention)
        )
        if not linked[text]:
            note_unknown(scope, text)
    return linked


def _page(compiler: Compiler, selection: Selection, members: Subquery, *, by_workflow: bool) -> Query:
    rows = _ranked(compiler, selection, members)
    by_workflow &= selection.of not in ("workflows", "publications")

    def order(of: Subquery) -> list[ColumnElement[Any]]:
        newest = [of.c.time.desc(), of.c.version.desc()] if selection.of in EVENTS else []
        rest = (of.c[name] for name in ("workflow_id", "kind", "key", "id", "action") if name in of.c)
        return [*([of.c.place] if selection.top else []), *newest, *rest]

    if by_workflow:
        rows = pick(rows).distinct(rows.c.workflow_id).order_by(rows.c.workflow_id, *order(rows)).subquery()
    if by_workflow or selection.of in ("publications", "runs"):
        whole = pick(compiler.sets.rows("workflows")).subquery()
        own = (column for column in rows.c if column.name not in Ref._fields)
        joined = pick(*(whole.c[name] for name in Ref._fields), *own)
        rows = joined.where(whole.c.workflow_id == rows.c.workflow_id).subquery()
    return pick(rows, func.count().over().label("total")).order_by(*order(rows))


def _ranked(compiler: Compiler, selection: Selection, members: Subquery) -> Subquery:
    shown, top = pick(*(members.c[name] for name in _SHOWN if name in members.c)), selection.top
    if top is None:
        return shown.add_columns(null().label("figure")).subquery()
    if (figure := compiler.own_figure(selection.of, members, top.by)) is None:
        figures = compiler.figures(selection.of, top.by)
        shown = shown.select_from(members).outerjoin(figures, figures.c.subject == members.c.id)
        figure = func.coalesce(figures.c.figure, 0) if top.by.figure in ADDED_UP else figures.c.figure
    # What never failed did not fail most.
    keeps_zero = top.order == "least" or top.by.figure == "time" or (top.by.figure in RATES and not top.count)
    has_one = figure.is_not(None) if keeps_zero else figure > 0
    place = func.rank().over(order_by=figure.desc() if top.order == "most" else figure)
    rows = shown.add_columns(figure.label("figure"), place.label("place")).where(has_one).subquery()
    return pick(rows).where(rows.c.place <= top.count if top.count else true()).subquery()


def _hit(name: SetName, row: Record, reason: str) -> Hit:
    ref = Ref(row.workflow_id, row.kind, row.key, row.from_version)
    has_figure = row.figure is not None and not isinstance(row.figure, datetime)
    extra: dict[str, object] = {"figure": round(float(row.figure), 4)} if has_figure else {}
    if name == "changes":
        change = FactChange(
            action=row.action, version=row.version, changed_at=row.time, changed_by=row.author
        )
        seen_in = row.version - (row.action == "removed" and row.kind != "workflow")
        return Hit(ref, reason, change=change, version=seen_in, extra=extra)
    if name == "publications":
        extra["publication"] = FactPublication(published_at=row.time, published_by=row.author)
    if name == "runs":
        extra["run"] = FactRun(
            id=row.id, status=row.status, outcome=row.outcome, started_at=row.time, started_by=row.author
        )
    return Hit(ref, reason, version=row.version if name in EVENTS else None, extra=extra)
