"""What this process has learnt of each model. It is forgotten after a while, as servers change."""

import hashlib

from cachetools import TTLCache

from edgewise_core.values import Json, canonical
from edgewise_platform.llm.endpoint import Endpoint

_MOST_KEPT = 10_000
_KEPT_SECONDS = 3600

_lessons: TTLCache[bytes, int] = TTLCache(_MOST_KEPT, _KEPT_SECONDS)


def recall(endpoint: Endpoint, topic: Json, default: int = 0) -> int:
    return _lessons.get(_key(endpoint, topic), default)


def learn(endpoint: Endpoint, topic: Json, *, value: int) -> None:
    _lessons[_key(endpoint, topic)] = value


def _key(endpoint: Endpoint, topic: Json) -> bytes:
    """With the key, as what a server allows may depend on the account."""
    spelt = canonical([endpoint.base_url, endpoint.model, endpoint.api_key, topic])
    return hashlib.sha256(spelt.encode(errors="replace")).digest()
