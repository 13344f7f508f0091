from datetime import datetime
from typing import Any
from uuid import UUID

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import Computed, ForeignKeyConstraint, Index, Label, Text, literal_column, text
from sqlalchemy.dialects.postgresql import ARRAY, TSVECTOR
from sqlmodel import Field, SQLModel

from edgewise_core.values import JsonObject
from edgewise_platform.database import json_column, schema_metadata, text_column, time_column
from edgewise_platform.model_usage import usage_table
from edgewise_platform.web.idempotency import idempotency_table

METADATA = schema_metadata("graphrag")
IDEMPOTENCY_KEYS = idempotency_table(METADATA)
USAGE = usage_table(METADATA)

INDEX_FORMAT = 4
"""Raise it when facts are to be stored or worded in another way. Every index is then rebuilt."""

INDEXED_DIMENSIONS = 384
"""One vector index serves every model: a longer vector is indexed by its start, and a shorter is padded."""


class _Row(SQLModel):
    metadata = METADATA

    tenant_id: UUID = Field(primary_key=True)


class Searchable(_Row):
    """A text that can be found by its words and, once `model` has embedded it, by its meaning."""

    text: str = text_column()
    words: Any = Field(
        default=None,
        sa_type=TSVECTOR,
        sa_column_args=[Computed("to_tsvector('english', text)", persisted=True)],
        nullable=False,
    )
    model: str | None = text_column(default=None)
    embedding: Any = Field(default=None, sa_type=HALFVEC, nullable=True)


def _search_indexes(table: str) -> tuple[Index, Index]:
    size = INDEXED_DIMENSIONS
    start: Label[Any] = literal_column(f"(subvector(embedding, 1, {size})::halfvec({size}))").label("start")
    return (
        Index(
            f"{table}_by_meaning",
            start,
            postgresql_using="hnsw",
            postgresql_ops={"start": "halfvec_cosine_ops"},
        ),
        Index(f"{table}_by_words", "words", postgresql_using="gin"),
    )


class CursorRow(_Row, table=True):
    """How far one workflow has been indexed."""

    __tablename__ = "cursors"

    workflow_id: str = text_column(primary_key=True)
    format: int = INDEX_FORMAT
    version: int = 0
    """Its facts are stored, so it can be searched by words."""
    embedded_version: int = 0
    """Its texts are embedded too, by the model named here."""
    embedded_by: str | None = text_column(default=None)
    failures: int = 0
    error: str | None = text_column(default=None)
    retry_at: datetime | None = time_column(default=None)


class FactRow(_Row, table=True):
    """A node, an edge, a field, a flow of data or a whole workflow, for as long as it stayed the same."""

    __tablename__ = "facts"
    __table_args__ = (
        # So that indexing a version costs the same however long the history is.
        Index("facts_current", "tenant_id", "workflow_id", postgresql_where=text("until_version IS NULL")),
        Index("facts_by_text", "text_digest"),
        Index("facts_by_time", "tenant_id", "kind", "valid_from"),
        Index("facts_by_relation", "tenant_id", "kind", "relation_type", "confidence"),
        Index("facts_by_name", "name_key", "tenant_id"),
        Index("facts_by_type", "type_key", "tenant_id"),
        Index("facts_by_trait", "traits", postgresql_using="gin"),
        Index(
            "facts_by_source",
            "tenant_id",
            "workflow_id",
            "source",
            postgresql_where=text("source IS NOT NULL"),
        ),
        Index(
            "facts_by_target",
            "tenant_id",
            "workflow_id",
            "target",
            postgresql_where=text("target IS NOT NULL"),
        ),
        Index("facts_that_call", "tenant_id", "callee", postgresql_where=text("callee IS NOT NULL")),
    )

    workflow_id: str = text_column(primary_key=True)
    kind: str = text_column(primary_key=True)
    key: str = text_column(primary_key=True)
    from_version: int = Field(primary_key=True)
    until_version: int | None = None
    """The first version in which it no longer holds."""
    valid_from: datetime = time_column()
    valid_until: datetime | None = time_column(default=None)
    was_added: bool
    """Otherwise it took the place of a fact with its key."""
    was_modified: bool
    """That fact had another definition. Otherwise only derived parts changed, as a neighbour's name."""
    was_removed: bool = False
    """No fact took its place."""
    fingerprint: bytes
    definition_digest: bytes
    text_digest: bytes
    detail: JsonObject = json_column()
    """The fields of a search result."""
    traits: list[str] | None = Field(default=None, sa_type=ARRAY(Text))
    """What exact questions ask about, as in `host:example.com`. Each is a term."""
    changed: list[str] | None = Field(default=None, sa_type=ARRAY(Text))
    """If it was modified: the words in the names of the settings that changed."""

    # Of a workflow.
    size: int | None = None
    parts: list[str] | None = Field(default=None, sa_type=ARRAY(Text))
    """A short digest of each step and link. Workflows that share most are near-duplicates."""

    # Of a node.
    heading_digest: bytes | None
    name_key: str | None = text_column()
    type_key: str | None = text_column()
    role: str | None = text_column()
    callee: str | None = text_column()
    """The workflow that a node calls, or that a flow enters or leaves."""
    container: str | None = text_column()

    # Of an edge, and the first three of a flow.
    source: str | None = text_column()
    target: str | None = text_column()
    relation_type: str | None = text_column()
    outcome: str | None = text_column()
    confidence: float | None
    is_mismatch: bool | None


class TermRow(_Row, table=True):
    """A trait that some fact has had, under each key by which a question may name it."""

    __tablename__ = "terms"
    __table_args__ = (Index("terms_by_value", "tenant_id", "attribute", "folded"),)

    key: str = text_column(primary_key=True)
    attribute: str = text_column(primary_key=True)
    value: str = text_column(primary_key=True)
    kind: str = text_column(primary_key=True)
    folded: str = text_column()
    """The value in lower case."""


class TextRow(Searchable, table=True):
    """Each distinct text is embedded once, however many facts share it."""

    __tablename__ = "texts"
    __table_args__ = _search_indexes("texts")

    digest: bytes = Field(primary_key=True)


class KnowledgeBaseRow(_Row, table=True):
    __tablename__ = "knowledge_bases"

    id: str = text_column(primary_key=True)
    name: str = text_column()
    description: str = text_column()
    chunk_size: int
    chunk_overlap: int
    created_at: datetime = time_column()
    created_by: str = text_column()


class DocumentRow(_Row, table=True):
    __tablename__ = "documents"
    __table_args__ = (
        ForeignKeyConstraint(
            ["tenant_id", "knowledge_base_id"],
            ["knowledge_bases.tenant_id", "knowledge_bases.id"],
            ondelete="CASCADE",
        ),
        Index("documents_by_base", "tenant_id", "knowledge_base_id", "id"),
    )

    id: UUID = Field(primary_key=True)
    knowledge_base_id: str = text_column()
    name: str = text_column()
    format: str = text_column()
    characters: int
    chunk_count: int
    embedded_by: str | None = text_column(default=None)
    """The model that has embedded all of its chunks."""
    created_at: datetime = time_column()
    created_by: str = text_column()


class ChunkRow(Searchable, table=True):
    """Its `text` is its content under the headings that it comes below."""

    __tablename__ = "chunks"
    __table_args__ = (
        ForeignKeyConstraint(
            ["tenant_id", "document_id"], ["documents.tenant_id", "documents.id"], ondelete="CASCADE"
        ),
        Index("chunks_by_base", "tenant_id", "knowledge_base_id"),
        *_search_indexes("chunks"),
    )

    document_id: UUID = Field(primary_key=True)
    number: int = Field(primary_key=True)
    knowledge_base_id: str = text_column()
    content_start: int
    """Where in `text` the headings end."""
