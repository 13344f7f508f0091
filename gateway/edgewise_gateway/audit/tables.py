"""Triggers refuse every change to these tables but an insert."""

from sqlalchemy import JSON, Boolean, Column, DateTime, Index, SmallInteger, Table, Text, Uuid, func
from sqlalchemy.dialects.postgresql import ARRAY

from edgewise_gateway.tables import METADATA

ENTRIES = Table(
    "audit_entries",
    METADATA,
    Column("id", Uuid, primary_key=True),
    Column("tenant_id", Uuid, nullable=False),
    Column("at", DateTime(timezone=True), nullable=False, server_default=func.now()),
    Column("user", Text, nullable=False),
    Column("user_id", Uuid),
    Column("key_id", Uuid),
    Column("by_assistant", Boolean, nullable=False),
    Column("action", Text, nullable=False),
    Column("method", Text),
    Column("path", Text),
    Column("request_id", Text),
    Column("about", ARRAY(Text), nullable=False),
    Index("audit_entries_by_tenant", "tenant_id", "id"),
    Index("audit_entries_by_subject", "about", postgresql_using="gin"),
)
"""A change gets its entry before it is tried."""

RESULTS = Table(
    "audit_results",
    METADATA,
    # No foreign key: its check locks the entry, which takes the right to update it.
    Column("entry_id", Uuid, primary_key=True),
    Column("status", SmallInteger),
    Column("details", JSON, nullable=False),
    Column("about", ARRAY(Text), nullable=False),
    Index("audit_results_by_subject", "about", postgresql_using="gin"),
)
