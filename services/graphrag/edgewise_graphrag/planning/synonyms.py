"""Guesses the class of a word that the lexicon lacks, from the listed word that is nearest in meaning."""

import asyncio
from contextlib import suppress

from edgewise_graphrag.planning.lexicon import CONTENT, Token, classes
from edgewise_graphrag.vectors.encoder import Encoder, Vectors
from edgewise_platform.llm import ModelError

_MOST_UNKNOWN_WORDS = 2
_LEAST_CLOSENESS = 0.5
_SECONDS = 5
_OPEN_CLASSES = frozenset(
    "ask walk node edge path child parent connect gives takes goes reach changed modified added removed"  # noqa: SIM905
    " mismatch wrong fit after before".split()
)


class Synonyms:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._words = [word for word, name in classes().items() if name in _OPEN_CLASSES]
        self._vectors: Vectors | None = None

    async def guess(self, question: str, tokens: list[Token]) -> dict[str, str]:
        """Only for a question that would otherwise be understood in full."""
        unknown = [question[token.start : token.end].lower() for token in tokens if token.symbol == CONTENT]
        if not (self._encoder.is_ready and 0 < len(unknown) <= _MOST_UNKNOWN_WORDS):
            return {}
        with suppress(ModelError, TimeoutError):  # the search that follows reports it
            async with asyncio.timeout(_SECONDS):
                if self._vectors is None:
                    self._vectors = await self._encoder.encode(self._words)
                cosines = await self._encoder.encode(unknown) @ self._vectors.T
            return {
                word: classes()[self._words[row.argmax()]]
                for word, row in zip(unknown, cosines, strict=True)
                if self._encoder.closeness(row.max()) >= _LEAST_CLOSENESS
            }
        return {}
