import secrets
import time
from uuid import UUID


def new_id() -> UUID:
    """A version 7 UUID (RFC 9562). These sort by time, which keeps an index's inserts on one page."""
    milliseconds, fraction = divmod(time.time_ns(), 1_000_000)
    return UUID(
        int=milliseconds << 80 | 7 << 76 | fraction * 4096 // 1_000_000 << 64 | 2 << 62 | secrets.randbits(62)
    )
