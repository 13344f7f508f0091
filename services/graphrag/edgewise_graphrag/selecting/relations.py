"""Each relation, followed back from the rows that it leads to.

The result has those rows' columns and a `subject`: the id of a member from which the relation leads there.
So a condition is worked out once for a whole set, and never member by member.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Float,
    FromClause,
    Integer,
    Subquery,
    Text,
    and_,
    case,
    cast,
    false,
    func,
    literal,
    or_,
    true,
    union,
    union_all,
)
from sqlalchemy.dialects.postgresql import ARRAY

from edgewise.models.selections import Has, SetName
from edgewise_core.analysis.lineage import INTO, NODE, OUT_OF
from edgewise_core.canvas import ERROR
from edgewise_graphrag.selecting.sets import FACTS, Sets, id_of
from edgewise_graphrag.sql import Query, pick
from edgewise_platform.database import readable
from edgewise_platform.run_records import JOURNAL
from edgewise_platform.versions import WORKFLOWS

LINEAGE = ("from_fields", "to_fields", "from_nodes", "to_nodes")
CROSSING = ("callers", "callees", "duplicates", *LINEAGE)
"""These may lead from one workflow to another."""
_LEAST_SHARED = 0.8
_FEWEST_PARTS = 4


def among(identity: ColumnElement[Any], ids: Query) -> ColumnElement[bool]:
    """With IS TRUE, PostgreSQL hashes the ids, where stale statistics could lead it to a nested loop."""
    return identity.in_(ids.correlate(None)).is_(true())


def followed_back(  # noqa: C901, PLR0911
    sets: Sets, name: SetName, has: Has, found: Subquery, avoided: Subquery | None, *, is_counted: bool
) -> Subquery:
    def leading(subject: ColumnElement[Any], *conditions: ColumnElement[bool]) -> Query:
        return pick(subject.label("subject"), found).where(*conditions)

    # Unless they are counted, it does not matter which of the rows a walk set out from.
    origin = found.c.id if is_counted else literal("")
    match name, has.has:
        case _, "earlier" | "later":
            return _in_order(sets, has, found, origin, avoided)
        case _, relation if relation in LINEAGE:
            return _in_lineage(sets, name, relation, found, origin)
        case "workflows", "callers" | "callees":
            return _in_calls(sets, has, found, origin)
        case _, "duplicates":
            return _duplicates(sets, found)
        case "workflows", _:
            return leading(found.c.workflow_id).subquery()
        case _, "workflow":
            own = sets.rows(name)
            return leading(own.c.id, own.c.workflow_id == found.c.workflow_id).subquery()
        case _, "callees":
            calls = _calls(sets)
            return leading(calls.c.node, calls.c.callee == found.c.id).subquery()
        case _, "incoming" | "outgoing":
            return leading(
                id_of(found.c.workflow_id, found.c.target if has.has == "incoming" else found.c.source)
            ).subquery()
        case _, "source" | "target":
            edges = sets.rows("edges")
            at_its_end = edges.c.workflow_id == found.c.workflow_id, edges.c[has.has] == found.c.key
            return leading(edges.c.id, *at_its_end).subquery()
        case _, "changes":
            return leading(id_of(found.c.workflow_id, found.c.key), found.c.kind == "node").subquery()
        case _, "failures":
            return leading(
                id_of(found.c.workflow_id, found.c.failed_at), found.c.status == "failed"
            ).subquery()
        case "nodes", "runs":
            return _nodes_that_ran(found)
    return _edges_taken(sets, found)


def _in_order(
    sets: Sets, has: Has, found: Subquery, origin: ColumnElement[Any], avoided: Subquery | None
) -> Subquery:
    near, far = ("source", "target") if has.has == "earlier" else ("target", "source")

    def onward(rows: FromClause, start: ColumnElement[Any], steps: ColumnElement[int]) -> Query:
        edges = FACTS.alias()
        leaving = pick(edges.c[far].label("key")).where(
            sets.orders(edges), edges.c.workflow_id == rows.c.workflow_id, edges.c[near] == rows.c.key
        )
        hop = leaving.correlate(rows).offset(0).lateral()
        query = pick(rows.c.workflow_id, hop.c.key, start.label("id"), steps.label("steps"))
        return query.select_from(rows).join(hop, true())

    walk = onward(found, origin, literal(1, Integer)).cte(recursive=True)
    further = onward(walk, walk.c.id, walk.c.steps + 1 if has.within else walk.c.steps)
    if has.within:
        further = further.where(walk.c.steps < has.within)
    if avoided is not None:
        further = further.where(~among(id_of(walk.c.workflow_id, walk.c.key), pick(avoided.c.id)))
    walk = walk.union(further)
    return pick(id_of(walk.c.workflow_id, walk.c.key).label("subject"), walk.c.id).subquery()


def _in_lineage(
    sets: Sets, name: SetName, relation: str, found: Subquery, origin: ColumnElement[Any]
) -> Subquery:
    """Once down in a sub-workflow a walk never goes up, as it could come out in another caller."""
    is_forward = relation.startswith("from")
    near, far, down, up = (
        ("source", "target", INTO, OUT_OF) if is_forward else ("target", "source", OUT_OF, INTO)
    )

    def onward(
        rows: FromClause, place: ColumnElement[Any], start: ColumnElement[Any], is_down: ColumnElement[bool]
    ) -> Query:
        def leaving(
            flows: FromClause, where_to: ColumnElement[Any], *conditions: ColumnElement[bool]
        ) -> Query:
            goes_down = (is_down | flows.c.relation_type.is_not_distinct_from(down)).label("is_down")
            query = pick(where_to.label("workflow_id"), flows.c[far].label("place"), goes_down)
            is_here = sets.current(flows), flows.c.kind == "flow", flows.c[near] == place
            return query.where(*is_here, *conditions).correlate(rows)

        own, callers = FACTS.alias(), FACTS.alias()
        hop = union_all(
            leaving(
                own,
                func.coalesce(own.c.callee, own.c.workflow_id),
                own.c.workflow_id == rows.c.workflow_id,
                own.c.relation_type.is_distinct_from(up),
            ),
            leaving(
                callers,
                callers.c.workflow_id,
                ~is_down,
                callers.c.callee == rows.c.workflow_id,
                callers.c.relation_type == up,
            ),
        ).lateral()
        return pick(hop, start.label("id")).select_from(rows).join(hop, true())

    first = literal(NODE) + found.c.key if relation.endswith("nodes") else found.c.key
    walk = onward(found, first, origin, false()).cte(recursive=True)
    walk = walk.union(onward(walk, walk.c.place, walk.c.id, walk.c.is_down))
    is_a_node = func.starts_with(walk.c.place, NODE)
    key = func.substr(walk.c.place, len(NODE) + 1) if name == "nodes" else walk.c.place
    reached = pick(id_of(walk.c.workflow_id, key).label("subject"), walk.c.id)
    return reached.where(is_a_node if name == "nodes" else ~is_a_node).subquery()


def _calls(sets: Sets) -> Subquery:
    """An imported node names its callee by the id that it had in its file, unless several files had that."""
    own = WORKFLOWS.alias()
    known = pick(own.c.workflow_id.label("name"), own.c.workflow_id).where(
        own.c.tenant_id == sets.scope.tenant_id
    )
    imported = pick(own.c.origin_id, func.min(own.c.workflow_id)).where(
        own.c.tenant_id == sets.scope.tenant_id, own.c.archived_at.is_(None)
    )
    names = union(known, imported.group_by(own.c.origin_id).having(func.count() == 1)).subquery()
    nodes = sets.rows("nodes")
    query = pick(
        nodes.c.id.label("node"), nodes.c.workflow_id.label("caller"), names.c.workflow_id.label("callee")
    )
    return query.where(nodes.c.callee.is_not(None), names.c.name == nodes.c.callee).subquery()


def _in_calls(sets: Sets, has: Has, found: Subquery, origin: ColumnElement[Any]) -> Subquery:
    near, far = ("caller", "callee") if has.has == "callers" else ("callee", "caller")
    calls = pick(_calls(sets)).cte()
    first = pick(calls.c[far].label("subject"), origin.label("id"), literal(1, Integer).label("steps"))
    walk = first.where(calls.c[near] == found.c.id).cte(recursive=True)
    further = pick(calls.c[far], walk.c.id, walk.c.steps + 1 if has.within else walk.c.steps)
    further = further.where(
        calls.c[near] == walk.c.subject, walk.c.steps < has.within if has.within else true()
    )
    return pick(walk.union(further)).subquery()


def _duplicates(sets: Sets, found: Subquery) -> Subquery:
    """Sorted sets that share most of their parts share one of their first few, so only those are joined."""

    def by_first_parts(rows: Subquery) -> Subquery:
        size = func.cardinality(rows.c.parts)
        few = cast(func.floor(size * (1 - _LEAST_SHARED) + 1.001), Integer)
        part = func.unnest(rows.c.parts[1:few]).label("part")
        return pick(rows.c.id, rows.c.parts, size.label("size"), part).where(size >= _FEWEST_PARTS).subquery()

    one, other = by_first_parts(sets.rows("workflows")), by_first_parts(found)
    pairs = pick(one.c.id.label("subject"), other.c.id, one.c.parts, other.c.parts.label("others")).where(
        one.c.part == other.c.part,
        one.c.id != other.c.id,
        func.least(one.c.size, other.c.size) >= _LEAST_SHARED * func.greatest(one.c.size, other.c.size),
    )
    near = pairs.distinct(one.c.id, other.c.id).offset(0).subquery()
    each = func.unnest(near.c.parts + near.c.others).table_valued("part").render_derived()
    either = pick(func.count(each.c.part.distinct())).correlate(near).scalar_subquery()
    both = func.cardinality(near.c.parts) + func.cardinality(near.c.others)
    return pick(near.c.subject, near.c.id).where(both >= (1 + _LEAST_SHARED) * either).subquery()


def changes_of(nodes: Subquery, changes: FromClause) -> ColumnElement[bool]:
    """Whether a change is of one of these nodes, or of an edge with one at an end."""
    listed = pick(nodes.c.id).cte()
    ends = func.coalesce(changes.c.source, changes.c.key), changes.c.target
    return or_(*(among(id_of(changes.c.workflow_id, end), pick(listed.c.id)) for end in ends))


def _path_of(runs: FromClause) -> ColumnElement[Any]:
    steps = func.json_array_elements_text(runs.c.path).table_valued("node").render_derived()
    return func.array(pick(steps.c.node).correlate(runs).scalar_subquery(), type_=ARRAY(Text))


def _nodes_that_ran(runs: Subquery) -> Subquery:
    visits = pick(runs, func.unnest(_path_of(runs).concat(runs.c.failed_at)).label("node")).subquery()
    status = case((visits.c.failed_at == visits.c.node, visits.c.status), else_="succeeded").label("status")
    subject = id_of(visits.c.workflow_id, visits.c.node).label("subject")
    return pick(subject, visits.c.id, visits.c.time, status).distinct().subquery()


def spent_by_nodes(runs: Subquery) -> Subquery:
    """What each call took. That of a sub-workflow counts for the node that calls it."""
    entry = readable(JOURNAL.c.entry)
    node = func.coalesce(entry[("key", 0, 0)].as_string(), entry[("key", 1)].as_string())
    return (
        pick(
            id_of(runs.c.workflow_id, node).label("subject"),
            cast(entry[("usage", "total_tokens")].as_string(), BigInteger).label("tokens"),
            cast(entry["seconds"].as_string(), Float).label("seconds"),
        )
        .where(JOURNAL.c.run_id == runs.c.run_id, entry["is_reused"].as_string().is_(None))
        .subquery()
    )


def _edges_taken(sets: Sets, found: Subquery) -> Subquery:
    """Both ends ran, and no other outcome of the source leads to a node that ran before the target."""
    runs = pick(found, _path_of(found).concat(found.c.failed_at).label("nodes")).offset(0).subquery()
    edges, others = sets.rows("edges"), FACTS.alias()

    def place(node: ColumnElement[Any]) -> ColumnElement[int]:
        return func.array_position(runs.c.nodes, node, type_=Integer)

    rival = pick(literal(1)).where(
        sets.orders(others),
        others.c.workflow_id == edges.c.workflow_id,
        others.c.source == edges.c.source,
        or_(
            others.c.outcome != edges.c.outcome,
            and_(others.c.outcome.is_(None), edges.c.outcome == ERROR),
            and_(edges.c.outcome.is_(None), others.c.outcome == ERROR),
        ),
        place(others.c.target).between(place(edges.c.source), place(edges.c.target) - 1),
    )
    query = pick(edges.c.id.label("subject"), runs.c.id, runs.c.time, runs.c.status).where(
        edges.c.workflow_id == runs.c.workflow_id,
        place(edges.c.source).is_not(None),
        place(edges.c.target).is_not(None),
        ~rival.correlate(edges, runs).exists(),
    )
    return query.subquery()
