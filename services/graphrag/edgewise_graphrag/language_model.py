"""A tenant's `default` model, else the installation's. What it uses is counted for the tenant."""

import asyncio
from collections.abc import Callable
from functools import partial
from uuid import UUID

from edgewise_core.values import Json, JsonObject, NodeFailure
from edgewise_graphrag.tables import USAGE
from edgewise_platform.database import Database
from edgewise_platform.default_model import DEFAULT, default_model
from edgewise_platform.llm import Endpoint, ModelClient, ModelError, system, user
from edgewise_platform.llm.pools import Pools
from edgewise_platform.model_usage import count_call
from edgewise_platform.settings import Settings

_SECONDS = 30


class LanguageModel:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._database = database
        self._pools = Pools(settings.egress_rule())

    async def serves(self, tenant_id: UUID) -> bool:
        is_shared = bool(self._settings.llm_base_url and self._settings.llm_model)
        return is_shared or await default_model(self._database, tenant_id) is not None

    async def ask(
        self,
        tenant_id: UUID,
        instructions: str,
        material: str,
        schema: JsonObject,
        check: Callable[[Json], None] | None = None,
    ) -> Json:
        """A value that fits the schema, and for which `check` raises no ValueError. Raises ModelError."""
        messages = [system(instructions), user(material)]
        try:
            client = await self._client(tenant_id)
            async with asyncio.timeout(_SECONDS):
                return (await client.structured(messages, schema, attempts=2, check=check)).value
        except TimeoutError:
            raise ModelError(
                "model_timeout", f"The model did not answer within {_SECONDS} seconds."
            ) from None
        except ModelError:
            raise
        except NodeFailure as error:  # its key cannot be read, or its address is not allowed
            raise ModelError(error.code, error.message) from None

    async def _client(self, tenant_id: UUID) -> ModelClient:
        own = await default_model(self._database, tenant_id)
        endpoint = own.endpoint(self._settings) if own else Endpoint.configured(self._settings)
        name, is_shared = (DEFAULT, False) if own else (endpoint.model, True)
        count = partial(count_call, self._database, USAGE, tenant_id, name, is_shared=is_shared)
        return ModelClient(
            endpoint.within(_SECONDS), http=await self._pools.get(is_shared=is_shared), on_usage=count
        )

    async def aclose(self) -> None:
        await self._pools.aclose()
