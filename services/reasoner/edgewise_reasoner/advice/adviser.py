"""Asks the language model, once for each distinct prompt."""

import asyncio
import hashlib
from uuid import UUID

from cachetools import TTLCache

from edgewise.models.common import Notice
from edgewise_core.values import JsonObject
from edgewise_platform.llm import Endpoint, ModelClient, ModelError, system, user
from edgewise_platform.settings import Settings
from edgewise_reasoner.advice.prompt import ANSWER, INSTRUCTIONS, Prompt

_CACHED_ANSWERS = 512
_CACHED_SECONDS = 24 * 3600


def set_aside(code: str, why: str) -> Notice:
    return Notice(code=code, message=f"{why.rstrip('.')}. The suggestions are the ranker's.")


class Adviser:
    def __init__(self, settings: Settings, endpoint: Endpoint) -> None:
        self.context_tokens = settings.reasoner_context_tokens
        self.overrules = settings.reasoner_model_overrules
        self._seconds = settings.reasoner_model_seconds
        self._client = ModelClient(endpoint.within(self._seconds, retries=0))
        self._answers: TTLCache[tuple[UUID, bytes], JsonObject] = TTLCache(_CACHED_ANSWERS, _CACHED_SECONDS)

    @classmethod
    def if_configured(cls, settings: Settings) -> "Adviser | None":
        try:
            return cls(settings, Endpoint.configured(settings))
        except ModelError:
            return None

    async def aclose(self) -> None:
        await self._client.aclose()

    async def ask(self, tenant_id: UUID, prompt: Prompt) -> JsonObject | Notice:
        """An answer in the right shape, whose content is still unchecked; or why there is none."""
        if (key := _key(tenant_id, prompt)) in self._answers:
            return self._answers[key]
        messages = [system(INSTRUCTIONS), user(prompt.document)]
        try:
            async with asyncio.timeout(self._seconds):
                # One attempt: a second would not fit the context, and the ranker's answer is at hand.
                answer: JsonObject = (await self._client.structured(messages, ANSWER, attempts=1)).value
        except TimeoutError:
            return set_aside("model_timeout", f"The language model did not answer within {self._seconds:g} s")
        except ModelError as error:
            return set_aside(error.code, error.message)
        self._answers[key] = answer
        return answer

    def forget(self, tenant_id: UUID, prompt: Prompt) -> None:
        """For an answer that proved useless, so that the model gets another try."""
        self._answers.pop(_key(tenant_id, prompt), None)


def _key(tenant_id: UUID, prompt: Prompt) -> tuple[UUID, bytes]:
    return tenant_id, hashlib.sha256(prompt.document.encode(errors="replace")).digest()
