"""The model that search embeds with: the local one, or one on an OpenAI-compatible server."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np
import structlog
from cachetools import LRUCache
from numpy.typing import NDArray

from edgewise.models.common import Notice
from edgewise.models.queries import ModelStatus
from edgewise_graphrag.tables import INDEXED_DIMENSIONS
from edgewise_platform.embedding import Embedder
from edgewise_platform.llm import Endpoint, ModelClient, ModelError
from edgewise_platform.settings import Settings

log = structlog.get_logger()

Vectors: TypeAlias = NDArray[np.float32]

_FIRST_WAIT_SECONDS = 15
_QUESTION_SECONDS = 10
_REMOTE_CALL_SECONDS = 60
_REMOTE_RETRY_SECONDS = 10
_WORDS_KEPT = 5000
_UNRELATED = (
    "Pay the supplier's invoice",
    "A storm is crossing the mountains",
    "Sort the list by date",
    "Who painted this portrait?",
    "The patient has a fever",
    "Restart the web server",
)


class RemoteEmbedder:
    def __init__(self, settings: Settings) -> None:
        self.client = ModelClient(Endpoint.for_embeddings(settings).within(_REMOTE_CALL_SECONDS))
        self.status = ModelStatus(name=self.client.endpoint.model, state="loading")
        self._refused_texts = 0
        self.has_tried = asyncio.Event()

    async def load(self) -> None:
        """Returns once the server has answered."""
        while True:
            try:
                await self.embed(_UNRELATED[:1])
            except ModelError as error:
                self.status = ModelStatus(name=self.status.name, state="unavailable", error=error.message)
                log.warning("embedding_model_unavailable", model=self.status.name, error=error.message)
                self.has_tried.set()
                await asyncio.sleep(_REMOTE_RETRY_SECONDS)
            else:
                self.status = ModelStatus(name=self.status.name, state="ready")
                self.has_tried.set()
                return

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """The status shows a failure until as many texts pass: a question's says little of a batch's."""
        try:
            vectors = (await self.client.embed(texts)).vectors
        except ModelError as error:
            self.status.error, self._refused_texts = error.message, len(texts)
            raise
        if len(texts) >= self._refused_texts:
            self.status.error = None
        return vectors


class Encoder:
    def __init__(self, settings: Settings) -> None:
        remote = settings.remote_embedding_model
        self._model = RemoteEmbedder(settings) if remote else Embedder(settings)
        self._chance: float | None = None
        self._words: LRUCache[str, Vectors] = LRUCache(_WORDS_KEPT)
        self.name = self.status.name

    @property
    def status(self) -> ModelStatus:
        return self._model.status

    @property
    def is_ready(self) -> bool:
        return self.status.state == "ready"

    def knows(self, word: str) -> bool:
        """False if it may be a slip. A remote model does not tell."""
        return isinstance(self._model, RemoteEmbedder) or self._model.knows(word)

    async def load(self) -> None:
        await self._model.load()

    async def aclose(self) -> None:
        if isinstance(self._model, RemoteEmbedder):
            await self._model.client.aclose()

    async def wait_for_start(self) -> None:
        """Only just after the start: a download that drags on does not slow every request."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._model.has_tried.wait(), _FIRST_WAIT_SECONDS)
        self._model.has_tried.set()

    async def encode(self, texts: Sequence[str]) -> Vectors:
        """A row of length 1 for each text."""
        vectors = np.array(await self._model.embed([text or "-" for text in texts]), np.float32)
        return unit(np.pad(vectors, [(0, 0), (0, max(0, INDEXED_DIMENSIONS - vectors.shape[1]))]))

    async def encode_question(self, texts: Sequence[str], warnings: list[Notice]) -> Vectors | None:
        """None, and a warning, if the model cannot answer now."""
        cause = self.status.error or "it is still loading"
        if self.is_ready:
            try:
                async with asyncio.timeout(_QUESTION_SECONDS):
                    await self._calibrate()
                    return await self.encode(texts)
            except ModelError as error:
                cause = error.message
            except TimeoutError:
                cause = f"it did not answer within {_QUESTION_SECONDS} seconds"
        message = f"Matched by words only, as the embedding model {self.name} is not available: {cause}"
        warnings.append(Notice(code="embedding_model_unavailable", message=message))
        return None

    async def encode_words(self, words: Collection[str]) -> dict[str, Vectors] | None:
        """Single words come up again and again, so they are kept. None if the model cannot answer now."""
        known = {word: self._words[word] for word in words if word in self._words}
        if new := sorted(set(words) - known.keys()):
            if (vectors := await self.encode_question(new, [])) is None:
                return None
            known |= {word: vector.copy() for word, vector in zip(new, vectors, strict=True)}
            self._words.update(known)
        return known

    def closeness(self, cosine: float) -> float:
        """0 for unrelated texts and 1 for the same, whatever the model: some give 0.7 to any two."""
        chance = self._chance or 0.0
        return max(0.0, (float(cosine) - chance) / (1 - chance))

    async def _calibrate(self) -> None:
        if self._chance is None:
            vectors = await self.encode(_UNRELATED)
            pairs = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
            self._chance = float(np.clip(np.median(pairs), 0, 0.95))


def unit(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)
