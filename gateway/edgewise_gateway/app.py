from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.types import ASGIApp

from edgewise_gateway import deletions, scrubs
from edgewise_gateway.accounts import keys, links, logins, tenants, users
from edgewise_gateway.accounts.authentication import Authenticator
from edgewise_gateway.audit import routes as audit
from edgewise_gateway.front import Front
from edgewise_gateway.parts import Parts
from edgewise_gateway.tables import IDEMPOTENCY_KEYS
from edgewise_gateway.throttle import Throttle
from edgewise_platform.database import Database
from edgewise_platform.settings import Settings
from edgewise_platform.web.problems import ProblemMiddleware
from edgewise_platform.web.service import build_app


def create_app(settings: Settings) -> FastAPI:
    """The gateway's own routes. Serve it through `in_front_of`."""

    @asynccontextmanager
    async def start(database: Database) -> AsyncIterator[Parts]:
        await tenants.install(database, settings.api_key.get_secret_value() if settings.api_key else None)
        yield Parts(database, Authenticator(database), login_attempts=Throttle(per_second=1 / 60, burst=5))

    routers = [each.routes for each in (tenants, keys, users, logins, links, scrubs, deletions, audit)]
    return build_app("gateway", "Accounts.", settings, routers, start, idempotency_keys=IDEMPOTENCY_KEYS)


def in_front_of(services: Mapping[str, ASGIApp], own: FastAPI) -> ASGIApp:
    own.state.services = services
    return ProblemMiddleware(Front(own, services, own.state.settings))
