import threading
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from uuid import uuid4

from edgewise.models.common import rfc3339
from edgewise_core.canvas.context import RunContext


class CallContext(threading.local, Mapping[str, object]):
    """That of the call that this thread is in. Few workflows read it, so it is made only when one does."""

    fields: RunContext | None = None
    """Each call begins by clearing this."""

    def _made(self) -> Mapping[str, object]:
        if self.fields is None:
            now = rfc3339(datetime.now(UTC))
            self.fields = RunContext(
                run_id=str(uuid4()),
                user="embedded",
                started_at=now,
                trigger="manual",
                triggered_at=now,
                conversation_id=None,
            )
        return self.fields

    def __getitem__(self, name: str) -> object:
        return self._made()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._made())

    def __len__(self) -> int:
        return len(self._made())
