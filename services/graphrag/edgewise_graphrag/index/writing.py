"""The two steps that bring one workflow's index up to date: its facts, then their vectors."""

import asyncio
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import Text, any_, bindparam, func
from sqlalchemy.dialects.postgresql import ARRAY, insert
from sqlmodel import col, select, update

from edgewise_graphrag.index.facts import Fact, facts_of
from edgewise_graphrag.tables import CursorRow, FactRow, TextRow
from edgewise_platform.database import Database, Session
from edgewise_platform.embedding import Embedder
from edgewise_platform.versions import Stored, Versions

_TEXTS_AT_ONCE = 32


@dataclass(frozen=True, slots=True)
class IndexWriter:
    database: Database
    versions: Versions
    embedder: Embedder

    async def catch_up(self, tenant_id: UUID, workflow_id: str) -> None:
        owner = {"tenant_id": tenant_id, "workflow_id": workflow_id}
        while version := await self._store_facts(tenant_id, workflow_id):
            done: dict[str, object] = {"failures": 0, "error": None, "retry_at": None}
            if self.embedder.is_ready:
                await self._embed_texts(tenant_id, workflow_id)
                done |= {"embedded_version": version, "embedded_by": self.embedder.name}
            async with self.database.session() as session:
                cursor = update(CursorRow).filter_by(**owner, version=version)
                if (await session.exec(cursor.values(done))).rowcount:
                    return  # otherwise another process has stored a newer version meanwhile

    async def _store_facts(self, tenant_id: UUID, workflow_id: str) -> int:
        """Applies each version that is still to be applied, one to a transaction. Returns the newest."""
        while True:
            async with self.database.transaction() as transaction:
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
        query = select(FactRow.kind, FactRow.key, FactRow.fingerprint).filter_by(**current)
        held = {(kind, key, fingerprint) for kind, key, fingerprint in await transaction.exec(query)}
        if ended := [f"{kind}:{key}" for kind, key, _ in held - facts.keys()]:
            is_ended = func.concat(FactRow.kind, ":", FactRow.key) == any_(
                bindparam("ended", ended, ARRAY(Text))
            )
            ending = update(FactRow).filter_by(**current).where(is_ended)
            await transaction.exec(ending.values(until_version=cursor.version, valid_until=stored.created_at))
        if new := [fact for identity, fact in facts.items() if identity not in held]:
            await _insert(transaction, cursor, stored, new)

    async def _embed_texts(self, tenant_id: UUID, workflow_id: str) -> None:
        digests = select(FactRow.text_digest).filter_by(tenant_id=tenant_id, workflow_id=workflow_id)
        query = (
            select(TextRow.digest, TextRow.text)
            .filter_by(tenant_id=tenant_id)
            .where(col(TextRow.digest).in_(digests), col(TextRow.model).is_distinct_from(self.embedder.name))
        )
        async with self.database.session() as session:
            missing = (await session.exec(query.order_by(col(TextRow.digest)))).all()
        for start in range(0, len(missing), _TEXTS_AT_ONCE):
            batch = missing[start : start + _TEXTS_AT_ONCE]
            vectors = await self.embedder.embed([text for _, text in batch])
            rows = [
                {"tenant_id": tenant_id, "digest": digest, "model": self.embedder.name, "embedding": vector}
                for (digest, _), vector in zip(batch, vectors, strict=True)
            ]
            async with self.database.transaction() as transaction:
                await transaction.exec(update(TextRow), params=rows)


async def _insert(transaction: Session, cursor: CursorRow, stored: Stored, facts: list[Fact]) -> None:
    # In one order, so that two workflows that share texts cannot deadlock.
    texts = sorted({(fact.text_digest, fact.text) for fact in facts})
    await transaction.exec(
        insert(TextRow).on_conflict_do_nothing(),
        params=[{"tenant_id": cursor.tenant_id, "digest": digest, "text": text} for digest, text in texts],
    )
    rows = [
        {
            "tenant_id": cursor.tenant_id,
            "workflow_id": cursor.workflow_id,
            "kind": fact.kind,
            "key": fact.key,
            "from_version": cursor.version,
            "valid_from": stored.created_at,
            "fingerprint": fact.fingerprint,
            "text_digest": fact.text_digest,
            "relation_type": fact.detail.get("relation_type"),
            "confidence": fact.detail.get("confidence"),
            "detail": fact.detail,
        }
        for fact in facts
    ]
    await transaction.exec(insert(FactRow).execution_options(render_nulls=True), params=rows)
