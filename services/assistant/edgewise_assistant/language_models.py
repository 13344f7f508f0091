from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import UUID

from edgewise_assistant.tables import USAGE
from edgewise_platform.database import Database
from edgewise_platform.llm import ChatReply, Endpoint, ModelClient, ModelError
from edgewise_platform.llm.loading import load
from edgewise_platform.model_usage import count_call, tokens_today
from edgewise_platform.refusals import Conflict, Invalid, Refusal, TooFast, Unavailable, over_limit
from edgewise_platform.settings import Settings

if TYPE_CHECKING:
    import httpx2

AUTHOR = "assistant"
"""The `created_by` of what a model wrote. The person is its `written_by`."""


def as_refusal(error: ModelError) -> Refusal:
    if error.is_transient:
        return Unavailable(error.code, error.message)
    return (Conflict if error.code == "model_not_configured" else Invalid)(error.code, error.message)


class _RationedClient(ModelClient):
    """Asks for leave before each call, so that turns side by side cannot each spend what is left."""

    check_ration: Callable[[], Awaitable[None]]

    async def chat(self, *arguments: Any, **options: Any) -> ChatReply:  # noqa: ANN401
        await self.check_ration()
        return await super().chat(*arguments, **options)


class LanguageModels:
    """The installation's models. What they use is counted for the tenant that asks."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._database = database
        self._pool: httpx2.AsyncClient | None = None

    def chat_model(self) -> str | None:
        try:
            return Endpoint.configured(self._settings, None).model
        except ModelError:
            return None

    async def for_chat(self, tenant_id: UUID) -> ModelClient:
        return await self._client(tenant_id, None)

    async def for_pictures(self, tenant_id: UUID) -> ModelClient:
        return await self._client(tenant_id, self._settings.vision_model)

    async def aclose(self) -> None:
        if self._pool:
            await self._pool.aclose()

    async def _client(self, tenant_id: UUID, model: str | None) -> ModelClient:
        try:
            endpoint = Endpoint.configured(self._settings, model)
        except ModelError as error:
            raise as_refusal(error) from None
        await self._check_ration(tenant_id)
        await load("edgewise_platform.llm.http")
        from edgewise_platform.llm.http import http_client  # noqa: PLC0415

        self._pool = self._pool or http_client()
        count = partial(count_call, self._database, USAGE, tenant_id, endpoint.model, is_shared=True)
        client = _RationedClient(endpoint, http=self._pool, on_usage=count)
        client.check_ration = partial(self._check_ration, tenant_id)
        return client

    async def _check_ration(self, tenant_id: UUID) -> None:
        limit = self._settings.max_assistant_tokens_per_day
        if await tokens_today(self._database, USAGE, tenant_id) >= limit:
            what = f"The assistant has used this tenant's {limit:,} tokens for today, which ends at 00:00 UTC"
            raise over_limit("max_assistant_tokens_per_day", what, TooFast)
