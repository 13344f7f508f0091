"""Embeddings of labels and goals. The model is loaded only once some tenant's ranker needs it."""

import asyncio
import threading
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from cachetools import LRUCache

from edgewise_platform.embedding import Embedder
from edgewise_reasoner.ranking.arrays import Array, floats

_CACHED_TEXTS = 8192


def no_vectors(texts: Sequence[str]) -> Array:
    """For a ranker that goes by words alone."""
    return np.zeros((len(texts), 1), np.float32)


class Vectors:
    def __init__(self, embedder: Embedder) -> None:
        self.name = embedder.name
        self._embedder = embedder
        self._loading: asyncio.Task[None] | None = None
        self._cache: LRUCache[str, Array] = LRUCache(_CACHED_TEXTS)
        self._lock = threading.Lock()

    @property
    def is_ready(self) -> bool:
        return self._embedder.is_ready

    async def load(self, wait_seconds: float) -> bool:
        """Whether the model is ready. Loading goes on if it takes longer than the caller waits."""
        self._loading = self._loading or asyncio.create_task(self._embedder.load())
        with suppress(TimeoutError):
            await asyncio.wait_for(self._embedder.has_tried.wait(), wait_seconds)
        return self.is_ready

    async def aclose(self) -> None:
        if self._loading:
            self._loading.cancel()
            await asyncio.wait([self._loading])

    def embed(self, texts: Sequence[str]) -> Array:
        """Blocks, so it is for a worker thread."""
        with self._lock:
            known = {text: vector for text in texts if (vector := self._cache.get(text)) is not None}
        new = [text for text in dict.fromkeys(texts) if text not in known]
        if new:
            known |= zip(new, np.array(self._embedder.embed_blocking(new), np.float16), strict=True)
        with self._lock:
            self._cache.update({text: known[text].copy() for text in new})
        return floats([known[text] for text in texts])
