import time
from collections.abc import Hashable

from cachetools import LRUCache


class Throttle:
    """A token bucket for each key, counted in this process."""

    def __init__(self, per_second: float, burst: float) -> None:
        self._per_second = per_second
        self._burst = max(burst, 1)
        self._buckets: LRUCache[Hashable, tuple[float, float]] = LRUCache(maxsize=100_000)

    def allows(self, key: Hashable) -> bool:
        now = time.monotonic()
        tokens, then = self._buckets.get(key, (self._burst, now))
        tokens = min(self._burst, tokens + (now - then) * self._per_second)
        self._buckets[key] = (tokens - 1 if tokens >= 1 else tokens), now
        return tokens >= 1

    def reset(self, key: Hashable) -> None:
        self._buckets.pop(key, None)
