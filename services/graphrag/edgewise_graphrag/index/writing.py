"""The two steps that bring one workflow's index up to date: its facts, then their vectors."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, LargeBinary, SQLColumnExpression, Text, and_, any_, func, literal
from sqlalchemy.dialects.postgresql import ARRAY, Insert, array, insert
from sqlmodel import col, delete, select, update

from edgewise_core.values import JsonObject
from edgewise_core.values.yielding import giving_way
from edgewise_graphrag.index.definitions import changed_settings, definitions_in
from edgewise_graphrag.index.facts import Fact, digest, facts_of
from edgewise_graphrag.index.terms import keys_of
from edgewise_graphrag.tables import INDEX_FORMAT, METADATA, CursorRow, FactRow, TermRow, TextRow
from edgewise_graphrag.vectors.encoder import Encoder
from edgewise_graphrag.vectors.filling import embed_missing
from edgewise_platform.database import Database, Session
from edgewise_platform.deleting import delete_rows
from edgewise_platform.slicing import in_slices
from edgewise_platform.versions import Stored, Versions

_ROWS_AT_ONCE = 100
_OF_ONE_KIND = (
    "name_key",
    "type_key",
    "role",
    "source",
    "target",
    "relation_type",
    "confidence",
    "is_mismatch",
    "callee",
    "container",
    "outcome",
    "size",
    "parts",
)


@dataclass(frozen=True, slots=True)
class IndexWriter:
    database: Database
    versions: Versions
    encoder: Encoder

    async def catch_up(self, tenant_id: UUID, workflow_id: str) -> None:
        owner = {"tenant_id": tenant_id, "workflow_id": workflow_id}
        while version := await self._store_facts(tenant_id, workflow_id):
            done: dict[str, object] = {"failures": 0, "error": None, "retry_at": None}
            if self.encoder.is_ready:
                await self._embed_texts(tenant_id, workflow_id)
                done |= {"embedded_version": version, "embedded_by": self.encoder.name}
            async with self.database.session() as session:
                cursor = update(CursorRow).filter_by(**owner, version=version)
                if (await session.exec(cursor.values(done))).rowcount:
                    return  # otherwise another process has stored a newer version meanwhile

    async def forget(self, tenant_id: UUID) -> None:
        """Empties a tenant's index, which makes every version due again."""
        async with self.database.transaction() as transaction:
            await transaction.exec(select(func.pg_advisory_xact_lock(_lock_of(tenant_id))))
            await _empty(transaction, tenant_id)

    async def forget_if_outdated(self, tenant_id: UUID) -> bool:
        """Empties a tenant's index if it has another format, and says whether it did."""
        outdated = (
            select(CursorRow.format).filter_by(tenant_id=tenant_id).where(CursorRow.format != INDEX_FORMAT)
        )
        async with self.database.transaction() as transaction:
            if (await transaction.exec(outdated.limit(1))).first() is None:
                return False
            await transaction.exec(select(func.pg_advisory_xact_lock(_lock_of(tenant_id))))
            if (await transaction.exec(outdated.limit(1))).first() is None:
                return False  # whoever held the lock has done it
            await _empty(transaction, tenant_id)
        return True

    async def _store_facts(self, tenant_id: UUID, workflow_id: str) -> int:
        """Applies each version that is still to be applied, one to a transaction. Returns the newest."""
        while True:
            async with self.database.transaction() as transaction:
                await transaction.exec(select(func.pg_advisory_xact_lock_shared(_lock_of(tenant_id))))
                head = await self.versions.find_head(transaction, tenant_id, workflow_id)
                if head is None:
                    return 0
                fresh = CursorRow(tenant_id=tenant_id, workflow_id=workflow_id).model_dump()
                await transaction.exec(insert(CursorRow).values(fresh).on_conflict_do_nothing())
                cursor = await transaction.get_one(CursorRow, (tenant_id, workflow_id), with_for_update=True)
                if cursor.version < head.latest:
                    cursor.version += 1
                    await self._apply(transaction, cursor)
                if cursor.version >= head.latest:
                    return cursor.version

    async def _apply(self, transaction: Session, cursor: CursorRow) -> None:
        """Ends the facts that this version changed and starts the new ones. The rest are not touched."""
        tenant_id, workflow_id = cursor.tenant_id, cursor.workflow_id
        stored = await self.versions.read(transaction, tenant_id, workflow_id, cursor.version)
        catalog = await self.versions.catalog(transaction, tenant_id, stored.canvas, workflow_id)
        facts = await asyncio.to_thread(
            lambda: {(f.kind, f.key, f.fingerprint): f for f in facts_of(stored.canvas, catalog)}
        )

        current = {"tenant_id": tenant_id, "workflow_id": workflow_id, "until_version": None}
        query = select(FactRow.kind, FactRow.key, FactRow.fingerprint, FactRow.definition_digest)
        rows = list(await transaction.exec(query.filter_by(**current)))
        held = {(kind, key, fingerprint) for kind, key, fingerprint, _ in rows}
        before = {f"{kind}:{key}": definition for kind, key, _, definition in rows}
        after = {f"{kind}:{key}" for kind, key, _ in facts}
        if ended := {f"{kind}:{key}" for kind, key, _ in held - facts.keys()}:
            await transaction.exec(
                update(FactRow)
                .filter_by(**current)
                .where(_is_among(ended))
                .values(
                    until_version=cursor.version,
                    valid_until=stored.created_at,
                    was_removed=_is_among(ended - after),
                )
            )
        if new := [fact for identity, fact in facts.items() if identity not in held]:
            earlier: dict[tuple[str, str], JsonObject] = {}
            if before:
                canvas = await self.versions.canvas(transaction, tenant_id, workflow_id, cursor.version - 1)
                earlier = await asyncio.to_thread(definitions_in, canvas, {(f.kind, f.key) for f in new})
            await _insert_terms(transaction, tenant_id, new)
            await _insert(transaction, cursor, stored, new, before, earlier)

    async def _embed_texts(self, tenant_id: UUID, workflow_id: str) -> None:
        digests = select(func.unnest(array([col(FactRow.text_digest), col(FactRow.heading_digest)]))).where(
            FactRow.tenant_id == tenant_id, FactRow.workflow_id == workflow_id
        )
        listed = func.array(digests.distinct().scalar_subquery())
        its_own = and_(col(TextRow.tenant_id) == tenant_id, col(TextRow.digest) == any_(listed))
        await embed_missing(self.database, self.encoder, TextRow, its_own)


def _lock_of(tenant_id: UUID) -> ColumnElement[int]:
    return func.hashtextextended(f"graphrag.{tenant_id}", 0)


async def _empty(transaction: Session, tenant_id: UUID) -> None:
    for table in (CursorRow, FactRow, TermRow):
        await transaction.exec(delete(table).filter_by(tenant_id=tenant_id))
    # Locked in the order in which vectors are stored, so that the two cannot deadlock.
    texts = select(TextRow.digest).filter_by(tenant_id=tenant_id).order_by(col(TextRow.digest))
    await transaction.exec(select(func.count()).select_from(texts.with_for_update().subquery()))
    await transaction.exec(delete(TextRow).filter_by(tenant_id=tenant_id))


async def remove_workflow(transaction: Session, tenant_id: UUID, workflow_id: str) -> None:
    """With the texts and the terms that no other workflow has."""
    await transaction.exec(select(func.pg_advisory_xact_lock(_lock_of(tenant_id))))
    await delete_rows(transaction, METADATA, tenant_id, workflow_id)

    def unused(own: SQLColumnExpression[Any], lists: SQLColumnExpression[Any]) -> ColumnElement[bool]:
        used = select(func.unnest(lists).label("each")).where(FactRow.tenant_id == tenant_id).subquery()
        return ~select(used.c.each).where(used.c.each == own).exists()

    trait = func.concat(TermRow.attribute, ":", TermRow.value)
    await transaction.exec(
        delete(TermRow).filter_by(tenant_id=tenant_id).where(unused(trait, col(FactRow.traits)))
    )
    digests = array([col(FactRow.text_digest), col(FactRow.heading_digest)])
    texts = select(TextRow.digest).filter_by(tenant_id=tenant_id).where(unused(col(TextRow.digest), digests))
    locked = list(await transaction.exec(texts.order_by(col(TextRow.digest)).with_for_update(of=TextRow)))
    gone = col(TextRow.digest) == any_(literal(locked, ARRAY(LargeBinary)))
    await transaction.exec(delete(TextRow).filter_by(tenant_id=tenant_id).where(gone))


def _is_among(names: set[str]) -> ColumnElement[bool]:
    return func.concat(FactRow.kind, ":", FactRow.key) == any_(literal(list(names), ARRAY(Text)))


async def _insert_terms(transaction: Session, tenant_id: UUID, facts: list[Fact]) -> None:
    traits = {(*trait, fact.kind) for fact in facts for trait in fact.traits}
    # In one order, so that two workflows that share terms cannot deadlock.
    rows = (
        {"tenant_id": tenant_id, "key": key, "attribute": name, "value": value, "kind": kind}
        | {"folded": value.lower()}
        for name, value, kind in sorted(traits)
        for key in sorted(keys_of(name, value))
    )
    await _insert_all(transaction, insert(TermRow).on_conflict_do_nothing(), rows)


async def _insert(
    transaction: Session,
    cursor: CursorRow,
    stored: Stored,
    facts: list[Fact],
    before: dict[str, bytes],
    earlier: dict[tuple[str, str], JsonObject],
) -> None:
    """`earlier` has the definitions in the version before, and `before` their digests."""
    texts = {digest(text): text for fact in facts for text in (fact.text, fact.heading) if text is not None}
    rows = ({"tenant_id": cursor.tenant_id, "digest": key, "text": texts[key]} for key in sorted(texts))
    await _insert_all(
        transaction, insert(TextRow).on_conflict_do_nothing(), rows
    )  # in one order, as terms are
    rows = (
        dict.fromkeys(_OF_ONE_KIND)
        | fact.columns
        | {
            "tenant_id": cursor.tenant_id,
            "workflow_id": cursor.workflow_id,
            "kind": fact.kind,
            "key": fact.key,
            "from_version": cursor.version,
            "valid_from": stored.created_at,
            "was_added": f"{fact.kind}:{fact.key}" not in before,
            "was_modified": before.get(f"{fact.kind}:{fact.key}") not in (None, fact.definition_digest),
            "fingerprint": fact.fingerprint,
            "definition_digest": fact.definition_digest,
            "text_digest": digest(fact.text or ""),
            "traits": [f"{name}:{value}" for name, value in fact.traits],
            "changed": changed_settings(earlier.get((fact.kind, fact.key)), fact.definition),
            "heading_digest": None if fact.heading is None else digest(fact.heading),
            "detail": fact.detail,
        }
        for fact in facts
    )
    await _insert_all(transaction, insert(FactRow).execution_options(render_nulls=True), rows)


async def _insert_all(transaction: Session, statement: Insert, rows: Iterable[JsonObject]) -> None:
    """A few at a time, as making the rows and their parameters holds the event loop."""
    rows = giving_way(rows)
    while batch := await in_slices(lambda: list(islice(rows, _ROWS_AT_ONCE))):
        await transaction.exec(statement, params=batch)
