from collections.abc import AsyncIterator
from datetime import date

from edgewise.models.common import Page
from edgewise.models.named_models import NamedModel, Protocol
from edgewise.models.usage import UsageReport
from edgewise.transport import Transport, given, route


def _route(name: str) -> str:
    """A name may have slashes, as `vendor/large` does."""
    return route("models", *name.split("/"))


class ModelCalls(Transport):
    async def set_model(
        self,
        name: str,
        base_url: str,
        *,
        model: str | None = None,
        api_key: str | None = None,
        protocol: Protocol | None = None,
        timeout_seconds: float | None = None,
        max_retries: int | None = None,
    ) -> NamedModel:
        body = given(
            base_url=base_url,
            model=model,
            api_key=api_key,
            protocol=protocol,
            timeout_seconds=timeout_seconds,
            max_retries=max_retries,
        )
        return await self.call(NamedModel, "PUT", _route(name), body)

    async def get_model(self, name: str) -> NamedModel:
        return await self.call(NamedModel, "GET", _route(name))

    def list_models(self) -> AsyncIterator[NamedModel]:
        return self.items(Page[NamedModel], "/models")

    async def delete_model(self, name: str) -> None:
        await self.send("DELETE", _route(name))

    async def get_usage(self, *, since: date | None = None, until: date | None = None) -> UsageReport:
        return await self.call(UsageReport, "GET", "/usage", params=given(since=since, until=until))
