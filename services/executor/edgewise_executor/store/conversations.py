from datetime import datetime
from uuid import UUID

from sqlmodel import Field

from edgewise_core.values import JsonObject
from edgewise_executor.store.schema import Row
from edgewise_platform.database import json_column, text_column, time_column


class ConversationRow(Row, table=True):
    __tablename__ = "conversations"

    tenant_id: UUID = Field(primary_key=True)
    workflow_id: str = text_column(primary_key=True)
    conversation_id: str = text_column(primary_key=True)
    state: JsonObject = json_column()
    updated_at: datetime = time_column(index=True)
