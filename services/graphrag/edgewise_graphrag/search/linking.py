"""Links what a question mentions to nodes: by name if it can, then by words, then by meaning."""

from collections.abc import AsyncIterator
from typing import Any

from sqlalchemy import ColumnElement, Text, and_, any_, func, literal
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import col

from edgewise.models.common import Notice
from edgewise.models.queries import Mention
from edgewise_graphrag.planning.names import keys_shortened_to, nearest_key
from edgewise_graphrag.search.candidates import candidates
from edgewise_graphrag.search.ranking import encoded
from edgewise_graphrag.search.scope import NodeRef, Scope
from edgewise_graphrag.search.scoring import fits_of
from edgewise_graphrag.sql import pick
from edgewise_graphrag.tables import FactRow, TermRow, TextRow
from edgewise_graphrag.words import has_words, in_words, lexemes, name_key

_LEAST_CLOSENESS = 0.45
_AS_GOOD_AS_THE_BEST = 0.95


async def link(scope: Scope, mention: Mention, *, in_any_version: bool = False) -> set[NodeRef]:
    """The nodes that it most surely means."""
    async for nodes in _matches(scope, mention, in_any_version=in_any_version):
        if nodes:
            return set(nodes)
    if in_any_version:  # as "weight" means the decision that reads it
        stems = await _stems(scope, mention)
        return set(await _nodes(scope, scope.ever_held, _has(FactRow.text_digest, stems)) if stems else ())
    if await _was_a_name(scope, mention):
        return set()
    near = await _by_meaning(scope, mention)
    if found := {node for node, score in near.items() if score >= _AS_GOOD_AS_THE_BEST * max(near.values())}:
        scope.guessed[mention.text] = len(found)
    return found


async def link_kind(scope: Scope, mention: Mention) -> set[NodeRef]:
    """Every node of the kind that it speaks of."""
    found = {node async for nodes in _matches(scope, mention, in_any_version=False) for node in nodes}
    if found := found or set(await _at_a_host(scope, name_key(mention.text))):
        return found
    if stems := await _stems(scope, mention):
        found = set(await _nodes(scope, scope.holds, _has(FactRow.text_digest, stems)))
    if found := found or set(await _by_meaning(scope, mention)):
        scope.guessed[mention.text] = len(found)
    return found


async def _at_a_host(scope: Scope, name: str) -> list[NodeRef]:
    """SendGrid is at api.sendgrid.com."""
    hosts = pick(literal("host:") + col(TermRow.value)).filter_by(tenant_id=scope.tenant_id, attribute="host")
    found = await scope.fetch(hosts.where(any_(func.string_to_array(TermRow.folded, ".")) == name))
    has_one = col(FactRow.traits).overlap(literal([each for (each,) in found], ARRAY(Text)))  # type: ignore[attr-defined]
    return await _nodes(scope, scope.holds, has_one) if found else []


def note_unknown(scope: Scope, what: str) -> None:
    where = f"Version {scope.version} has no" if scope.workflow_id else "No workflow has a"
    scope.warnings.append(Notice(code="unknown_node", message=f"{where} node like {what[:200]!r}."))


async def _matches(scope: Scope, mention: Mention, *, in_any_version: bool) -> AsyncIterator[list[NodeRef]]:
    """Each way of finding nodes by what they are called, the surest first."""
    among = scope.ever_held if in_any_version else scope.holds
    if mention.node_ids:
        yield await _nodes(scope, among, col(FactRow.key) == any_(literal(mention.node_ids, ARRAY(Text))))
        return
    if not (key := name_key(mention.text)):
        return
    if scope.workflow_id:
        for nodes in await _named_in_workflow(scope, among, mention.text):
            yield nodes
        if await _was_a_name(scope, mention):
            return
    else:
        yield await _nodes(scope, among, (col(FactRow.name_key) == key) | (col(FactRow.type_key) == key))
    if stems := await _stems(scope, mention):
        yield await _nodes(scope, among, _has(FactRow.heading_digest, stems))


async def _named_in_workflow(scope: Scope, among: ColumnElement[bool], text: str) -> list[list[NodeRef]]:
    columns = (FactRow.workflow_id, FactRow.key, FactRow.name_key, FactRow.type_key, FactRow.detail)
    rows = await scope.fetch(pick(*columns).where(among, col(FactRow.kind) == "node"))
    key = name_key(text)
    near = nearest_key(key, {row.name_key for row in rows} | {row.type_key for row in rows})
    longer = keys_shortened_to(text, {row.name_key for row in rows})
    ways = [
        [row for row in rows if row.detail["name"] == text],
        [row for row in rows if row.name_key == key],
        [row for row in rows if name_key(row.key) == key],
        [row for row in rows if key in (row.type_key, name_key(row.detail["type"]))],
        [row for row in rows if near and near[1] == row.name_key],
        [row for row in rows if near and near[1] == row.type_key],
        [row for row in rows if row.name_key in longer],
    ]
    return [[(row.workflow_id, row.key) for row in way] for way in ways]


async def _was_a_name(scope: Scope, mention: Mention) -> bool:
    """A node that the workflow has in another version is not to be taken for a similar one."""
    named = and_(scope.ever_held, col(FactRow.name_key) == name_key(mention.text))
    return bool(mention.node_ids or await scope.fetch(pick(literal(1)).where(named).limit(1)))


async def _stems(scope: Scope, mention: Mention) -> list[str]:
    async with scope.parts.database.session() as session:
        return await lexemes(session, in_words(mention.text))


def _has(digest: Any, stems: list[str]) -> ColumnElement[bool]:  # noqa: ANN401 - a column
    is_its_text = and_(col(TextRow.tenant_id) == FactRow.tenant_id, col(TextRow.digest) == digest)
    return and_(is_its_text, has_words(TextRow, stems, every=True))


async def _nodes(scope: Scope, *conditions: ColumnElement[bool]) -> list[NodeRef]:
    nodes = pick(FactRow.workflow_id, FactRow.key)
    rows = await scope.fetch(
        nodes.where(col(FactRow.kind) == "node", col(FactRow.role) != "note", *conditions)
    )
    return [(row.workflow_id, row.key) for row in rows]


async def _by_meaning(scope: Scope, mention: Mention) -> dict[NodeRef, float]:
    if not mention.text.strip() or (asked := await encoded(scope, in_words(mention.text))) is None:
        return {}
    fits = await fits_of(scope, await candidates(scope, ["node"], asked.whole, []), asked, [])
    return {
        (fit.row.workflow_id, fit.row.key): fit.in_context
        for fit in fits
        if fit.in_context >= _LEAST_CLOSENESS and fit.row.role != "note"
    }
