from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from uuid import UUID

from edgewise_assistant.tables import USAGE
from edgewise_core.values import NodeFailure
from edgewise_platform.database import Database
from edgewise_platform.default_model import DEFAULT, default_model
from edgewise_platform.llm import ChatReply, Endpoint, ModelClient, ModelError
from edgewise_platform.llm.pools import Pools
from edgewise_platform.model_usage import count_call, tokens_today
from edgewise_platform.refusals import Conflict, Invalid, Refusal, TooFast, Unavailable, over_limit
from edgewise_platform.settings import Settings

AUTHOR = "assistant"
"""The `created_by` of what a model wrote. The person is its `written_by`."""


def as_refusal(error: NodeFailure) -> Refusal:
    if isinstance(error, ModelError) and error.is_transient:
        return Unavailable(error.code, error.message)
    return (Conflict if error.code == "model_not_configured" else Invalid)(error.code, error.message)


class _RationedClient(ModelClient):
    """Asks for leave before each call, so that turns side by side cannot each spend what is left."""

    check_ration: Callable[[], Awaitable[None]]

    async def chat(self, *arguments: Any, **options: Any) -> ChatReply:  # noqa: ANN401
        await self.check_ration()
        return await super().chat(*arguments, **options)


class LanguageModels:
    """A tenant's `default` model, else the installation's. What they use is counted for the tenant."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._database = database
        self._pools = Pools(settings.egress_rule())

    async def chat_model(self, tenant_id: UUID) -> str | None:
        if own := await default_model(self._database, tenant_id):
            return own.model
        try:
            return Endpoint.configured(self._settings, None).model
        except ModelError:
            return None

    async def for_chat(self, tenant_id: UUID) -> ModelClient:
        return await self._client(tenant_id, None)

    async def for_pictures(self, tenant_id: UUID) -> ModelClient:
        return await self._client(tenant_id, self._settings.vision_model)

    async def aclose(self) -> None:
        await self._pools.aclose()

    async def _client(self, tenant_id: UUID, model: str | None) -> ModelClient:
        own = await default_model(self._database, tenant_id)
        try:
            endpoint = own.endpoint(self._settings) if own else Endpoint.configured(self._settings, model)
        except NodeFailure as error:
            raise as_refusal(error) from None
        await self._check_ration(tenant_id)
        name, is_shared = (DEFAULT, False) if own else (endpoint.model, True)
        count = partial(count_call, self._database, USAGE, tenant_id, name, is_shared=is_shared)
        client = _RationedClient(endpoint, http=await self._pools.get(is_shared=is_shared), on_usage=count)
        client.check_ration = partial(self._check_ration, tenant_id)
        return client

    async def _check_ration(self, tenant_id: UUID) -> None:
        limit = self._settings.max_assistant_tokens_per_day
        if await tokens_today(self._database, USAGE, tenant_id) >= limit:
            what = f"The assistant has used this tenant's {limit:,} tokens for today, which ends at 00:00 UTC"
            raise over_limit("max_assistant_tokens_per_day", what, TooFast)
