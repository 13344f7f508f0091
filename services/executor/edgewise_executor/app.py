from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from fastapi import FastAPI
from starlette.types import ASGIApp

from edgewise_executor.effects.handlers import open_handlers
from edgewise_executor.effects.performing import Performer
from edgewise_executor.engine.dispatcher import Dispatcher
from edgewise_executor.engine.driver import DriverParts
from edgewise_executor.engine.launcher import Launcher
from edgewise_executor.engine.programs import Programs
from edgewise_executor.engine.replay import SuspendedWalks
from edgewise_executor.engine.storing import NewRuns
from edgewise_executor.features import conversations, files, readiness
from edgewise_executor.features.background import working
from edgewise_executor.features.backtests import routes as backtests
from edgewise_executor.features.callbacks import routes as callbacks
from edgewise_executor.features.models import routes as models
from edgewise_executor.features.models import usage
from edgewise_executor.features.parts import Parts
from edgewise_executor.features.privacy import erasing
from edgewise_executor.features.privacy.deleting import DELETING
from edgewise_executor.features.privacy.finding import Sensitivities
from edgewise_executor.features.rollouts import routes as rollouts
from edgewise_executor.features.runs import batches, control, reading, retrying, starting, statistics
from edgewise_executor.features.secrets import routes as secrets
from edgewise_executor.features.secrets.scrubbing import SCRUBBING
from edgewise_executor.features.trials import routes as trials
from edgewise_executor.features.triggers import hooks
from edgewise_executor.features.triggers import routes as triggers
from edgewise_executor.features.waits import routes as waits
from edgewise_executor.features.watching import events, steps
from edgewise_executor.secrets.store import SecretStore
from edgewise_executor.store.costs import Costs
from edgewise_executor.store.files.store import Files
from edgewise_executor.store.journal import write_together
from edgewise_executor.store.signals import Signals
from edgewise_executor.store.tokens import Tokens
from edgewise_executor.tables import IDEMPOTENCY_KEYS
from edgewise_platform.batching import Batcher
from edgewise_platform.cipher import Cipher
from edgewise_platform.database import Database
from edgewise_platform.egress.http import connect_egress
from edgewise_platform.events import connect_redis
from edgewise_platform.settings import Settings
from edgewise_platform.versions import Versions
from edgewise_platform.web.remote import calls_to
from edgewise_platform.web.service import build_app

_FEATURES = (
    starting,
    batches,
    reading,
    statistics,
    readiness,
    steps,
    events,
    control,
    retrying,
    erasing,
    rollouts,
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
            versions, signals = Versions(), Signals(redis, database)
            programs = Programs(versions, settings)
            tokens, cipher, costs = Tokens(redis, signals), Cipher(settings), Costs(database)
            stored_files = Files(database, settings)
            handlers = await stack.enter_async_context(
                open_handlers(settings, database, cipher, egress, stored_files, graphrag)
            )
            performer = Performer(handlers, SecretStore(database, cipher), tokens, costs, settings)
            journals, suspended = (
                Batcher(partial(write_together, database.dedicated_connection())),
                SuspendedWalks(),
            )
            dispatcher = Dispatcher(
                DriverParts(database, journals, programs, performer, cipher, signals, suspended), settings
            )
            parts = Parts(
                settings=settings,
                database=database,
                versions=versions,
                programs=programs,
                sensitivities=Sensitivities(versions, programs),
                launcher=Launcher(database, programs, cipher, settings),
                new_runs=NewRuns(database, dispatcher),
                dispatcher=dispatcher,
                suspended=suspended,
                signals=signals,
                tokens=tokens,
                cipher=cipher,
                egress=egress,
                files=stored_files,
                performer=performer,
                graphrag=await stack.enter_async_context(calls_to(graphrag)),
            )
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
        deleting=DELETING,
        busiest=starting.start_run,
    )
