"""Chooses the facts that are worth ranking. Filters and time apply here, before any cut."""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Text, and_, func, literal, true
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import col

from edgewise_graphrag.search.scope import REF, NodeRef, Ref, Scope
from edgewise_graphrag.sql import Query, Record, pick
from edgewise_graphrag.tables import FactRow, TextRow
from edgewise_graphrag.vectors.encoder import Vectors
from edgewise_graphrag.vectors.nearest import are_few, by_index, distance
from edgewise_graphrag.words import has_words, shared_words

CANDIDATES = 200
"""The same whatever `top_k` is, so that every page is cut from one ranking."""

_COLUMNS = (
    *REF,
    *map(col, (FactRow.text_digest, FactRow.heading_digest, FactRow.role, FactRow.source, FactRow.target)),
    col(FactRow.type_key),
    col(FactRow.relation_type),
    col(FactRow.confidence),
    col(FactRow.valid_from),
)
ITS_TEXT = and_(col(TextRow.tenant_id) == FactRow.tenant_id, col(TextRow.digest) == FactRow.text_digest)


async def candidates(
    scope: Scope, kinds: Sequence[str], vector: Vectors | None, stems: Sequence[str]
) -> list[Record]:
    facts = pick(*_COLUMNS).where(scope.holds, scope.wants(kinds))
    found = list(await scope.fetch(facts.limit(CANDIDATES + 1)))
    if len(found) <= CANDIDATES:
        return found
    found = [] if vector is None else list(await _nearest(scope, facts, vector))
    if stems:
        # Beside meaning, words only have to catch what it misses: a name, a host, a text with no vector yet.
        worded = facts.join(TextRow, ITS_TEXT).where(
            has_words(TextRow, stems, every=len(found) == CANDIDATES)
        )
        found += await scope.fetch(
            worded.order_by(shared_words(TextRow, stems).desc(), *REF).limit(CANDIDATES)
        )
    return distinct(found)


def distinct(rows: Iterable[Record]) -> list[Record]:
    return list({Ref.to(row): row for row in rows}.values())


async def _nearest(scope: Scope, facts: Query, vector: Vectors) -> Sequence[Record]:
    database, is_embedded = scope.parts.database, col(TextRow.model) == scope.parts.encoder.name
    async with database.session() as session:
        is_scanned = (
            scope.workflow_id or scope.question.exact or await are_few(session, TextRow, facts, CANDIDATES)
        )
    # With OFFSET 0 a subquery is planned by itself, so each of these joins runs in the order written.
    if not is_scanned:
        its_facts = facts.where(ITS_TEXT).correlate(TextRow).offset(0).lateral()
        joined = pick(its_facts).select_from(TextRow).join(its_facts, true())
        mine = joined.where(col(TextRow.tenant_id) == scope.tenant_id, is_embedded)
        if near := await by_index(database, TextRow, mine, vector, CANDIDATES):
            return near
    far = pick(distance(TextRow, vector).label("distance")).where(ITS_TEXT, is_embedded)
    its_text = far.correlate(FactRow).offset(0).lateral()
    return await scope.fetch(
        facts.join(its_text, true()).order_by(its_text.c.distance, *REF).limit(CANDIDATES)
    )


async def facts_at(scope: Scope, kind: str, places: Collection[NodeRef]) -> Sequence[Record]:
    """The facts with these workflows and keys that hold now. A workflow's own key is empty."""
    if not places:
        return []
    workflow_ids, keys = (literal(list(part), ARRAY(Text)) for part in zip(*sorted(places), strict=True))
    asked = func.unnest(workflow_ids, keys).table_valued("workflow_id", "key").render_derived()
    fact = pick(*_COLUMNS).where(
        col(FactRow.tenant_id) == scope.tenant_id,
        col(FactRow.workflow_id) == asked.c.workflow_id,
        col(FactRow.kind) == kind,
        col(FactRow.key) == asked.c.key,
        scope.is_current,
    )
    each = fact.correlate(asked).offset(0).lateral()
    return await scope.fetch(pick(each).select_from(asked).join(each, true()))
