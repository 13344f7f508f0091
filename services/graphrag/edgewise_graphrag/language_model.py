"""The installation's chat model, for the requests that ask for it."""

import asyncio

from edgewise_core.values import Json, JsonObject
from edgewise_platform.llm import ChatOptions, Endpoint, ModelClient, ModelError, system, user
from edgewise_platform.settings import Settings

_SECONDS = 30


class LanguageModel:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client: ModelClient | None = None

    @property
    def is_configured(self) -> bool:
        return bool(self._settings.llm_base_url and self._settings.llm_model)

    async def ask(self, instructions: str, material: str, schema: JsonObject) -> Json:
        """A value that fits the schema. Raises ModelError."""
        self._client = self._client or ModelClient(Endpoint.configured(self._settings).within(_SECONDS))
        messages, options = [system(instructions), user(material)], ChatOptions(temperature=0)
        try:
            async with asyncio.timeout(_SECONDS):
                return (await self._client.structured(messages, schema, options, attempts=2)).value
        except TimeoutError:
            raise ModelError(
                "model_timeout", f"The model did not answer within {_SECONDS} seconds."
            ) from None

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()
