from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated

import httpx
from fastapi import Depends, Request
from starlette.types import ASGIApp

from edgewise import Client
from edgewise_assistant.language_models import LanguageModels
from edgewise_platform.database import Database
from edgewise_platform.settings import Settings
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.service import PARTS


@dataclass(frozen=True, slots=True)
class Parts:
    settings: Settings
    database: Database
    gateway: ASGIApp
    models: LanguageModels

    def client_for(self, request: Request) -> Client:
        """In place of the caller's key or cookie, the gateway sends a short-lived token for it."""
        delegation = request.headers["authorization"].removeprefix("Bearer ")
        return Client("http://gateway", delegation, transport=httpx.ASGITransport(self.gateway))


Assistant = Annotated[Parts, PARTS]


async def _callers_client(_caller: Viewer, request: Request, assistant: Assistant) -> AsyncIterator[Client]:
    async with assistant.client_for(request) as client:
        yield client


CallersClient = Annotated[Client, Depends(_callers_client)]
