from edgewise_platform.llm import Endpoint, ModelClient, ModelError
from edgewise_platform.refusals import Conflict, Invalid, Refusal, Unavailable
from edgewise_platform.settings import Settings

AUTHOR = "assistant"
"""The `created_by` of what a model wrote. The person is its `written_by`."""


def as_refusal(error: ModelError) -> Refusal:
    if error.is_transient:
        return Unavailable(error.code, error.message)
    return (Conflict if error.code == "model_not_configured" else Invalid)(error.code, error.message)


class LanguageModels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._clients: dict[str | None, ModelClient] = {}

    def for_chat(self) -> ModelClient:
        return self._client(None)

    def for_pictures(self) -> ModelClient:
        return self._client(self._settings.vision_model)

    async def aclose(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    def _client(self, model: str | None) -> ModelClient:
        if model not in self._clients:
            try:
                self._clients[model] = ModelClient(Endpoint.configured(self._settings, model))
            except ModelError as error:
                raise as_refusal(error) from None
        return self._clients[model]
