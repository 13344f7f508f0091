from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from uuid import UUID

from sqlalchemy import Insert, text
from sqlmodel import select

from edgewise_core.values import JsonObject
from edgewise_gateway.audit.policy import subjects_in
from edgewise_gateway.audit.tables import ENTRIES, RESULTS
from edgewise_gateway.tables import TenantRow
from edgewise_platform.database import Database, Session
from edgewise_platform.ids import new_id
from edgewise_platform.telemetry.tracing import request_id

OPERATOR = "(operator)"


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    tenant_id: UUID
    user: str
    action: str
    user_id: UUID | None = None
    key_id: UUID | None = None
    by_assistant: bool = False
    method: str | None = None
    path: str | None = None
    about: Sequence[str] = ()
    id: UUID = field(default_factory=new_id)

    def beginning(self) -> Insert:
        return ENTRIES.insert().values(**asdict(self), request_id=request_id.get(None))

    def result(self, status: int | None, details: JsonObject) -> Insert:
        return RESULTS.insert().values(
            entry_id=self.id, status=status, details=details, about=subjects_in(details)
        )

    async def write(self, transaction: Session, status: int | None, details: JsonObject) -> None:
        """For what happens within the transaction, or only after it."""
        await transaction.exec(self.beginning())
        await transaction.exec(self.result(status, details))


async def record_operator(database: Database, action: str, details: JsonObject) -> None:
    """What a command does straight to the database concerns every tenant."""
    async with database.transaction() as transaction:
        # A backup is made before an upgrade, so the database may be older than the log.
        if await transaction.scalar(text(f"SELECT to_regclass('{ENTRIES.fullname}') IS NOT NULL")):
            for tenant_id in (await transaction.exec(select(TenantRow.id))).all():
                entry = Entry(tenant_id=tenant_id, user=OPERATOR, action=action)
                await entry.write(transaction, None, details)
