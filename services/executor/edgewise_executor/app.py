from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from fastapi import FastAPI
from starlette.types import ASGIApp

from edgewise_executor.backtests import routes as backtests
from edgewise_executor.callbacks import routes as callbacks
from edgewise_executor.conversations import routes as conversations
from edgewise_executor.data.handlers import data_handlers
from edgewise_executor.effects.call import Handler
from edgewise_executor.effects.http_request import http_request
from edgewise_executor.effects.performing import Performer
from edgewise_executor.engine.costs import Costs
from edgewise_executor.files import routes as files
from edgewise_executor.files.store import Files
from edgewise_executor.models import routes as models
from edgewise_executor.models import usage
from edgewise_executor.models.handlers import model_handlers
from edgewise_executor.parts import Parts
from edgewise_executor.runs import control, reading, retrying, starting
from edgewise_executor.runs.launcher import Launcher
from edgewise_executor.runs.programs import Programs
from edgewise_executor.runs.storing import storing_together
from edgewise_executor.secrets import routes as secrets
from edgewise_executor.secrets.scrubbing import SCRUBBING
from edgewise_executor.secrets.store import SecretStore
from edgewise_executor.signals import Signals
from edgewise_executor.tables import IDEMPOTENCY_KEYS
from edgewise_executor.trials import routes as trials
from edgewise_executor.triggers import hooks
from edgewise_executor.triggers import routes as triggers
from edgewise_executor.waits import routes as waits
from edgewise_executor.watching import events, steps
from edgewise_executor.watching.tokens import Tokens
from edgewise_executor.workers import working
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Database
from edgewise_platform.egress.http import connect_egress
from edgewise_platform.events import connect_redis
from edgewise_platform.settings import Settings
from edgewise_platform.versions import Versions
from edgewise_platform.web.service import build_app

_FEATURES = (
    starting,
    reading,
    steps,
    events,
    control,
    retrying,
    trials,
    waits,
    conversations,
    backtests,
    callbacks,
    triggers,
    hooks,
    secrets,
    files,
    models,
    usage,
)


def create_app(settings: Settings, graphrag: ASGIApp) -> FastAPI:
    @asynccontextmanager
    async def start(database: Database) -> AsyncIterator[Parts]:
        async with AsyncExitStack() as stack:
            redis = await stack.enter_async_context(connect_redis(settings))
            egress = await stack.enter_async_context(connect_egress(settings))
            versions, signals = Versions(), Signals(redis)
            programs = Programs(versions, settings)
            tokens, cipher, costs = Tokens(redis, signals), Cipher(settings), Costs(database)
            handlers: dict[str, Handler] = {"http_request": partial(http_request, egress)}
            parts = Parts(
                settings=settings,
                database=database,
                versions=versions,
                programs=programs,
                launcher=Launcher(database, programs, settings),
                new_runs=storing_together(database),
                signals=signals,
                tokens=tokens,
                cipher=cipher,
                egress=egress,
                files=Files(database, settings),
                performer=Performer(handlers, SecretStore(database, cipher), tokens, costs, settings),
            )
            handlers |= await stack.enter_async_context(data_handlers(parts, graphrag))
            handlers |= await stack.enter_async_context(model_handlers(parts, handlers))
            await stack.enter_async_context(working(parts, costs))
            yield parts

    routers = [feature.routes for feature in _FEATURES]
    description = "Runs, their waits and callbacks, triggers, secrets and files."
    return build_app(
        "executor",
        description,
        settings,
        routers,
        start,
        idempotency_keys=IDEMPOTENCY_KEYS,
        scrubbing=SCRUBBING,
    )
