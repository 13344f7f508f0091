"""The audit log."""

from typing import Literal, TypeAlias
from uuid import UUID

from edgewise.models.common import Reply, Timestamp, example
from edgewise_core.values import JsonObject

AuditResult: TypeAlias = Literal["succeeded", "refused", "unknown"]


class AuditEntry(Reply):
    model_config = example(
        {
            "id": "019b7250-51c0-7b52-9a3e-5d1f0c7e8a41",
            "at": "2026-03-01T09:30:00.000000Z",
            "user": "analyst",
            "user_id": None,
            "key_id": None,
            "by_assistant": False,
            "action": "publish_version",
            "method": "POST",
            "path": "/workflows/loan/publish",
            "request_id": "6f1c0d5e9b7a4c38a2e4f60718293a4b",
            "result": "succeeded",
            "status": 200,
            "details": {"workflow_id": "loan", "version": 2},
        }
    )

    id: UUID
    at: Timestamp
    user: str
    user_id: UUID | None
    key_id: UUID | None
    by_assistant: bool
    """The assistant or an MCP client did it for the user."""
    action: str
    """The route's operation id, or the command of an operator."""
    method: str | None
    path: str | None
    request_id: str | None
    result: str
    """`succeeded`, `refused`, or `unknown`: it is under way, or a server failed and it may have happened."""
    status: int | None
    details: JsonObject
    """Ids, versions and switches from the request and its reply. Never what they held besides."""
