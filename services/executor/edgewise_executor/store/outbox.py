from datetime import UTC, datetime
from uuid import UUID

from edgewise.models.steps import RunEvent
from edgewise_core.values.wire import dump_json
from edgewise_executor.store.callbacks import CallbackRow
from edgewise_platform.database import Session
from edgewise_platform.ids import new_id


def add_callback(transaction: Session, tenant_id: UUID, url: str, event: RunEvent) -> None:
    """In the transaction of the change that it reports, so that there is never one without the other."""
    transaction.add(
        CallbackRow(
            id=new_id(),
            run_id=event.run_id,
            tenant_id=tenant_id,
            type=event.type,
            url=url,
            body=dump_json(event),
            next_attempt_at=datetime.now(UTC),
        )
    )
