"""Facts, their texts and vectors, the index's cursors, and knowledge bases."""

import sqlalchemy as sa
from alembic import op
from pgvector.sqlalchemy import HALFVEC
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.execute("CREATE EXTENSION IF NOT EXISTS vector")
    op.create_table(
        "cursors",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("format", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("embedded_version", sa.Integer(), nullable=False),
        sa.Column("embedded_by", sa.Text(), nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("retry_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("tenant_id", "workflow_id", name=op.f("cursors_pkey")),
        schema="graphrag",
    )
    op.create_table(
        "facts",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("workflow_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("from_version", sa.Integer(), nullable=False),
        sa.Column("until_version", sa.Integer(), nullable=True),
        sa.Column("valid_from", sa.DateTime(timezone=True), nullable=False),
        sa.Column("valid_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("was_added", sa.Boolean(), nullable=False),
        sa.Column("was_modified", sa.Boolean(), nullable=False),
        sa.Column("was_removed", sa.Boolean(), nullable=False),
        sa.Column("fingerprint", sa.LargeBinary(), nullable=False),
        sa.Column("definition_digest", sa.LargeBinary(), nullable=False),
        sa.Column("text_digest", sa.LargeBinary(), nullable=False),
        sa.Column("detail", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("heading_digest", sa.LargeBinary(), nullable=True),
        sa.Column("name_key", sa.Text(), nullable=True),
        sa.Column("type_key", sa.Text(), nullable=True),
        sa.Column("role", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("target", sa.Text(), nullable=True),
        sa.Column("relation_type", sa.Text(), nullable=True),
        sa.Column("confidence", sa.Float(), nullable=True),
        sa.Column("is_mismatch", sa.Boolean(), nullable=True),
        sa.PrimaryKeyConstraint(
            "tenant_id", "workflow_id", "kind", "key", "from_version", name=op.f("facts_pkey")
        ),
        schema="graphrag",
    )
    op.create_index("facts_by_name", "facts", ["name_key", "tenant_id"], unique=False, schema="graphrag")
    op.create_index(
        "facts_by_relation",
        "facts",
        ["tenant_id", "kind", "relation_type", "confidence"],
        unique=False,
        schema="graphrag",
    )
    op.create_index("facts_by_text", "facts", ["text_digest"], unique=False, schema="graphrag")
    op.create_index(
        "facts_by_time", "facts", ["tenant_id", "kind", "valid_from"], unique=False, schema="graphrag"
    )
    op.create_index("facts_by_type", "facts", ["type_key", "tenant_id"], unique=False, schema="graphrag")
    op.create_index(
        "facts_current",
        "facts",
        ["tenant_id", "workflow_id"],
        unique=False,
        schema="graphrag",
        postgresql_where=sa.text("until_version IS NULL"),
    )
    op.create_table(
        "idempotency_keys",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("key_digest", sa.LargeBinary(), nullable=False),
        sa.Column("request_digest", sa.LargeBinary(), nullable=False),
        sa.Column("reply", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", "key_digest", name=op.f("idempotency_keys_pkey")),
        schema="graphrag",
    )
    op.create_index(
        "idempotency_keys_by_age", "idempotency_keys", ["created_at"], unique=False, schema="graphrag"
    )
    op.create_table(
        "knowledge_bases",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("chunk_size", sa.Integer(), nullable=False),
        sa.Column("chunk_overlap", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", "id", name=op.f("knowledge_bases_pkey")),
        schema="graphrag",
    )
    op.create_table(
        "texts",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column(
            "words",
            postgresql.TSVECTOR(),
            sa.Computed("to_tsvector('english', text)", persisted=True),
            nullable=False,
        ),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("embedding", HALFVEC(), nullable=True),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", "digest", name=op.f("texts_pkey")),
        schema="graphrag",
    )
    op.create_index(
        "texts_by_meaning",
        "texts",
        [sa.literal_column("(subvector(embedding, 1, 384)::halfvec(384))").label("start")],
        unique=False,
        schema="graphrag",
        postgresql_using="hnsw",
        postgresql_ops={"start": "halfvec_cosine_ops"},
    )
    op.create_index(
        "texts_by_words", "texts", ["words"], unique=False, schema="graphrag", postgresql_using="gin"
    )
    op.create_table(
        "documents",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("knowledge_base_id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("format", sa.Text(), nullable=False),
        sa.Column("characters", sa.Integer(), nullable=False),
        sa.Column("chunk_count", sa.Integer(), nullable=False),
        sa.Column("embedded_by", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tenant_id", "knowledge_base_id"],
            ["graphrag.knowledge_bases.tenant_id", "graphrag.knowledge_bases.id"],
            name=op.f("documents_knowledge_bases_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("tenant_id", "id", name=op.f("documents_pkey")),
        schema="graphrag",
    )
    op.create_index(
        "documents_by_base",
        "documents",
        ["tenant_id", "knowledge_base_id", "id"],
        unique=False,
        schema="graphrag",
    )
    op.create_table(
        "chunks",
        sa.Column("tenant_id", sa.Uuid(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column(
            "words",
            postgresql.TSVECTOR(),
            sa.Computed("to_tsvector('english', text)", persisted=True),
            nullable=False,
        ),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("embedding", HALFVEC(), nullable=True),
        sa.Column("document_id", sa.Uuid(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("knowledge_base_id", sa.Text(), nullable=False),
        sa.Column("content_start", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tenant_id", "document_id"],
            ["graphrag.documents.tenant_id", "graphrag.documents.id"],
            name=op.f("chunks_documents_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("tenant_id", "document_id", "number", name=op.f("chunks_pkey")),
        schema="graphrag",
    )
    op.create_index(
        "chunks_by_base", "chunks", ["tenant_id", "knowledge_base_id"], unique=False, schema="graphrag"
    )
    op.create_index(
        "chunks_by_meaning",
        "chunks",
        [sa.literal_column("(subvector(embedding, 1, 384)::halfvec(384))").label("start")],
        unique=False,
        schema="graphrag",
        postgresql_using="hnsw",
        postgresql_ops={"start": "halfvec_cosine_ops"},
    )
    op.create_index(
        "chunks_by_words", "chunks", ["words"], unique=False, schema="graphrag", postgresql_using="gin"
    )
