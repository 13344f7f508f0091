from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated

import httpx
from fastapi import Depends, Request
from starlette.types import ASGIApp

from edgewise import Client
from edgewise_assistant.chat.turns import Turns
from edgewise_assistant.language_models import LanguageModels
from edgewise_core.values.numbers import parse_fraction
from edgewise_platform.database import Database
from edgewise_platform.settings import Settings
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.service import PARTS


class _ToGateway(httpx.ASGITransport):
    def __init__(self, gateway: ASGIApp, idempotency_key: str | None) -> None:
        super().__init__(gateway)
        self._once = [(b"idempotency-key", idempotency_key.encode("latin-1"))] if idempotency_key else []

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        request.headers.update(self._once)
        return await super().handle_async_request(request)


@dataclass(frozen=True, slots=True)
class Parts:
    settings: Settings
    database: Database
    gateway: ASGIApp
    models: LanguageModels
    turns: Turns

    def client_for(self, request: Request, idempotency_key: str | None = None) -> Client:
        """In place of the caller's key or cookie, the gateway sends a short-lived token for it."""
        delegation = request.headers["authorization"].removeprefix("Bearer ")
        transport = _ToGateway(self.gateway, idempotency_key)
        return Client("http://gateway", delegation, transport=transport, parse_float=parse_fraction)


Assistant = Annotated[Parts, PARTS]


async def _callers_client(_caller: Viewer, request: Request, assistant: Assistant) -> AsyncIterator[Client]:
    async with assistant.client_for(request) as client:
        yield client


CallersClient = Annotated[Client, Depends(_callers_client)]
