"""What every request passes through before a service sees it."""

import asyncio
from collections.abc import Hashable, Mapping

from fastapi import FastAPI
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from edgewise.errors import Refused
from edgewise.transport import MASKED_HEADER
from edgewise_core.values import Json
from edgewise_gateway.accounts.authentication import Admitted
from edgewise_gateway.accounts.delegation import delegate
from edgewise_gateway.audit.recording import Recorder
from edgewise_gateway.console.serving import asks_for_page, page_for
from edgewise_gateway.contract import merge_contracts
from edgewise_gateway.manual.serving import asks_for_manual, manual_page
from edgewise_gateway.parts import Parts
from edgewise_gateway.routing import (
    PUBLIC_PATHS,
    has_slash_in_id,
    is_own_credential,
    service_for,
    takes_upload,
)
from edgewise_gateway.throttle import Throttle
from edgewise_platform.refusals import Forbidden, NotFound, TooFast, TooLarge, Unavailable, over_limit
from edgewise_platform.settings import Settings
from edgewise_platform.web.callers import CALLER_HEADER, SECRET_HEADER
from edgewise_platform.web.remote import calls_to
from edgewise_platform.web.shortcut import replaying

_FORGEABLE = frozenset({CALLER_HEADER.encode(), SECRET_HEADER.encode()})
_NOT_FOR_SERVICES = _FORGEABLE | {b"authorization", b"cookie"}
_PAGES = ((asks_for_page, page_for), (asks_for_manual, manual_page))
_LOGIN_BODY_BYTES = 16_000
_PROBE_SECONDS = 5


class Front:
    def __init__(self, own: FastAPI, services: Mapping[str, ASGIApp], settings: Settings) -> None:
        self._own = own
        self._services = services
        self._settings = settings
        self._recorder = Recorder(own, services)
        rate = settings.max_requests_per_second
        self._throttle = Throttle(rate, burst=rate) if rate else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._own(scope, receive, send)
            return
        request = Request(scope, receive)
        for asks, page in _PAGES:
            if asks(scope["method"], scope["path"]):
                await (await page(request))(scope, receive, send)
                return
        service = service_for(scope["path"])
        dropped = _NOT_FOR_SERVICES if service else _FORGEABLE
        headers = [header for header in scope["headers"] if header[0] not in dropped]
        admitted = None
        if scope["path"] in PUBLIC_PATHS:
            app = await self._public_app(request)
        elif service and is_own_credential(scope["path"]):
            app = self._services[service]
            self._pace(scope["path"])
        else:
            app = self._services[service] if service else self._own
            admitted, vouching = await self._admit(request, service)
            headers += [(name.encode(), value.encode()) for name, value in vouching.items()]
        if has_slash_in_id(scope["raw_path"]):
            raise NotFound("route_not_found", "An id cannot contain a slash.")
        try:
            body = await self._read_body(request)
        except ClientDisconnect:
            return
        scope["headers"] = headers  # in place, as telemetry reads the matched route from this scope
        if admitted:
            app = self._recorder.watching(app, scope, admitted, body)
        await app(scope, replaying({"type": "http.request", "body": body}, receive), send)

    async def _admit(self, request: Request, service: str | None) -> tuple[Admitted, dict[str, str]]:
        """The caller, and the headers that vouch for them."""
        parts: Parts = self._own.state.parts
        secret = self._own.state.internal_secret
        caller, credential, delegation = admitted = await parts.authenticator.authenticate(request, secret)
        if delegation is None:  # the assistant's calls were paced with the request that led to them
            self._pace((caller.tenant_id, caller.key_id or caller.user))
        elif service is None:
            raise Forbidden("forbidden", "The assistant has no access to accounts.")
        headers = caller.headers(secret)
        if delegation:
            headers[MASKED_HEADER] = "true"
        if service == "assistant":
            headers["authorization"] = f"Bearer {delegation or delegate(credential, secret)}"
        return admitted, headers

    def _pace(self, credential: Hashable) -> None:
        if self._throttle and not self._throttle.allows(credential):
            raise over_limit("max_requests_per_second", "This key sends requests too quickly", TooFast)

    async def _read_body(self, request: Request) -> bytes:
        path = request.scope["path"]
        name = "max_upload_bytes" if takes_upload(path) else "max_body_bytes"
        limit = _LOGIN_BODY_BYTES if path in PUBLIC_PATHS else getattr(self._settings, name)
        body = bytearray()
        if int(request.headers.get("content-length", 0)) <= limit:
            while len(body) <= limit:  # `request.stream()` would cost more than all the rest here
                if (message := await request.receive())["type"] == "http.disconnect":
                    raise ClientDisconnect
                body += message.get("body", b"")
                if len(body) <= limit and not message.get("more_body"):
                    return bytes(body)
        if path in PUBLIC_PATHS:
            raise TooLarge("limit_exceeded", f"Without a key, a body may have {limit:,} bytes at most.")
        raise over_limit(name, f"The body is over {limit:,} bytes", TooLarge)

    async def _public_app(self, request: Request) -> ASGIApp:
        match request.method, request.scope["path"]:
            case "GET", "/ready":
                await self._ask_all("/ready")
            case "GET", "/openapi.json":
                return JSONResponse(
                    merge_contracts(self._own.openapi(), await self._ask_all("/openapi.json"))
                )
        return self._own

    async def _ask_all(self, path: str) -> list[Json]:
        async def ask(name: str) -> Json:
            try:
                async with asyncio.timeout(_PROBE_SECONDS), calls_to(self._services[name]) as service:
                    return (await service.send("GET", path)).json()
            except (Refused, TimeoutError) as error:
                raise Unavailable("not_ready", f"The {name} service is not ready. {error}".strip()) from None

        return await asyncio.gather(*map(ask, self._services))
