import secrets
import time
from datetime import datetime
from uuid import UUID


def new_id() -> UUID:
    """A version 7 UUID (RFC 9562). These sort by time, which keeps an index's inserts on one page."""
    milliseconds, fraction = divmod(time.time_ns(), 1_000_000)
    return UUID(
        int=milliseconds << 80 | 7 << 76 | fraction * 4096 // 1_000_000 << 64 | 2 << 62 | secrets.randbits(62)
    )


def first_id_at(moment: datetime) -> UUID:
    """Above every id that was made before that millisecond."""
    return UUID(int=int(moment.timestamp() * 1000) << 80)
